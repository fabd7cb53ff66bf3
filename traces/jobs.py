from celery import shared_task

from core.outbox import every
from traces.services import uploads


@shared_task
def read_upload(upload_id: str) -> None:
    uploads.read_from_inbox(upload_id)


@every(minutes=15)
@shared_task
def empty_inbox() -> None:
    uploads.empty_inbox()
