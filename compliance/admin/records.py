from datetime import date
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db.models import QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.urls import reverse
from django.utils import timezone

from compliance import audit, audit_search, read_flags
from compliance.access import STAFF_ROLES, acting_user, visible_audit_events, visible_projects
from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import AuditEvent, Project, ReadFlag, User
from core.admin import decision
from core.admin.pages import admin_page
from core.downloads import csv_download
from core.forms import DateInput, reason_field

EVENTS_ON_A_PAGE = 100


def _day_field(label: str) -> forms.DateField:
    limits = [MinValueValidator(date(2000, 1, 1)), MaxValueValidator(date(2999, 1, 1))]
    return forms.DateField(label=label, required=False, widget=DateInput, validators=limits)


class SearchForm(forms.Form):
    q = forms.CharField(
        label="Action or target",
        required=False,
        max_length=200,
        widget=forms.SearchInput({"placeholder": "grant revoked"}),
    )
    person = forms.CharField(
        required=False, max_length=254, widget=forms.SearchInput({"placeholder": "Name or e-mail"})
    )
    project = forms.ModelChoiceField(Project.objects.none(), required=False, empty_label="All")
    kind = forms.ChoiceField(
        choices=[("", "All"), *((key, label) for key, (label, _) in audit_search.KINDS.items())], required=False
    )
    first = _day_field("From")
    last = _day_field("To")
    target = forms.CharField(required=False, max_length=110, widget=forms.HiddenInput)  # from a History button
    before = forms.IntegerField(required=False, widget=forms.HiddenInput)  # counting a large log's pages is slow


@admin.register(AuditEvent)
class AuditEventAdmin(ProjectAdmin):
    fields = ["at", "person", "action", "target_type", "target_id", "project", "details", "sequence", "digest"]

    def person(self, event: AuditEvent) -> str | None:
        return f"{event.actor.name} ({event.actor.email})" if event.actor else None

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEvent]:
        return visible_audit_events(acting_user(request)).select_related("actor", "project")

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        model = row and audit_search.model_of(row)
        if not (model and self.admin_site.is_registered(model)):
            return []
        page: Any = self.admin_site.get_model_admin(model)
        return [("Open its target", page.page_of(model(pk=row.target_id)))] if page.may_view(user) else []

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        user, form = acting_user(request), SearchForm(request.GET)
        form.fields["project"].queryset = visible_projects(user, *STAFF_ROLES).order_by("name")  # type: ignore[attr-defined]
        if not form.is_valid():
            return admin_page(request, "admin/compliance/audit_log.html", "Audit log", form=form)
        search = dict(form.cleaned_data)
        before = search.pop("before")
        events = audit_search.matching(self.get_queryset(request), **search)
        if (format := request.GET.get("format")) in ("csv", "jsonl"):
            return _export(user, events, format, search)
        page = list((events.filter(pk__lt=before) if before else events).order_by("-pk")[: EVENTS_ON_A_PAGE + 1])
        return admin_page(
            request,
            "admin/compliance/audit_log.html",
            "Audit log",
            form=form,
            lines=audit_search.in_words(page[:EVENTS_ON_A_PAGE]),
            older=len(page) > EVENTS_ON_A_PAGE and str(page[-2].pk),
        )


def _export(user: User, events: QuerySet[AuditEvent], format: str, search: dict[str, Any]) -> StreamingHttpResponse:
    filters = [name for name, value in search.items() if value]
    # In each project's log, so that its auditors see who took a copy.
    for project in [search["project"]] if search["project"] else visible_projects(user, *STAFF_ROLES) or [None]:
        audit.record("audit_log.exported", actor=user, target=project, format=format, filters=filters)
    name = f"audit-log-{timezone.localdate()}"
    if format == "csv":
        return csv_download(name, audit_search.COLUMNS, audit_search.table_rows(events))
    headers = {"Content-Disposition": f'attachment; filename="{name}.jsonl"'}
    return StreamingHttpResponse(audit_search.json_lines(events), content_type="application/jsonl", headers=headers)


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("open", "Open"), ("closed", "Closed")]

    def queryset(self, request: HttpRequest, flags: QuerySet) -> QuerySet:
        return flags.filter(closed_at__isnull=self.value() == "open") if self.value() else flags


class FindingForm(forms.Form):
    reason = reason_field("What you found")


@admin.register(ReadFlag)
class ReadFlagAdmin(ProjectAdmin):
    about = "People who opened unusually many of a project's traces, pages and files within a day."
    when_empty = "Nobody has read unusually much."
    list_display = ["user", "project", "reads", "raised_at", "closed_at"]
    list_filter = [StateFilter, ("project", VisibleFilter)]
    list_select_related = ["user", "project"]
    search_fields = ["user__name", "user__email"]
    fields = ["person", "project", "reads", "since", "raised_at", "closed", "note"]

    def person(self, flag: ReadFlag) -> str:
        return f"{flag.user.name} ({flag.user.email})"

    def closed(self, flag: ReadFlag) -> str:
        return f"By {flag.closed_by} on {timezone.localdate(flag.closed_at):%d %b %Y}" if flag.closed_at else "Not yet"

    def links(self, user: User, row: ReadFlag | None) -> list[tuple[str, str]]:
        if row is None:
            return []
        search = {"person": row.user.email, "project": row.project_id, "first": timezone.localdate(row.since)}
        log = f"{reverse('admin:compliance_auditevent_changelist')}?{urlencode(search)}"
        return [("See what they did", log), *super().links(user, row)]

    @decision("Close the flag", form=FindingForm, when=lambda flag: flag.closed_at is None, bulk=True)
    def close(self, actor: User, flag: ReadFlag, reason: str) -> str:
        """Their reads are counted afresh from now. To end their access, revoke their grant."""
        read_flags.close_flag(actor=actor, flag_id=flag.pk, reason=reason)
        return "The flag is closed."
