"""Routing: the next seat that an expert's tiers allow. Its cost does not grow with the number of tasks."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce

from compliance.models import User
from core.errors import RuleError
from core.prepared import prepared
from experts.access import own_expert, workable_projects
from experts.models import Expert, Tier
from tasks.models import Assignment, Lane, PoolMember, Round, Seat, SeatRole, Task, Workload
from tasks.services.seats import fill_seat, seat_directly

# `qa` adds a function here. Given the lane of a review about to be claimed, it may return a gold task to do instead.
gold_providers: list[Callable[[Expert, Lane], Task | None]] = []


def untouched_seats(expert: Expert) -> QuerySet[Seat]:
    """Open seats on tasks that the expert never had a part in, nor met as gold."""
    involved = Assignment.objects.filter(expert=expert, task=OuterRef("task"))
    seated = Assignment.objects.filter(expert=expert, task=OuterRef("pk"))
    met_as_gold = Task.objects.filter(Exists(seated), source=OuterRef("task"), purpose=Task.Purpose.GOLD)
    return Seat.objects.filter(~Exists(involved), ~Exists(met_as_gold), state=Seat.State.OPEN)


def qualified_lanes(expert: Expert, user: User) -> QuerySet[Lane]:
    """The lanes that the expert may claim from, each with `own_tier`, best first."""
    tier = Tier.objects.current().filter(expert=expert, stack=OuterRef("stack"))
    taken = Workload.objects.filter(expert=expert, round=OuterRef("round"))
    within_quota = PoolMember.objects.filter(
        Q(quota=None) | Q(quota__gt=OuterRef("taken")), expert=expert, study=OuterRef("round__study")
    )
    # Tasks that are furthest along go first, so that what was started gets finished.
    progress = Case(When(role=SeatRole.ADJUDICATOR, then=0), When(role=SeatRole.REVIEWER, then=1), default=2)
    return (
        Lane.objects.filter(round__status=Round.Status.OPEN, round__project__in=workable_projects(user))
        .annotate(own_tier=Subquery(tier.values("level")))
        .alias(taken=Coalesce(Subquery(taken.values("seats")), 0))
        .filter(Q(own_tier__gte=F("tier")) | Q(round__study__is_shadow_test=True))
        .filter(Exists(within_quota), taken__lt=F("round__seat_cap"))
        .order_by("-priority", "round__deadline", progress)
    )


@prepared
def _lane_heads(expert: Expert, user: User, round_id: int | None, role: str | None, from_start: bool) -> QuerySet[Lane]:
    """The expert's lanes, each with the position of its first seat for them as `head`."""
    wanted = {name: value for name, value in (("round", round_id), ("role", role)) if value is not None}
    lanes = qualified_lanes(expert, user).filter(**wanted)
    seats = untouched_seats(expert).filter(lane=OuterRef("pk"))
    if not from_start:
        mine = Assignment.objects.filter(expert=expert, lane=OuterRef(OuterRef("pk"))).order_by("-position")
        seats = seats.filter(position__gt=Coalesce(Subquery(mine.values("position")[:1]), 0))
    head = Subquery(seats.order_by("position").values("position")[:1])
    return (
        lanes.annotate(head=head)
        .select_related("round__study")
        .order_by(*lanes.query.order_by, F("head").asc(nulls_last=True))
    )


@prepared
def _held(expert: Expert) -> QuerySet[Assignment, Any]:
    held = Assignment.objects.filter(expert=expert, status=Assignment.Status.HELD, task__project__is_builtin=False)
    return held.values_list("pk")


@prepared
def _next_seat(expert: Expert, lane: Lane, head: int) -> QuerySet[Seat]:
    seats = untouched_seats(expert).filter(lane=lane, position__gte=head).select_related("task")
    return seats.select_for_update(of=["self"], skip_locked=True, no_key=True).order_by("position")[:1]


@transaction.atomic
def claim_seat(*, actor: User, round_id: int | None = None, role: str | None = None) -> Assignment | None:
    """Lease the best open seat, or return None; `tasks.queue` then says why there was none."""
    expert = own_expert(actor, lock=True)  # one claim at a time for each expert, so the limits hold
    if expert.is_away:
        raise RuleError("Your profile says that you are away. Clear that date to take work.", code="away")
    if len(list(_held(expert))) >= expert.capacity:
        message = f"You hold as much as your capacity of {expert.capacity} allows. Finish or skip something first."
        raise RuleError(message, code="at_capacity")

    # A seat can turn up behind the expert's last position, when another's claim on it was rolled back.
    for from_start in (False, True):
        for lane in _lane_heads(expert, actor, round_id or None, role or None, from_start):
            if lane.head is not None and (assignment := _claim_in(lane, expert)):  # type: ignore[attr-defined]
                return assignment
    return None


def _claim_in(lane: Lane, expert: Expert) -> Assignment | None:
    head, tier = lane.head, lane.own_tier  # type: ignore[attr-defined]
    for provider in gold_providers if lane.role == SeatRole.REVIEWER else []:
        if gold := provider(expert, lane):
            gold.round = lane.round
            return seat_directly(gold, expert, actor=expert.user, tier=tier)
    seat = _next_seat.first(expert, lane, head)
    if seat is None:
        return None
    seat.task.round = lane.round
    why = {"lane": lane, "position": seat.position, "tier": tier}
    return fill_seat(seat, expert, actor=expert.user, route=Assignment.Route.CLAIMED, **why)
