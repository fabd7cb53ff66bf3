from uuid import UUID

from celery import shared_task
from django.db.models import QuerySet

from analytics.logs import intake, labels, runs
from analytics.logs.rows import BATCH_TRACES
from analytics.models import MinedTrace
from compliance.models import Project
from core.events import subscribe
from core.outbox import enqueue, every
from tasks.models import Run


@shared_task
def read_logs(upload_id: str) -> None:
    intake.read_from_inbox(UUID(upload_id))


@shared_task
def mine_runs(**lookups: int) -> None:
    runs.mine_runs(Run.objects.filter(**lookups))


@shared_task
def mine_again(project_id: int) -> None:
    runs.mine_runs(Run.objects.filter(task__project=project_id))
    if MinedTrace.objects.filter(project=project_id).exists():  # otherwise no classifier need be loaded
        labels.mine_again(project_id)


def _mine_soon(found: QuerySet[Run]) -> None:
    """In a job of its own, since a classifier may be slow or down. It takes along the runs stored just after."""
    if first := runs.unmined(found).order_by("pk").values_list("pk", "task__project").first():
        run_id, project_id = first
        enqueue(mine_runs, task__project=project_id, pk__gte=run_id, pk__lt=run_id + BATCH_TRACES)


@subscribe("run.ended", "run.trace_attached")
def mine_run(run_id: int) -> None:
    _mine_soon(Run.objects.filter(pk=run_id))


@subscribe("task.in_review")
def mine_task(task_id: int) -> None:
    _mine_soon(Run.objects.filter(task=task_id))


@subscribe("tasks.imported", "round.imported", "round.closed")
def mine_round(round_id: int) -> None:
    enqueue(mine_runs, task__round=round_id)


@subscribe("outside_model.changed")
def follow_classifier(project_id: int) -> None:
    enqueue(mine_again, project_id=project_id)


@every(hours=1)
@shared_task
def catch_up() -> None:
    """Whatever no event announced: a new version of the definitions or of a classifier, or a regraded task."""
    for project_id in Project.objects.values_list("pk", flat=True):
        enqueue(mine_again, project_id=project_id)
