"""Jobs that use the sandbox have a queue of their own, so they never run in a web process or hold up an upload."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from celery import Task, shared_task
from django.conf import settings

from core.models import Job
from core.outbox import PostponedError
from harness.sandbox import missing_sandbox

QUEUE = "harness"


def sandbox_job(function: Callable[..., None]) -> Task:
    """In place of `@shared_task`. Its lease is renewed for it, and without a sandbox it waits."""

    @wraps(function)
    def job(**arguments: Any) -> None:
        if reason := missing_sandbox():
            raise PostponedError(reason)
        function(**arguments)

    return shared_task(job, named_queue=QUEUE)


def sandbox_problem() -> str | None:
    """Why the harness's jobs cannot run, for pages. In production only the workers know."""
    if settings.EMBEDDED:
        return missing_sandbox()
    postponed = Job.objects.filter(queue=QUEUE, status=Job.Status.PENDING, attempts=0).exclude(error="")
    return postponed.values_list("error", flat=True).first()
