"""Embedded mode's workers."""

import logging
import threading

from django.db import close_old_connections
from django.utils import timezone

from core import outbox
from core.models import Job

THREADS = 2  # so that a long build does not hold up an upload
POLL_SECONDS = 2

logger = logging.getLogger(__name__)


def start_job_threads() -> None:
    # This is the only process, so a job that still holds a lease was cut off by a crash.
    Job.objects.filter(status=Job.Status.PENDING, attempts__gt=0).update(run_at=timezone.now())
    for number in range(THREADS):
        threading.Thread(target=_work, name=f"jobs-{number}", daemon=True).start()


def _work() -> None:
    while True:
        try:
            close_old_connections()
            outbox.enqueue_scheduled()
            outbox.work_waiting.clear()
            outbox.run_due_jobs()
        except Exception:
            logger.exception("The job thread could not reach the database, and will try again.")
        outbox.work_waiting.wait(POLL_SECONDS)
