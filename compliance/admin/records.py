from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from compliance.access import acting_user, visible_audit_events
from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import AuditEvent, User


class TargetFilter(admin.SimpleListFilter):
    """Serves each page's History button."""

    title = parameter_name = "target"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        target = self.value()
        return [(target, target.rpartition(".")[2].replace(":", " "))] if target else []

    def queryset(self, request: HttpRequest, events: QuerySet) -> QuerySet:
        kind, _, key = (self.value() or "").partition(":")
        return events.filter(target_type=kind, target_id=key)


@admin.register(AuditEvent)
class AuditEventAdmin(ProjectAdmin):
    about = "Who saw or changed what, and when. Events cannot be edited or removed."
    list_display = ["at", "who", "action", "target", "project", "facts"]
    list_filter = [("project", VisibleFilter), "at", TargetFilter]
    search_fields = ["action", "actor__email", "actor__name"]
    search_help_text = "Search by action, name or e-mail address."
    fields = [*map(str, list_display), "sequence", "digest"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEvent]:
        return visible_audit_events(acting_user(request)).select_related("actor", "project")

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        return []

    def who(self, event: AuditEvent) -> str:
        return str(event.actor or "System")

    def target(self, event: AuditEvent) -> str:
        return f"{event.target_type.rpartition('.')[2]} {event.target_id[:8]}"

    @admin.display(description="Details")
    def facts(self, event: AuditEvent) -> str:
        return ", ".join(f"{name}: {value}" for name, value in event.details.items() if value not in (None, "", []))
