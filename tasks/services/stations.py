"""How a task moves down the line, up to the point where `qa` takes over."""

import random

from django.db import transaction
from django.db.models import QuerySet

from compliance import audit
from compliance.models import User
from core.events import publish
from core.prepared import prepared
from tasks.models import Assignment, Run, Seat, SeatRole, Task
from tasks.services import seats


@prepared
def _locked_task(task_id: int) -> QuerySet[Task]:
    tasks = Task.objects.light().select_related("round__study").filter(pk=task_id)
    return tasks.select_for_update(of=["self"], no_key=True)


def lock_task(task_id: int) -> Task:
    return _locked_task.get(task_id)


def after_judgment(assignment: Assignment) -> None:
    """Once an owner's judgment counts, their runs are fixed and reviews can start. Safe to repeat."""
    if assignment.role == SeatRole.OWNER and assignment.status == Assignment.Status.COUNTED:
        with transaction.atomic():
            task = lock_task(assignment.task_id)
            Run.objects.filter(assignment=assignment, is_retried=False).update(is_counted=True)
            start_review(task)


def start_review(task: Task) -> None:
    """Draw reviewers for a locked task whose runs are fixed. They wait for its grade, since that decides who may."""
    if task.review_probability is not None or task.station in Task.ENDED:
        return
    study = task.round.study
    if study.is_shadow_test and task.grade == Task.Grade.PENDING:  # its difficulty decides nobody's seat
        task.grade = Task.Grade.CONFIRMED
        task.save(update_fields=["grade"])
        audit.record("task.grading_waived", actor=None, target=task, difficulty=task.difficulty)
    if task.grade != Task.Grade.CONFIRMED:
        seats.move_to([task], Task.Station.GRADING)
        return
    # With no owner, the reviewers' judgments are the only ones.
    task.review_probability = 1 if task.origin == Task.Origin.WITH_TRACES else study.review_percent / 100
    task.save(update_fields=["review_probability"])
    if random.random() < task.review_probability:
        reason = Seat.Reason.PLANNED if task.review_probability == 1 else Seat.Reason.SAMPLED
        seats.open_seats(
            [task], SeatRole.REVIEWER, count=study.reviewers, reason=reason, probability=task.review_probability
        )
    seats.move_to([task], Task.Station.REVIEWING)
    publish("task.in_review", task_id=task.pk)


def end_task(task: Task, station: Task.Station, *, actor: User | None, note: str) -> None:
    """Take a locked task off the line. Its runs and judgments stay, and reports count it."""
    seats.cancel_seats(task.seats.all(), actor=actor)
    task.station, task.note, task.settled_at = station, note, None
    task.save(update_fields=["station", "note", "settled_at"])
    audit.record(f"task.{station}", actor=actor, target=task)
    if station == Task.Station.WITHDRAWN:  # its code may no longer be shown, as gold either
        for copy in task.copies.filter(purpose=Task.Purpose.GOLD).light().select_for_update(no_key=True):
            end_task(copy, station, actor=actor, note=note)
