from uuid import UUID

from celery import shared_task

from core.events import subscribe
from core.outbox import every
from experts.models import Expert
from tasks.models import Assignment, Run
from tasks.services import assignments, imports, notices, rounds, run_uploads  # noqa: F401 (imports registers its job)


@every(minutes=1)
@shared_task
def expire_leases() -> None:
    assignments.expire_leases()


@every(minutes=10)
@shared_task
def keep_calendar() -> None:
    rounds.open_due_rounds()
    notices.remind_of_deadlines()


@subscribe("upload.read")
def attach_upload(upload_id: str) -> None:
    run_uploads.attach_upload(UUID(upload_id))


@subscribe("run.ended")
def pay_for_run(run_id: int) -> None:
    notices.pay_for_run(Run.objects.defer("diff", "test_output").get(pk=run_id))


@subscribe("expert.changed")
def return_seats_of_expert(expert_id: int) -> None:
    assignments.return_lost_seats(Expert.objects.get(pk=expert_id))


@subscribe("grant.ended")
def return_seats_of_user(user_id: int, **_: object) -> None:
    for expert in Expert.objects.filter(user=user_id):
        assignments.return_lost_seats(expert)


@subscribe("sensitivity.raised")
def return_seats_in_project(project_id: int) -> None:
    held = Assignment.objects.filter(task__project=project_id, status=Assignment.Status.HELD)
    for expert in Expert.objects.filter(pk__in=held.values("expert")).select_related("user"):
        assignments.return_lost_seats(expert)
