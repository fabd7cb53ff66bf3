from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.core.cache import cache
from django.core.management import call_command
from django.utils import timezone

from core import events, mail, outbox  # noqa: F401 (mail registers its task)
from core.models import Job

RESEND_SECONDS_ON_NAMED_QUEUES = 600  # their jobs are long, so waiting is usual


@shared_task
def run_one(job_id: int) -> None:
    if job := outbox.due_jobs().filter(pk=job_id).first():
        outbox.run_job(job)


@shared_task
def sweep() -> None:
    """Production's heartbeat: send whatever is due to the workers, and deliver events in bulk."""
    outbox.enqueue_scheduled()
    waiting = outbox.due_jobs().exclude(name=events.deliver.name).values_list("pk", "attempts", "queue")
    for job_id, attempts, queue in [*waiting.filter(queue="")[:1000], *waiting.exclude(queue="")[:1000]]:
        seconds = (
            RESEND_SECONDS_ON_NAMED_QUEUES if queue else settings.JOB_LEASE_SECONDS
        )  # a dead worker may hold the message
        if cache.add(f"job-sent:{job_id}:{attempts}", True, seconds):
            outbox.send(job_id, queue, expires=seconds if queue else None)
    for job in outbox.due_jobs().filter(name=events.deliver.name)[:1000]:
        outbox.run_job(job)


@outbox.every(hours=1)
@shared_task
def tidy_up() -> None:
    Job.objects.filter(status=Job.Status.DONE, run_at__lt=timezone.now() - timedelta(days=2)).delete()
    call_command("clearsessions")
