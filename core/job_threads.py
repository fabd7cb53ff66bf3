"""Embedded mode's workers."""

import logging
import subprocess
import sys
import threading
import time

from django.db import close_old_connections
from django.db.models import Q
from django.utils import timezone

from core import outbox
from core.models import Job

THREADS = 2  # so that a long build does not hold up an upload
POLL_SECONDS = 2

logger = logging.getLogger(__name__)


def start_job_threads() -> None:
    # This is the only process, so a job that still holds a lease was cut off by a crash.
    # One that was postponed may find what it lacked.
    Job.objects.filter(Q(attempts__gt=0) | ~Q(error=""), status=Job.Status.PENDING).update(run_at=timezone.now())
    for number in range(THREADS):
        threading.Thread(target=_work, name=f"jobs-{number}", daemon=True).start()
    threading.Thread(target=_serve_named_queues, name="jobs-apart", daemon=True).start()


def _serve_named_queues() -> None:
    """Their jobs never run in the web process. A child takes them, and ends with its queue or with this process."""
    while True:
        try:
            close_old_connections()
            if job := outbox.due_jobs().exclude(queue="").first():
                command = [sys.executable, "-P", "-m", "django", "run_queue", job.queue]
                with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as child:
                    child.wait()
        except Exception:
            logger.exception("The jobs of a named queue could not be started, and will be tried again.")
        time.sleep(POLL_SECONDS)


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
