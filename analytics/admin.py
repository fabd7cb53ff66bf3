from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html

from analytics.alerts import acknowledge_alert
from analytics.forms import NoteForm
from analytics.improvement import admin as improvement_admin  # noqa: F401
from analytics.logs import admin as logs_admin  # noqa: F401 (it registers its page)
from analytics.models import Alert, Result
from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import User
from core.admin import decision


@admin.register(Result)
class ResultAdmin(ProjectAdmin):
    about = "Each round's conclusion. A study's name leads to its trend, and a project's to its board."
    when_empty = "Results are stored when a round closes. Until then, its board has a tab with the figures so far."
    project_path = "round__project"
    list_display = ["number", "study", "conclusion", "client_sees", "board"]
    list_display_links = ["number"]
    list_filter = [("round__study", VisibleFilter)]
    list_select_related = ["round__study", "round__project"]

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        later = Result.objects.filter(round=OuterRef("round"), pk__gt=OuterRef("pk"))
        return super().get_queryset(request).filter(~Exists(later)).defer("judgment_ids", "severity")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("round_results", self.get_object(request, object_id).round_id)

    @admin.display(description="round")
    def number(self, result: Result) -> str:
        return f"Round\N{NO-BREAK SPACE}{result.round.number}"

    def study(self, result: Result) -> str:
        study = result.round.study
        return format_html('<a href="{}">{}</a>', reverse("study_results", args=[study.pk]), study)

    @admin.display(description="project")
    def board(self, result: Result) -> str:
        project = result.round.project
        return format_html('<a href="{}">{}</a>', reverse("project_board", args=[project.pk]), project)

    @admin.display(description="status")
    def client_sees(self, result: Result) -> str:
        return "Released" if not result.is_provisional else "Shared" if result.shared_at else "Not shared"


@admin.register(Alert)
class AlertAdmin(ProjectAdmin):
    about = "Each round is tested once, when it closes. An alert is a drop that chance would hardly explain."
    when_empty = "No round has raised an alert."
    list_display = ["round", "summary", "raised_at", "acknowledged_at", "shared_at"]
    list_filter = [("project", VisibleFilter), ("acknowledged_at", admin.EmptyFieldListFilter), "is_anchored"]
    list_select_related = ["round__study"]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        return lookup == "acknowledged_at__isempty" or super().lookup_allowed(lookup, value, request)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect(self.get_object(request, object_id))

    @decision("Acknowledge", form=NoteForm, bulk=True)
    def acknowledge(self, actor: User, alert: Alert, note: str) -> str:
        """It leaves the admin home, and stays in the round's results."""
        acknowledge_alert(actor=actor, alert_id=alert.pk, note=note)
        return "The alert is acknowledged."
