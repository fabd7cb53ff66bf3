"""Closing a round, and what becomes of its unfinished tasks."""

from datetime import timedelta
from uuid import uuid4

from django.db import models, transaction
from django.utils import timezone

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.events import publish
from core.validation import save_valid
from tasks.access import access_round
from tasks.models import Round, Seat, Task
from tasks.services import seats
from tasks.services.intake import draw_anchor, seat_owner
from tasks.services.rounds import following_round, prepare_routing, unfinished_tasks
from tasks.services.stations import end_task, lock_task


class Unfinished(models.TextChoices):
    DROP = "drop", "Drop them"
    CARRY_OVER = "carry_over", "Carry them over to the next round"


@transaction.atomic
def close_round(*, actor: User, round_id: int, unfinished: str = "") -> Round:
    round = access_round(actor, round_id, lock=True)
    if round.status != Round.Status.OPEN:
        raise RuleError("Only an open round can be closed.")
    task_ids = list(unfinished_tasks(round).values_list("pk", flat=True))
    if task_ids and unfinished not in Unfinished.values:
        raise RuleError(
            f"{len(task_ids):,} of its tasks are unfinished. Choose whether to drop them or carry them over."
        )
    if task_ids and unfinished == Unfinished.CARRY_OVER and round.imported_from:
        raise RuleError("Imported judgments stay in their own round. Settle the unfinished tasks, or drop them.")
    destination = _next_round(actor, round) if task_ids and unfinished == Unfinished.CARRY_OVER else None
    for task_id in task_ids:
        task = lock_task(task_id)
        if task.station == Task.Station.SETTLED:
            continue
        if destination:
            _carry_over(actor, task, destination)
        else:
            end_task(task, Task.Station.DROPPED, actor=actor, note="It was unfinished when the round closed.")
    if destination:
        prepare_routing(destination)
    seats.cancel_seats(Seat.objects.filter(task__round=round), actor=actor)
    save_valid(round, ["status", "closed_at"], status=Round.Status.CLOSED, closed_at=timezone.now())
    audit.record("round.closed", actor=actor, target=round, unfinished=len(task_ids), choice=unfinished)
    publish("round.closed", round_id=round.pk)
    return round


def _next_round(actor: User, round: Round) -> Round:
    later = round.study.rounds.filter(number__gt=round.number, status__in=[Round.Status.DRAFT, Round.Status.OPEN])
    deadline = timezone.now() + timedelta(days=round.study.cadence_days or 14)
    return later.order_by("number").first() or following_round(actor, round, deadline)


def _carry_over(actor: User, task: Task, destination: Round) -> None:
    """Move the task with its work if the next round tests the same arms. Otherwise it starts again there."""
    same_arms = {pin.arm_id for pin in task.round.pinned_arms.all()} == {
        pin.arm_id for pin in destination.pinned_arms.all()
    }
    if same_arms:
        filling = list(seats.locked(task.assignments.filter(status__in=["held", "counted"])))
        for assignment in filling:
            seats.count_workload(assignment, -1)
        if destination.tasks.filter(key=task.key).exists():
            task.key = uuid4().hex
        task.round = destination
        task.save(update_fields=["round", "key"])
        for assignment in filling:
            assignment.task = task
            seats.count_workload(assignment, +1)
        task.assignments.filter(route="author", status="held").update(lease_expires_at=destination.deadline)
        seats.relane(task)
        audit.record("task.carried_over", actor=actor, target=task, round=destination.pk)
        return

    copy = Task.objects.get(pk=task.pk)
    end_task(task, Task.Station.DROPPED, actor=actor, note=f"It starts again in round {destination.number}.")
    copy.pk, copy._state.adding = None, True
    copy.round, copy.source, copy.key, copy.review_probability = destination, task, uuid4().hex, None
    copy.station, copy.is_anchored = Task.Station.GRADING, draw_anchor(destination)
    if copy.origin == Task.Origin.WITH_TRACES:
        copy.origin = Task.Origin.IMPORTED  # its traces are of other arms, so it now needs an owner
    copy.save()
    audit.record("task.carried_over", actor=actor, target=copy, source=task.pk)
    if copy.grade == Task.Grade.CONFIRMED:
        seat_owner(copy, actor=actor)
