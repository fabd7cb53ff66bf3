from typing import Any

from django.contrib import admin
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from analytics.models import Allocation, ImprovementBoard
from compliance.admin.scoped import ProjectAdmin


@admin.register(ImprovementBoard)
class ImprovementBoardAdmin(ProjectAdmin):
    about = "Each project's Net Improvement Rate: which arm does best in the logs of real use, given the same work."
    when_empty = "You have no project yet."
    project_path = "pk"
    list_display = ["project", "client", "randomised_logs", "adjusted_logs", "arm_draws"]
    list_select_related = ["client"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        newest = Allocation.objects.filter(project=OuterRef("pk")).order_by("-pk").values("weights")[:1]
        chosen = Q(mined_traces__run=None, mined_traces__draw=None)
        counts = {"drawn": Count("mined_traces__draw"), "chosen": Count("mined_traces", filter=chosen)}
        return super().get_queryset(request).annotate(weights=Subquery(newest), **counts)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("improvement_board", self.get_object(request, object_id).pk)

    def project(self, project: Any) -> str:
        return project.name

    def randomised_logs(self, project: Any) -> str:
        return f"{project.drawn:,}"

    @admin.display(description="logs where people chose")
    def adjusted_logs(self, project: Any) -> str:
        return f"{project.chosen:,}"

    def arm_draws(self, project: Any) -> str:
        state = f"Drawing {len(project.weights)} arms" if project.weights else "Not drawing"
        return format_html('<a href="{}">{}</a>', reverse("arm_draws", args=[project.pk]), state)
