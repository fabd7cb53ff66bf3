from string import ascii_uppercase
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.text import Truncator
from django.views.decorators.http import require_safe

from compliance.access import STAFF_ROLES, acting_user
from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import User
from scoring.access import access_judgment
from scoring.display import render_judgment
from scoring.models import Judgment, Rework
from tasks.models import Run, Task
from traces.viewer import TraceView, serve


def _sides(judgment: Judgment) -> dict[str, Run]:
    """As its expert saw them, since their reasons speak of A and B."""
    answers = judgment.run_answers.select_related("run__arm", "run__trace").defer("run__diff", "run__test_output")
    return {ascii_uppercase[answer.side - 1]: answer.run for answer in answers.order_by("side")}


def _trace_view(user: User, judgment: Judgment, side: str, run: Run) -> TraceView:
    url = reverse("judgment_trace", args=[judgment.pk, side])
    return TraceView(run.trace, reader=user, url=url, blind=False, run=run, key=side, title=f"{side}: {run.arm}")


@require_safe
def trace(request: HttpRequest, judgment_id: int, side: str) -> HttpResponse:
    user = acting_user(request)
    judgment = access_judgment(user, judgment_id, *STAFF_ROLES)
    if not (run := _sides(judgment).get(side)):
        raise Http404
    return serve(request, _trace_view(user, judgment, side, run))


@admin.register(Judgment)
class JudgmentAdmin(ProjectAdmin):
    about = "Each judgment stays as it was submitted. To send one back or reject it, open it and spot check it."
    when_empty = "Judgments appear here as experts submit them."
    project_path = "task__project"
    list_display = ["task_title", "expert", "role", "standing", "submitted_at"]
    list_filter = [("task__round", VisibleFilter), "role", "assignment__status"]
    list_select_related = ["task", "assignment", "expert__user", "superseded_by"]
    search_fields = ["task__title", "expert__user__name"]
    fields = ["expert", "role", "is_blind", "standing", "rubric", "revision", "active_time", "submitted_at"]
    summary_template = "admin/scoring/judgment_summary.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).defer(*(f"task__{name}" for name in Task.HEAVY_FIELDS))

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return lookup in ("task__id__exact", "expert__id__exact") or super().lookup_allowed(lookup, value, request)

    @admin.display(description="Task")
    def task_title(self, judgment: Judgment) -> str:
        return Truncator(judgment.task.title).chars(60)

    @admin.display(description="Status")
    def standing(self, judgment: Judgment) -> str:
        return "Revised later" if hasattr(judgment, "superseded_by") else judgment.assignment.get_status_display()

    @admin.display(description="Active time")
    def active_time(self, judgment: Judgment) -> str:
        seconds = judgment.active_seconds
        return "Not measured" if seconds is None else f"{seconds // 60} min {seconds % 60} s"

    def rubric(self, judgment: Judgment) -> str:
        return str(judgment.rubric_version)

    def links(self, user: User, row: Judgment | None) -> list[tuple[str, str]]:
        if row is None:
            return []
        others = f"{reverse('admin:scoring_judgment_changelist')}?task__id__exact={row.task_id}"
        task = reverse("admin:tasks_task_change", args=[row.task_id])
        check = [("Spot check", reverse("check_judgment", args=[row.pk]))] if self.may_change(user, row) else []
        return [*check, ("Task", task), ("All judgments of the task", others), *super().links(user, row)]

    def summary_context(self, user: User, row: Judgment) -> dict[str, Any]:
        sides = _sides(row)
        letters = {run.pk: side for side, run in sides.items()}
        return {
            "shown": render_judgment(row, sides, step_path=lambda run_id, step: f"#step-{letters[run_id]}-{step}"),
            "views": [_trace_view(user, row, side, run) for side, run in sides.items()],
            "rework": Rework.objects.filter(judgment=row).select_related("requested_by").first(),
        }
