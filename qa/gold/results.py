"""Grading judgments on gold, and noticing gold whose own answer may be wrong."""

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from compliance import audit
from experts.models import Expert
from qa.models import Gold, GoldResult
from qa.references import grade
from qa.rules import queue_review
from scoring.models import Judgment
from tasks.models import Assignment

SUSPECT_MISSES = 3
RECENT_RESULTS = 20
GOOD_RECORD = 2 / 3


@transaction.atomic
def record_result(judgment: Judgment) -> None:
    """For the first revision of a judgment on a gold copy. Safe to repeat."""
    golds = Gold.objects.select_related("reference").select_for_update(of=["self"], no_key=True)
    gold = golds.get(source=judgment.task.source_id)
    is_right = grade(judgment, gold.reference).is_right
    GoldResult.objects.get_or_create(judgment=judgment, defaults={"gold": gold, "is_right": is_right})
    if not is_right and gold.status == Gold.Status.IN_USE and good_experts_miss(gold):
        _suspect(gold, "Experts with a good record keep missing it.")
    else:
        queue_review(gold.project_id, [judgment.expert_id])


def _suspect(gold: Gold, why: str) -> None:
    gold.status, gold.note, gold.suspected_at = Gold.Status.SUSPECT, why, timezone.now()
    gold.save(update_fields=["status", "note", "suspected_at"])
    audit.record("gold.suspected", actor=None, target=gold)
    review_its_experts(gold)


def doubt_promoted(task_ids: list[int]) -> None:
    """These tasks lost a judgment, so an answer that was taken from their verdict has lost its footing."""
    golds = Gold.objects.filter(source__in=task_ids, is_promoted=True, status=Gold.Status.IN_USE)
    for gold in golds.select_for_update(no_key=True).order_by("pk"):
        _suspect(gold, "It was promoted from a verdict that rested on work which is now excluded.")


def good_experts_miss(gold: Gold) -> bool:
    """Good experts do well on the project's other gold or, having met none yet, have passed probation."""
    results = gold.results.filter(
        judgment__submitted_at__gte=gold.vouched_at, judgment__assignment__status=Assignment.Status.COUNTED
    )
    recent = list(
        results.order_by("-pk").values_list("judgment__expert", "judgment__expert__status", "is_right")[:RECENT_RESULTS]
    )
    elsewhere = (
        GoldResult.objects.filter(gold__project=gold.project_id, judgment__expert__in=[row[0] for row in recent])
        .exclude(gold=gold)
        .exclude(gold__status=Gold.Status.RETIRED)
        .values_list("judgment__expert")
        .annotate(right=Count("pk", filter=Q(is_right=True)), total=Count("pk"))
    )
    has_good_record = {expert: right >= GOOD_RECORD * total for expert, right, total in elsewhere}
    good = [right for expert, status, right in recent if has_good_record.get(expert, status == Expert.Status.ACTIVE)]
    return good.count(False) >= SUSPECT_MISSES and good.count(False) > good.count(True)


def regrade(gold: Gold) -> None:
    results = list(gold.results.select_related("judgment__task"))
    for result in results:
        result.is_right = grade(result.judgment, gold.reference).is_right
    GoldResult.objects.bulk_update(results, ["is_right"])


def review_its_experts(gold: Gold) -> None:
    """The gold began or ceased to count, so the measures of everyone who met it have moved."""
    queue_review(gold.project_id, gold.results.values_list("judgment__expert", flat=True))
