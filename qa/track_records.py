"""Each expert's totals in each stack, reported down to `experts` for the tier policy."""

from collections import Counter

from celery import shared_task
from django.db.models import Count

from core.outbox import every
from experts.evidence import Totals, report_totals
from experts.records import Place
from qa.models import Appeal, GoldResult, SpotCheck
from tasks.models import Assignment, Round

_JUDGMENT = ("judgment__expert", "judgment__task__stack", "judgment")


def _held_up() -> dict[tuple[int, int, int], bool]:
    """For each checked judgment, whether it passed every check.

    Experts see their totals, so gold enters them only once its round has closed. Sooner would show which task it was.
    """
    gold = GoldResult.objects.telling().exclude(judgment__task__round__status=Round.Status.OPEN)
    outcomes = {row[:3]: row[3] for row in gold.values_list(*_JUDGMENT, "is_right")}
    for row in SpotCheck.objects.exclude(outcome="").values_list(*_JUDGMENT, "outcome", "appeal__outcome"):
        passed = row[3] == SpotCheck.Outcome.ACCEPTED or row[4] == Appeal.Outcome.UPHELD
        outcomes[row[:3]] = passed and outcomes.get(row[:3], True)
    return outcomes


@every(hours=1)
@shared_task
def report_track_records() -> None:
    # Gold is accepted like any work, so that the count does not give it away either.
    work = Assignment.objects.filter(status=Assignment.Status.COUNTED, task__project__is_builtin=False)
    accepted = {row[:2]: row[2] for row in work.values_list("expert", "task__stack").annotate(Count("pk"))}
    right, checked = Counter[Place](), Counter[Place]()
    for (expert_id, stack_id, _), passed in _held_up().items():
        right[expert_id, stack_id] += passed
        checked[expert_id, stack_id] += 1
    report_totals({p: Totals(accepted.get(p, 0), right[p], checked[p]) for p in {*accepted, *checked}})
