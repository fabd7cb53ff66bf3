from typing import Any

from django.contrib import admin

from core import outbox
from core.admin.base import ServiceAdmin
from core.admin.decisions import decision
from core.models import Job


@admin.register(Job)
class JobAdmin(ServiceAdmin):
    about = "Background work. A job is tried five times before it is marked as failed."
    list_display = ["name", "status", "attempts", "created_at", "run_at"]
    list_filter = ["status"]
    search_fields = ["name"]
    fields = ["name", "status", "attempts", "created_at", "run_at", "error"]

    def may_view(self, user: Any) -> bool:
        return user.is_superuser

    def may_change(self, user: Any, row: Any = None) -> bool:
        return user.is_superuser

    @decision("Try again", when=lambda job: job.status == Job.Status.FAILED, bulk=True)
    def retry(self, actor: Any, job: Job) -> str:
        outbox.retry(job)
        return "The job will run again."
