"""An applicant's attempts. Each draws items that they have not seen, and its grade is reported down to `experts`."""

import random
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import fmean

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.formats import date_format

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from experts.access import lock_expert, own_expert
from experts.evidence import report_exam
from experts.models import Expert, Policy
from qa.exams.items import exam_round, items_in_use
from qa.models import ExamAttempt, ExamEntry
from qa.references import Mark, expected_scores, grade
from scoring.judgments import latest_judgment
from tasks.models import Assignment, Seat, Task
from tasks.services import seats


def attempt_under_way(expert_id: int) -> ExamAttempt | None:
    return ExamAttempt.objects.filter(expert=expert_id, ended_at=None).first()


def unseen_items(expert: Expert) -> QuerySet[Task]:
    return items_in_use(Task.Purpose.EXAM).exclude(assignments__expert=expert)


def short_of_items() -> QuerySet[Expert]:
    """Applicants who may take the exam, but for whom too few unseen items are in use."""
    policy, in_use = Policy.current(), items_in_use(Task.Purpose.EXAM)
    under_way = ExamAttempt.objects.filter(expert=OuterRef("pk"), ended_at=None)
    installed = Task.objects.filter(project__is_builtin=True)
    return (
        Expert.objects.filter(Exists(installed), ~Exists(under_way))
        .filter(status=Expert.Status.EXAM, failed_exams__lt=policy.max_attempts)
        .alias(seen=Count("assignments", filter=Q(assignments__task__in=in_use.values("pk"))))
        .filter(seen__gt=in_use.count() - policy.exam_items)
    )


def retake_from(expert: Expert, policy: Policy) -> datetime | None:
    """A manager who moves an applicant to the exam again also lifts the wait."""
    last = expert.exam_results.order_by("pk").last() if expert.failed_exams else None
    return last.finished_at + timedelta(days=policy.retake_days) if last else None


def obstacle_to_exam(expert: Expert, policy: Policy) -> str | None:
    if expert.status == Expert.Status.SCREENING:
        return "The exam opens once a manager has screened your application."
    if expert.status != Expert.Status.EXAM:
        return "You have no exam to take."
    if expert.failed_exams >= policy.max_attempts:
        return "You have no attempt left, so a manager will decide how to go on."
    if (start := retake_from(expert, policy)) and start > timezone.now():
        return f"You can try again, with other items, from {date_format(timezone.localtime(start), 'DATETIME_FORMAT')}."
    if unseen_items(expert).count() < policy.exam_items:
        return "There are too few items that you have not seen. The managers are asked to add some."
    return None


def bands(items: Sequence[Task], count: int) -> list[Sequence[Task]]:
    """From the worst runs to the best. One from each makes exams alike, and defeats giving every run one score."""
    ranked = sorted(items, key=lambda task: fmean(score.value for score in expected_scores(task.reference)))
    return [ranked[start:end] for start, end in pairwise(len(ranked) * at // count for at in range(count + 1))]


@transaction.atomic
def start_attempt(*, actor: User) -> ExamAttempt:
    """Return the attempt that is under way, or draw a new one."""
    round = exam_round()
    expert, policy = own_expert(actor, lock=True), Policy.current()
    if attempt := attempt_under_way(expert.pk):
        return attempt
    if obstacle := obstacle_to_exam(expert, policy):
        raise RuleError(obstacle)
    unseen = list(unseen_items(expert).defer(*Task.HEAVY_FIELDS).select_related("reference"))
    drawn = [random.choice(band) for band in bands(unseen, policy.exam_items)]
    random.shuffle(drawn)
    attempt = ExamAttempt.objects.create(expert=expert, pass_mark=policy.pass_mark)
    for task in drawn:
        task.round = round
        attempt.entries.create(assignment=seats.seat_directly(task, expert, actor=actor))
    audit.record("exam.started", actor=actor, target=attempt, expert=expert.pk)
    return attempt


def _marks(assignment: Assignment) -> Sequence[Mark]:
    reference, judgment = assignment.task.reference, latest_judgment(assignment)
    return grade(judgment, reference).marks if judgment else [Mark(s, None) for s in expected_scores(reference)]


@transaction.atomic
def settle_attempt(expert_id: int) -> None:
    """Grade the attempt once every item is submitted or skipped, or call it off if it is not needed. Safe to repeat."""
    expert, attempt = lock_expert(expert_id), attempt_under_way(expert_id)
    if attempt is None:
        return
    entries = list(attempt.entries.select_related("assignment__task__reference"))
    if not any(entry.assignment.status in Assignment.UNSUBMITTED for entry in entries):
        for entry in entries:
            marks = _marks(entry.assignment)
            entry.marks = [asdict(mark.expected) | {"given": mark.given, "is_right": mark.is_right} for mark in marks]
        ExamEntry.objects.bulk_update(entries, ["marks"])
        right = [mark["is_right"] for entry in entries for mark in entry.marks]
        attempt.result = report_exam(
            expert_id=expert.pk,
            key=f"attempt:{attempt.pk}",
            right=sum(right),
            total=len(right),
            pass_mark=attempt.pass_mark,
        )
    elif expert.status != Expert.Status.EXAM:
        seats.cancel_seats(Seat.objects.filter(pk__in=[entry.assignment.seat_id for entry in entries]), actor=None)
        audit.record("exam.called_off", actor=None, target=attempt, expert=expert.pk)
    else:
        return
    attempt.ended_at = timezone.now()
    attempt.save(update_fields=["result", "ended_at"])
