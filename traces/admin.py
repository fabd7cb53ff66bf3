from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from traces import formats
from traces.models import Trace
from traces.summary import format_title


class FormatFilter(admin.SimpleListFilter):
    title = parameter_name = "format"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return sorted((entry.name, entry.title) for entry in formats.FORMATS)

    def queryset(self, request: HttpRequest, traces: QuerySet) -> QuerySet:
        return traces.filter(format=self.value()) if self.value() else traces


@admin.register(Trace)
class TraceAdmin(ProjectAdmin):
    about = "Every stored trace, with its secrets removed. Opening one is recorded in the audit log."
    when_empty = "Traces appear here when an owner uploads one, or when you import tasks with their traces."
    list_display = ["name", "project", "tool", "models", "turns", "steps", "uploaded_by", "created_at"]
    list_filter = [("project", VisibleFilter), FormatFilter]
    list_select_related = ["project", "upload__uploaded_by"]
    ordering = ["-created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Trace]:
        return super().get_queryset(request).defer("header", "removals")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        return redirect("trace", self.get_object(request, object_id).pk)

    @admin.display(description="Trace")
    def name(self, trace: Trace) -> str:
        return str(trace)

    @admin.display(description="Format", ordering="format")
    def tool(self, trace: Trace) -> str:
        return format_title(trace.format)

    def models(self, trace: Trace) -> str:
        return ", ".join(trace.model_names)

    @admin.display(ordering="turn_count")
    def turns(self, trace: Trace) -> int:
        return trace.turn_count

    @admin.display(ordering="step_count")
    def steps(self, trace: Trace) -> int:
        return trace.step_count

    def uploaded_by(self, trace: Trace) -> str | None:
        return str(trace.upload.uploaded_by) if trace.upload else None
