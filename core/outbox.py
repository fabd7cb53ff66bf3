"""Safe delivery for Celery tasks, the same in both modes. Delivery is at least once, so jobs are idempotent."""

import logging
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import datetime, timedelta
from typing import Any

from celery import Task, current_app
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from core.errors import RuleError
from core.models import Job
from core.outages import is_disk_full

LEASE = timedelta(seconds=settings.JOB_LEASE_SECONDS)
POSTPONEMENT = timedelta(minutes=10)
MAX_ATTEMPTS = 5

logger = logging.getLogger(__name__)
work_waiting = threading.Event()
_schedule: dict[Task, timedelta] = {}
_heartbeat: ContextVar["_Heartbeat | None"] = ContextVar("heartbeat", default=None)


class PostponedError(RuleError):
    """This machine cannot run the job yet. It waits without using up its attempts, and keeps the message."""


def enqueue(task: Task, *, key: str | None = None, run_at: datetime | None = None, **arguments: Any) -> None:
    """Run `task(**arguments)` once the caller's transaction commits. A `key` that was used before adds nothing."""
    queue = getattr(task, "named_queue", "")
    job = Job(name=task.name, queue=queue, arguments=arguments, key=key, run_at=run_at or timezone.now())
    Job.objects.bulk_create([job], ignore_conflicts=key is not None)
    if settings.EMBEDDED:
        transaction.on_commit(work_waiting.set)
    elif job.pk and not run_at and not getattr(task, "batched", False):
        transaction.on_commit(lambda: send(job.pk, queue), robust=True)


def send(job_id: int, queue: str, expires: int | None = None) -> None:
    current_app.send_task("core.jobs.run_one", args=[job_id], queue=queue or None, expires=expires)


def every(**period: float) -> Callable[[Task], Task]:
    """Put a task on the schedule, as in `@every(minutes=5)` above `@shared_task`."""

    def schedule(task: Task) -> Task:
        _schedule[task] = timedelta(**period)
        return task

    return schedule


def enqueue_scheduled() -> None:
    now = timezone.now().timestamp()
    slots = {f"{task.name}:{int(now // period.total_seconds())}": task for task, period in _schedule.items()}
    # Reading first keeps an idle installation from writing every second.
    for key in slots.keys() - set(Job.objects.filter(key__in=slots).values_list("key", flat=True)):
        enqueue(slots[key], key=key)


def due_jobs() -> QuerySet[Job]:
    return Job.objects.filter(status=Job.Status.PENDING, run_at__lte=timezone.now()).order_by("run_at", "pk")


def run_job(job: Job) -> None:
    """Run the job unless someone else took it first."""
    row = Job.objects.filter(pk=job.pk)
    mine = due_jobs().filter(pk=job.pk, attempts=job.attempts)
    if job.attempts >= MAX_ATTEMPTS:
        mine.update(status=Job.Status.FAILED, error="Its worker stopped while it ran.")
        return
    if not mine.update(run_at=timezone.now() + LEASE, attempts=F("attempts") + 1):
        return
    held = row.filter(status=Job.Status.PENDING, attempts=job.attempts + 1)  # until another worker takes over
    try:
        with _lease_kept(held):
            current_app.tasks[job.name](**job.arguments)
    except PostponedError as reason:
        held.update(attempts=job.attempts, error=reason.message, run_at=timezone.now() + POSTPONEMENT)
    except Exception as error:
        # An error's own message may quote a trace, so only its type and place are kept.
        where = "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
        logger.error("Job %s (%s) failed:\n%s", job.pk, job.name, where)
        if is_disk_full(error):
            held.update(attempts=job.attempts, error="It waits for room on the disk.", run_at=timezone.now() + LEASE)
            return
        status = Job.Status.FAILED if job.attempts + 1 >= MAX_ATTEMPTS else Job.Status.PENDING
        held.update(status=status, error=where, run_at=timezone.now() + timedelta(seconds=5 * 4**job.attempts))
    else:
        row.update(status=Job.Status.DONE, error="")


class _Heartbeat:
    """A thread that renews a job's lease. So the lease can be short, and a dead worker's job is soon taken over."""

    def __init__(self, held: QuerySet[Job]) -> None:
        self._held = held

    def start(self) -> None:
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="heartbeat", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _beat(self) -> None:
        while not self._stopped.wait(LEASE.total_seconds() / 5):
            with suppress(DatabaseError):
                self._held.update(run_at=timezone.now() + LEASE)
            connection.close()


@contextmanager
def _lease_kept(held: QuerySet[Job]) -> Iterator[None]:
    heartbeat = _Heartbeat(held)
    running = _heartbeat.set(heartbeat)
    heartbeat.start()
    try:
        yield
    finally:
        heartbeat.stop()
        _heartbeat.reset(running)


@contextmanager
def heartbeat_paused() -> Iterator[None]:
    """For the moment in which a job forks, which is unsafe beside another thread."""
    if heartbeat := _heartbeat.get():
        heartbeat.stop()
    try:
        yield
    finally:
        if heartbeat:
            heartbeat.start()


def run_due_jobs(queue: str = "") -> None:
    """Run one queue's jobs in this thread until none is due."""
    while jobs := list(due_jobs().filter(queue=queue)[:100]):
        for job in jobs:
            run_job(job)


def retry(job: Job) -> None:
    failed = Job.objects.filter(pk=job.pk, status=Job.Status.FAILED)
    if not failed.update(status=Job.Status.PENDING, attempts=0, run_at=timezone.now()):
        raise RuleError("Only a failed job can be tried again.")
