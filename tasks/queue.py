"""What an expert can claim and, where there is nothing, why."""

from collections import defaultdict
from dataclasses import dataclass

from django.db import models
from django.db.models import Exists, OuterRef, Subquery

from experts.models import Expert
from tasks.access import pooled_rounds
from tasks.models import Assignment, Lane, PoolMember, Round, Task, Workload
from tasks.services.claims import qualified_lanes, untouched_seats


class Empty(models.TextChoices):
    CAP_REACHED = "cap_reached", "You have reached your share of this round."
    NOT_QUALIFIED = "not_qualified", "The open seats need a higher tier, or another stack."
    HELD_BY_OTHERS = "held_by_others", "Other experts hold the remaining seats. Some may come back, and reviews follow."
    FINISHED = "finished", "This round has nothing more for you. New tasks may still arrive."


@dataclass(frozen=True)
class Offer:
    round: Round
    lanes: list[Lane]  # those with a seat for this expert, best first
    empty: Empty | None


def offers(expert: Expert) -> list[Offer]:
    """One offer for each open round of the expert's pools, in two queries."""
    lanes = defaultdict(list)
    waiting = untouched_seats(expert).filter(lane=OuterRef("pk"))
    for lane in qualified_lanes(expert, expert.user).filter(Exists(waiting)).select_related("stack"):
        lanes[lane.round_id].append(lane)

    mine = Assignment.objects.filter(expert=expert, task=OuterRef("task"))
    others = Assignment.objects.filter(
        ~Exists(mine), status=Assignment.Status.HELD, task__round=OuterRef("pk"), task__purpose=Task.Purpose.WORK
    )
    rounds = pooled_rounds(expert.user).annotate(
        has_open=Exists(Lane.objects.filter(Exists(waiting), round=OuterRef("pk"))),
        has_held=Exists(others),
        taken=Subquery(Workload.objects.filter(expert=expert, round=OuterRef("pk")).values("seats")),
        quota=Subquery(PoolMember.objects.filter(expert=expert, study=OuterRef("study")).values("quota")),
    )

    def why_empty(round: Round) -> Empty:
        facts = vars(round)
        if (facts["taken"] or 0) >= min(round.seat_cap, round.seat_cap if facts["quota"] is None else facts["quota"]):
            return Empty.CAP_REACHED
        if facts["has_open"]:
            return Empty.NOT_QUALIFIED
        return Empty.HELD_BY_OTHERS if facts["has_held"] else Empty.FINISHED

    return [
        Offer(round, lanes[round.pk], None if lanes[round.pk] else why_empty(round))
        for round in rounds.select_related("study", "project").order_by("deadline", "pk")
    ]


def why_nothing(expert: Expert, round_id: int | None = None) -> Empty:
    """After a claim came back empty. A seat that was on offer has just gone to someone else."""
    reasons = {offer.empty or Empty.HELD_BY_OTHERS for offer in offers(expert) if round_id in (None, offer.round.pk)}
    order = [Empty.HELD_BY_OTHERS, Empty.NOT_QUALIFIED, Empty.CAP_REACHED, Empty.FINISHED]
    return next((reason for reason in order if reason in reasons), Empty.NOT_QUALIFIED)
