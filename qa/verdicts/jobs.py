from celery import shared_task
from django.db.models import QuerySet

from core.events import subscribe
from core.outbox import enqueue, every
from core.prepared import prepared
from qa.verdicts import settle_task, settle_waiting_tasks
from scoring.models import Judgment
from tasks.models import Assignment, Task


@prepared
def _task_if_counted(judgment_id: int) -> QuerySet[Judgment, int]:
    counted = Judgment.objects.filter(pk=judgment_id, assignment__status=Assignment.Status.COUNTED)
    return counted.values_list("task", flat=True)


@subscribe("judgment.submitted")
def settle_after_judgment(judgment_id: int) -> None:
    for task_id in _task_if_counted(judgment_id):
        settle_task(task_id)


@subscribe("task.in_review")
def settle_after_draw(task_id: int) -> None:
    settle_task(task_id)


@subscribe("assignment.skipped")
def settle_after_skip(assignment_id: str) -> None:
    """Whoever skipped may have been the last who could take the seat."""
    settle_task(Assignment.objects.get(pk=assignment_id).task_id)


@subscribe("round.imported")
def settle_after_import(round_id: int) -> None:
    enqueue(settle_imported_tasks, round_id=round_id)  # a job of its own, so that other events need not wait


@shared_task
def settle_imported_tasks(round_id: int) -> None:
    waiting = Task.objects.filter(round=round_id, station=Task.Station.REVIEWING).values_list("pk", flat=True)
    for task_id in list(waiting):
        settle_task(task_id)


@every(minutes=10)
@shared_task
def move_waiting_tasks_on() -> None:
    settle_waiting_tasks()
