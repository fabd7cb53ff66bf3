from typing import Any

from django.contrib import admin
from django.db.models import Count, Max, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from analytics.models import ProjectLogs
from compliance.admin.scoped import ProjectAdmin


@admin.register(ProjectLogs)
class ProjectLogsAdmin(ProjectAdmin):
    about = "Conversations from real use, with no task and no form. Their signals are mined as they come in."
    when_empty = "You have no project yet."
    project_path = "pk"
    list_display = ["project", "client", "logs", "newest", "runs"]
    list_select_related = ["client"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        logs = Q(mined_traces__run=None)
        return (
            super()
            .get_queryset(request)
            .filter(is_builtin=False)
            .annotate(
                log_count=Count("mined_traces", filter=logs),
                newest_date=Max("mined_traces__date", filter=logs),
                run_count=Count("mined_traces__run"),
            )
        )

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("project_logs", self.get_object(request, object_id).pk)

    def project(self, project: Any) -> str:
        return project.name

    def logs(self, project: Any) -> str:
        return f"{project.log_count:,}"

    def newest(self, project: Any) -> Any:
        return project.newest_date

    @admin.display(description="experts' runs")
    def runs(self, project: Any) -> str:
        address = reverse("project_logs", args=[project.pk])
        return format_html('<a href="{}?source=runs">{}</a>', address, f"{project.run_count:,}")
