"""How `qa` reports down what it has measured. Reports can lead to proposals, and never change a tier."""

from collections.abc import Mapping
from typing import NamedTuple

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from compliance import audit
from core import mail
from experts.access import lock_expert
from experts.models import ExamResult, Expert, Quality
from experts.records import Place
from experts.services.admission import record_move
from experts.services.proposals import review_tiers


class Totals(NamedTuple):
    """An expert's record in a stack, over all time and all projects."""

    accepted: int = 0  # judgments that still count
    right: int = 0  # of those checked, how many held up
    checked: int = 0  # judgments whose quality is known, as gold or by a spot check


@transaction.atomic
def report_quality(*, expert_id: int, stack_id: int, accepted: int, right: int, checked: int) -> None:
    lock_expert(expert_id)
    totals = {"accepted": accepted, "right": right, "checked": checked, "measured_at": timezone.now()}
    Quality.objects.update_or_create(expert_id=expert_id, stack_id=stack_id, defaults=totals)
    review_tiers([expert_id])


def report_totals(totals: Mapping[Place, Totals]) -> None:
    """Replace everyone's totals. Only those that changed are written, each in a short transaction of its own."""
    known = {row[:2]: Totals(*row[2:]) for row in Quality.objects.values_list("expert", "stack", *Totals._fields)}
    for place in sorted({*totals, *known}):
        if (new := totals.get(place, Totals())) != known.get(place):
            report_quality(expert_id=place[0], stack_id=place[1], **new._asdict())


@transaction.atomic
def report_exam(*, expert_id: int, key: str, right: int, total: int, pass_mark: int) -> ExamResult:
    """Record a finished attempt, once for each `key`. A pass moves the applicant on to the NDA."""
    expert = lock_expert(expert_id)
    values = {"expert": expert, "right": right, "total": total, "passed": 100 * right >= pass_mark * total}
    result, is_new = ExamResult.objects.get_or_create(key=key, defaults=values)
    if not is_new:
        return result
    audit.record("exam.graded", actor=None, target=expert, right=right, total=total, passed=result.passed)
    if expert.status == Expert.Status.EXAM and result.passed:
        record_move(expert, Expert.Status.NDA, reason=f"Passed the exam, with {result}.")
    elif expert.status == Expert.Status.EXAM:
        expert.failed_exams += 1
        expert.save(update_fields=["failed_exams"])
        body = "You did not pass this time. Your score, and whether you can try again, are here:"
        mail.send(to=expert.user.email, subject="Your exam result", body=body, path=reverse("standing"))
    return result
