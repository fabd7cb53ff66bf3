from django.db import models
from django.db.models import Q
from django.utils import timezone


class Job(models.Model):
    """An outbox row: one call of a Celery task, recorded in the caller's transaction."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"

    name = models.CharField(max_length=200)
    arguments = models.JSONField(default=dict)
    # Empty for most. A task with a `named_queue` runs only in a process that serves that queue.
    queue = models.CharField(max_length=20, blank=True)
    key = models.CharField(max_length=200, null=True, unique=True)  # noqa: DJ001
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    # When it may next be taken. Taking a job moves this forward, which is its lease.
    run_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["run_at"], condition=Q(status="pending"), name="pending_jobs"),
            models.Index(fields=["status"], condition=Q(status="failed") | Q(error__gt=""), name="broken_jobs"),
        ]

    def __str__(self) -> str:
        return self.name


class Thaw(models.Model):
    """Lives only inside a transaction of `core.frozen.blanking`, so no other connection ever sees one."""

    def __str__(self) -> str:
        return f"Thaw {self.pk}"
