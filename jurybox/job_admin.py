"""Background jobs in the admin, for the installation's administrator."""

from typing import Any

from django.contrib import admin
from django.db import transaction
from django.urls import reverse
from django.utils.html import format_html

from compliance import audit
from compliance.models import User
from core import outbox
from core.admin import ServiceAdmin, decision
from core.models import Job
from core.waiting import Waiting


def waiting_counts(user: User) -> list[Waiting]:
    if not user.is_superuser:
        return []
    failed = Job.objects.filter(status=Job.Status.FAILED).count()
    return [Waiting("Failed jobs", failed, f"{reverse('admin:core_job_changelist')}?status__exact=failed")]


@admin.register(Job)
class JobAdmin(ServiceAdmin):
    about = "Background work. A job is tried five times before it is marked as failed."
    list_display = ["name", "status", "cause", "attempts", "queue", "created_at"]
    list_filter = ["status"]
    search_fields = ["name"]
    fields = ["name", "status", "attempts", "queue", "created_at", "run_at", "place"]
    readonly_fields = ["place"]

    def may_view(self, user: Any) -> bool:
        return user.is_superuser

    def may_change(self, user: Any, row: Any = None) -> bool:
        return user.is_superuser

    @admin.display(description="Last error")
    def cause(self, job: Job) -> str:
        return job.error.rpartition("\n")[2]

    @admin.display(description="Last error")
    def place(self, job: Job) -> str:
        return format_html("<pre>{}</pre>", job.error) if job.error else "None"

    @decision("Try again", when=lambda job: job.status == Job.Status.FAILED, bulk=True)
    def retry(self, actor: User, job: Job) -> str:
        """It gets five more attempts. Work that it had finished is not done twice."""
        with transaction.atomic():
            outbox.retry(job)
            audit.record("job.retried", actor=actor, target=job, name=job.name)
        return "The job will run again."
