"""Making, filling and freeing seats. Callers have checked access, and hold a transaction.

Locks are taken in one order, so that they cannot deadlock: round, task, expert, assignment, seat.
"""

import random
import time
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from compliance import audit
from compliance.models import User
from core.prepared import prepared_update
from experts.models import Expert
from tasks.models import Assignment, Lane, Run, Seat, SeatRole, Study, Task, Workload

MAX_RUNS = 3
CHECK_LEASE = timedelta(days=14)  # for exam and practice tasks


def fresh_position() -> int:
    """Later than every seat opened before, so that nobody's claims have already passed it."""
    return time.time_ns() // 1000


def lane_finder() -> Any:
    """Return a function from a task, role and optional tier to its lane, which asks for each lane once."""

    @cache
    def find(**key: Any) -> Lane:
        return Lane.objects.get_or_create(**key)[0]

    def lane_of(task: Task, role: str, tier: int = 0) -> Lane:
        place = {"round_id": task.round_id, "stack_id": task.stack_id, "priority": task.priority}
        return find(role=role, difficulty=task.difficulty, tier=max(tier, task.difficulty), **place)

    return lane_of


def open_seats(
    tasks: Iterable[Task],
    role: SeatRole,
    *,
    count: int = 1,
    reason: Seat.Reason = Seat.Reason.PLANNED,
    probability: float | None = None,
    tier: int = 0,
) -> list[Seat]:
    """Add `count` seats to each task, and move the tasks to the station that those seats belong to."""
    tasks, lane_of, position = list(tasks), lane_finder(), fresh_position()
    seats = [
        Seat(
            task=task, role=role, reason=reason, probability=probability, lane=lane_of(task, role, tier), position=place
        )
        for place, task in enumerate(tasks, position)
        for _ in range(count)
    ]
    station = {SeatRole.OWNER: Task.Station.RUNNING, SeatRole.REVIEWER: Task.Station.REVIEWING}
    move_to(tasks, station.get(role, Task.Station.ADJUDICATING))
    return Seat.objects.bulk_create(seats)


def move_to(tasks: Iterable[Task], station: Task.Station) -> None:
    moved = [task for task in tasks if task.station != station and task.station not in Task.ENDED]
    settled_at = timezone.now() if station == Task.Station.SETTLED else None
    for task in moved:
        task.station, task.settled_at = station, settled_at
    Task.objects.filter(pk__in=[task.pk for task in moved]).update(station=station, settled_at=settled_at)


def relane(task: Task) -> None:
    """Queue the task's unfinished seats again, after its round, stack, difficulty or priority changed."""
    lane_of = lane_finder()
    unfinished = task.seats.filter(state__in=[Seat.State.OPEN, Seat.State.TAKEN])
    for seat in unfinished.filter(lane__isnull=False).select_related("lane"):
        tier = seat.lane.tier if seat.lane and seat.role == SeatRole.ADJUDICATOR else 0
        Seat.objects.filter(pk=seat.pk).update(lane=lane_of(task, seat.role, tier), position=fresh_position())


def lease_end(task: Task, role: str, route: str) -> datetime:
    now, study = timezone.now(), task.round.study
    if task.purpose in (Task.Purpose.EXAM, Task.Purpose.PRACTICE):
        return now + CHECK_LEASE
    end = now + timedelta(hours=study.owner_lease_hours if role == SeatRole.OWNER else study.review_lease_hours)
    return max(end, task.round.deadline) if route == Assignment.Route.AUTHOR else end


@prepared_update
def set_state(seat_id: int, state: Seat.State) -> tuple[QuerySet[Seat], dict[str, Any]]:
    return Seat.objects.filter(pk=seat_id), {"state": state}


def fill_seat(seat: Seat, expert: Expert, *, actor: User, route: Assignment.Route, **why: Any) -> Assignment:
    """Give a locked, open seat to a locked, eligible expert."""
    task, positions = seat.task, range(1, MAX_RUNS + 1)
    if seat.state != Seat.State.TAKEN:
        set_state(seat.pk, Seat.State.TAKEN)
    if task.round.study.is_shadow_test:
        why["tier"] = None  # no tier earned them this seat
    assignment = Assignment.objects.create(
        seat=seat,
        task=task,
        expert=expert,
        role=seat.role,
        route=route,
        # An owner sees the runs in the order that they made them, which is random already.
        side_order=list(positions) if seat.role == SeatRole.OWNER else random.sample(positions, MAX_RUNS),
        lease_expires_at=lease_end(task, seat.role, route),
        **why,
    )
    count_workload(assignment, +1)
    if seat.role == SeatRole.OWNER:
        arms = arms_to_run(task)
        Run.objects.bulk_create(
            Run(task=task, assignment=assignment, arm_id=arm_id, position=position)
            for position, arm_id in enumerate(random.sample(arms, len(arms)), 1)
        )
    record("assignment.made", actor, assignment, expert=expert.pk, role=seat.role, route=route)
    return assignment


def seat_directly(
    task: Task, expert: Expert, *, actor: User, role: SeatRole = SeatRole.REVIEWER, **why: Any
) -> Assignment:
    """Make a seat for this expert alone: an author's own, or one on a gold, exam or practice task."""
    seat = Seat.objects.create(task=task, role=role, state=Seat.State.TAKEN)
    route = Assignment.Route.AUTHOR if role == SeatRole.OWNER else Assignment.Route.CHECK
    return fill_seat(seat, expert, actor=actor, route=route, **why)


def arms_to_run(task: Task) -> list[int]:
    skips_anchor = task.round.study.mode == Study.Mode.SINGLE and not task.is_anchored
    return [pin.arm_id for pin in task.round.pinned_arms.all() if not (pin.is_anchor and skips_anchor)]


@prepared_update
def _change_workload(round_id: int, expert_id: int, change: int) -> tuple[QuerySet[Workload], dict[str, Any]]:
    return Workload.objects.filter(round=round_id, expert=expert_id, seats__gte=-change), {"seats": F("seats") + change}


def count_workload(assignment: Assignment, change: int) -> None:
    round_id, expert_id = assignment.task.round_id, assignment.expert_id
    if assignment.route != Assignment.Route.CHECK and not _change_workload(round_id, expert_id, change) and change > 0:
        Workload.objects.create(round_id=round_id, expert_id=expert_id, seats=change)


def record(action: str, actor: User | None, assignment: Assignment, **details: Any) -> None:
    task = assignment.task
    audit.record(action, actor=actor, target=assignment, project_id=task.project_id, task=task.pk, **details)


def free_seat(assignment: Assignment, status: Assignment.Status, *, actor: User | None, **notes: str) -> None:
    """End a locked assignment that was filling its seat. The row stays, so the task is never offered to them again."""
    for name, value in {"status": status, "ended_at": timezone.now(), **notes}.items():
        setattr(assignment, name, value)
    assignment.save(update_fields=["status", "ended_at", *notes])
    Seat.objects.filter(pk=assignment.seat_id).update(state=Seat.State.OPEN, position=fresh_position())
    count_workload(assignment, -1)
    record(f"assignment.{status}", actor, assignment, reason=assignment.skip_reason)


def locked(assignments: QuerySet[Assignment]) -> QuerySet[Assignment]:
    heavy = [f"task__{name}" for name in Task.HEAVY_FIELDS]
    return assignments.select_for_update(of=["self"], no_key=True).select_related("task").defer(*heavy).order_by("pk")


def cancel_seats(seats: QuerySet[Seat], *, actor: User | None) -> None:
    """Withdraw those of the seats that are not done, taking them back from whoever holds them."""
    # Open seats go first, which waits for claims under way, so that no assignment appears behind our back.
    seats.filter(state=Seat.State.OPEN).update(state=Seat.State.CANCELLED)
    for assignment in locked(Assignment.objects.filter(seat__in=seats, status=Assignment.Status.HELD)):
        free_seat(assignment, Assignment.Status.RETURNED, actor=actor)
    seats.filter(state=Seat.State.OPEN).update(state=Seat.State.CANCELLED)
