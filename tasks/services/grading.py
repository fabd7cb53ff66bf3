"""A manager's decisions on a task."""

from django.db import transaction
from django.urls import reverse

from compliance import audit
from compliance.models import User
from core import mail
from core.errors import RuleError
from core.validation import require_reason, save_valid
from experts.models import Stack
from tasks.access import access_task
from tasks.eligibility import standing_of
from tasks.models import Round, SeatRole, Task
from tasks.services import seats
from tasks.services.intake import seat_owner
from tasks.services.stations import end_task, start_review


def _access_live_task(actor: User, task_id: int) -> Task:
    task = access_task(actor, task_id, lock=True)
    if task.author and task.author.user == actor:
        raise RuleError("Nobody grades their own task.")
    if task.station in Task.ENDED:
        raise RuleError(f"This task was {task.station}.")
    if task.round.status not in (Round.Status.DRAFT, Round.Status.OPEN):
        raise RuleError("This task's round is closed. Reopen it first.")
    return task


def _tell_author(task: Task, news: str) -> None:
    if task.author:
        path = reverse("own_task", args=[task.pk])
        mail.send(to=task.author.user.email, subject=f"Your task was {news}", body="The details are here:", path=path)


@transaction.atomic
def confirm_grade(*, actor: User, task_id: int, difficulty: int | None = None, stack: Stack | None = None) -> Task:
    """Confirm the suggested difficulty, or set another. Seats that are still open move to the matching lane."""
    task = _access_live_task(actor, task_id)
    changes = {"difficulty": difficulty or task.difficulty, "stack": stack or task.stack}
    changes |= {"grade": Task.Grade.CONFIRMED, "graded_by": actor, "note": ""}
    save_valid(task, changes, **changes)
    seats.relane(task)
    if task.runs.filter(is_counted=True).exists():
        start_review(task)
    elif not task.seats.filter(role=SeatRole.OWNER).exists():
        standing = standing_of(task.round, task.author) if task.author else None
        if standing and (reason := standing.unqualified(task.stack, task.difficulty)):
            raise RuleError(f"Its author, {task.author}, {reason}. Send the task back or reject it.")
        seat_owner(task, actor=actor, tier=standing.tiers[task.stack_id] if standing else None)
    audit.record("task.graded", actor=actor, target=task, difficulty=task.difficulty)
    _tell_author(task, "accepted")
    return task


@transaction.atomic
def send_back(*, actor: User, task_id: int, reason: str) -> None:
    task = _access_live_task(actor, task_id)
    if task.author is None or task.grade == Task.Grade.CONFIRMED:
        raise RuleError("Only an expert's task that is waiting for its grade can be sent back.")
    changes = {"grade": Task.Grade.SENT_BACK, "graded_by": actor, "note": require_reason(reason)}
    save_valid(task, changes, **changes)
    audit.record("task.sent_back", actor=actor, target=task)
    _tell_author(task, "sent back")


@transaction.atomic
def reject_task(*, actor: User, task_id: int, reason: str) -> None:
    task = _access_live_task(actor, task_id)
    if task.grade == Task.Grade.CONFIRMED:
        raise RuleError("This task's grade was confirmed. Drop it instead.")
    end_task(task, Task.Station.REJECTED, actor=actor, note=require_reason(reason))
    _tell_author(task, "rejected")


@transaction.atomic
def drop_task(*, actor: User, task_id: int, reason: str) -> None:
    task = _access_live_task(actor, task_id)
    end_task(task, Task.Station.DROPPED, actor=actor, note=require_reason(reason))
    _tell_author(task, "dropped")


@transaction.atomic
def set_priority(*, actor: User, task_id: int, priority: int) -> None:
    task = _access_live_task(actor, task_id)
    save_valid(task, ["priority"], priority=priority)
    seats.relane(task)
    audit.record("task.prioritised", actor=actor, target=task, priority=priority)
