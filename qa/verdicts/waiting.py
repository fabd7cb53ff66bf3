"""Finds the tasks that would wait for ever, since experts leave, fill their quota or let a seat lie."""

from collections import defaultdict
from functools import cache

from django.db.models import Exists, OuterRef, Q, QuerySet

from experts.models import Stack
from qa.policy import policy_of
from qa.verdicts.settling import AWAITED, MICROSECONDS_IN_HOUR, settle_task
from tasks.eligibility import standings
from tasks.models import Assignment, Round, Seat, SeatRole, Task
from tasks.services import seats


def tiers_at_hand(round: Round, tasks: QuerySet[Task]) -> dict[int, list[int]]:
    """`uninvolved_tiers` for many tasks of one round, in a fixed number of queries."""
    pool, stacks = standings(round), Stack.objects.in_bulk()
    involved = defaultdict(set)
    as_gold = Assignment.objects.filter(task__source__in=tasks, task__purpose=Task.Purpose.GOLD)
    seated = Assignment.objects.filter(task__in=tasks).values_list("task", "expert")
    for task_id, expert_id in [*seated, *as_gold.values_list("task__source", "expert")]:
        involved[task_id].add(expert_id)

    @cache
    def able(stack_id: int, difficulty: int) -> list[tuple[int, int]]:
        free = (standing for standing in pool if not standing.obstacle(stacks[stack_id], difficulty))
        return sorted(((standing.tiers[stack_id], standing.expert.pk) for standing in free), reverse=True)

    return {
        task_id: [tier for tier, expert_id in able(stack_id, difficulty) if expert_id not in involved[task_id]]
        for task_id, stack_id, difficulty in tasks.values_list("pk", "stack", "difficulty")
    }


def settle_waiting_tasks() -> None:
    for round in Round.objects.filter(status=Round.Status.OPEN).select_related("study", "project"):
        for task_id in _stalled(round):
            settle_task(task_id)


def _stalled(round: Round) -> set[int]:
    judging = [Task.Station.REVIEWING, Task.Station.ADJUDICATING]
    tasks = round.tasks.filter(purpose=Task.Purpose.WORK, station__in=judging)
    added = Seat.objects.filter(task__in=tasks, reason=Seat.Reason.DOUBT, state=Seat.State.OPEN)
    seatless = tasks.exclude(Exists(Seat.objects.filter(AWAITED, task=OuterRef("pk"))))
    waiting = tasks.filter(Q(pk__in=added.values("task")) | Q(pk__in=seatless.values("pk")))
    if not waiting.exists():
        return set()
    tiers = tiers_at_hand(round, waiting)
    overdue = seats.fresh_position() - policy_of(round.project_id).wait_hours * MICROSECONDS_IN_HOUR
    stalled = {
        task_id
        for task_id, role, tier, position in added.values_list("task", "role", "lane__tier", "position")
        if max(tiers.get(task_id, []), default=0) < (tier or 1) or (role == SeatRole.REVIEWER and position < overdue)
    }
    # A task that waits for a manager gets an adjudicator after all, once one is at hand.
    stations = seatless.values_list("pk", "station")
    return stalled | {pk for pk, station in stations if tiers.get(pk) or station == Task.Station.REVIEWING}
