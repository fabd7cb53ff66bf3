"""Keeps how each expert compared with the others, as the gate found it, for scorecards and rules."""

from django.db import transaction

from qa.models import GateResult, PeerComparison
from qa.rules import queue_review


@transaction.atomic
def keep_comparisons(round_id: int) -> None:
    """Whoever has since been excluded keeps the comparison that they last had. Safe to repeat."""
    result = GateResult.objects.filter(round=round_id).select_related("round").latest("pk")
    found = ["shared_items", "correlation", "offset"]
    PeerComparison.objects.bulk_create(
        [PeerComparison(round_id=round_id, expert_id=r["expert"], **{k: r[k] for k in found}) for r in result.raters],
        update_conflicts=True,
        unique_fields=["round", "expert"],
        update_fields=found,
    )
    queue_review(result.round.project_id, [rater["expert"] for rater in result.raters])
