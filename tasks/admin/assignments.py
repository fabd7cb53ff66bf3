from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import User
from core.admin import decision
from core.forms import ReasonForm
from tasks.models import Assignment, Task
from tasks.services import assignments


@admin.register(Assignment)
class AssignmentAdmin(ProjectAdmin):
    about = "Each expert's attempt at a seat, and why it went to them. Assign by hand from the task list."
    when_empty = "Nobody has claimed a seat yet."
    project_path = "task__project"
    list_display = ["task", "expert", "role", "status", "why", "claimed_at", "lease_expires_at"]
    list_filter = ["status", "role", ("task__round", VisibleFilter), "route", "skip_reason"]
    list_select_related = ["task__stack", "expert__user", "assigned_by", "seat"]
    search_fields = ["expert__user__name", "expert__user__email", "task__title"]
    ordering = ["-claimed_at"]
    fields = [*map(str, list_display), "ended_at", "skip_reason", "note"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Assignment]:
        return super().get_queryset(request).defer(*(f"task__{name}" for name in Task.HEAVY_FIELDS))

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        task = [("Task", reverse("admin:tasks_task_change", args=[row.task_id]))] if row else []
        return task + super().links(user, row)

    @admin.display(description="Why this expert")
    def why(self, assignment: Assignment) -> str:
        task = assignment.task
        how = f"Assigned by {assignment.assigned_by}" if assignment.assigned_by else assignment.get_route_display()
        tier = f"; tier {assignment.tier} in {task.stack} for difficulty {task.difficulty}" if assignment.tier else ""
        return f"{how}{tier}; {assignment.seat.reason} seat"

    @decision("Take the seat back", form=ReasonForm, when=lambda row: row.status == Assignment.Status.HELD, bulk=True)
    def take_back(self, actor: User, assignment: Assignment, reason: str) -> str:
        """The seat returns to the queue. Whatever the expert has typed is kept, but no longer counts."""
        assignments.take_back(actor=actor, assignment_id=assignment.pk, reason=reason)
        return "The seat is open again."
