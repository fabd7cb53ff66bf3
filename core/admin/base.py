from collections import Counter
from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import unquote
from django.contrib.admin.views.main import PAGE_VAR
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper
from django.db import models
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from core.admin.decisions import Decision
from core.admin.paging import CountingAhead
from core.admin.readonly import link_only_what_is_reachable
from core.errors import RuleError
from core.forms import DateInput, DateTimeInput, refusals_shown_on, show_refusal

MAX_BULK_ROWS = 2000

link_only_what_is_reachable()


class ServiceAdmin(admin.ModelAdmin):
    """Nothing is saved except by `create`, `update` or a decision, and nothing is deleted.

    A subclass says who sees and changes what. It offers adding by defining `create(actor, **values)`, which returns
    the row, and editing by defining `update(actor, row, **changed_values)`. A refusal comes back on the form.
    """

    change_form_template = "admin/row.html"
    change_list_template = "admin/rows.html"
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    ordering: ClassVar[Any] = ("-pk",)
    formfield_overrides = {
        models.DateField: {"widget": DateInput},
        models.DateTimeField: {"form_class": forms.DateTimeField, "widget": DateTimeInput},
        models.TextField: {"widget": forms.Textarea({"rows": 4, "class": "vLargeTextField"})},
    }
    about = ""  # a sentence above the list
    when_empty = "There is nothing here yet."  # what to do next
    summary_template = ""  # shown above a row's fields, with `summary_context`

    def may_view(self, user: Any) -> bool:
        raise NotImplementedError

    def may_change(self, user: Any, row: Any = None) -> bool:
        raise NotImplementedError

    def summary_context(self, user: Any, row: Any) -> dict[str, Any]:
        return {}

    def links(self, user: Any, row: Any) -> list[tuple[str, str]]:
        """Labels and addresses of further buttons: on a row's page, or on the list when `row` is None."""
        return []

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.may_view(request.user)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may_view(request.user)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return hasattr(self, "create") and self.may_change(request.user)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return hasattr(self, "update") and self.may_change(request.user, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Only the declared filters. Django would take any column, and so let a visitor guess at hidden ones."""
        fields = [entry[0] if isinstance(entry, tuple) else entry for entry in self.list_filter]
        names = {field if isinstance(field, str) else getattr(field, "parameter_name", "") for field in fields}
        suffixes = ("", "__exact", "__id__exact", "__isnull", "__gte", "__lt")
        return any(lookup == f"{name}{suffix}" for name in names for suffix in suffixes)

    def get_paginator(self, request: HttpRequest, queryset: QuerySet, per_page: int, *args: Any, **kwargs: Any) -> Any:
        page = request.GET.get(PAGE_VAR, "")
        return CountingAhead(queryset, per_page, int(page) if page.isdecimal() and len(page) < 10 else 1)

    def action_checkbox(self, obj: Any) -> SafeString:
        """As Django's, whose widget takes a quarter of a list's time."""
        box = '<input type="checkbox" name="{}" value="{}" class="action-select" aria-label="{}">'
        return format_html(box, ACTION_CHECKBOX_NAME, obj.pk, f"Select this object for an action - {obj}")

    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        """Services write the audit log, so the admin keeps no log of its own."""

    log_change = log_addition

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        """Hidden and missing both give 404, where Django would redirect or answer 403."""
        row = super().get_object(request, object_id, from_field) if self.may_view(request.user) else None
        if row is None:
            raise Http404
        return row

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> forms.Field | None:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and isinstance(field.widget, RelatedFieldWidgetWrapper):
            field.widget.can_change_related = field.widget.can_view_related = False
        return field

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        if change:
            self.update(request.user, obj, **{name: form.cleaned_data[name] for name in form.changed_data})  # type: ignore[attr-defined]
        else:
            obj.pk = self.create(request.user, **form.cleaned_data).pk  # type: ignore[attr-defined]
        obj.refresh_from_db()

    def save_related(self, *args: Any) -> None:
        """The service has saved those too."""

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: str | None = None) -> HttpResponse:
        if "_save" not in request.POST or "_popup" in request.POST:
            return super().response_add(request, obj, post_url_continue)
        self.message_user(request, f"Added {obj}.", messages.SUCCESS)
        return redirect(self.page_of(obj))  # where its next steps are

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form_class = super().get_form(request, obj, change, **kwargs)
        refusal = getattr(request, "refusal", None)

        class RefusedForm(form_class):  # type: ignore[valid-type,misc]
            def full_clean(self) -> None:
                super().full_clean()
                if refusal:
                    show_refusal(self, refusal)

        return RefusedForm

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except RuleError as refusal:
            request.refusal = refusal  # type: ignore[attr-defined]
            return super().changeform_view(request, *args, **kwargs)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context["adminform"].form.request = request  # for `ReachableField`
        if row := kwargs.get("obj"):
            offered = self.decisions.values() if self.may_change(request.user, row) else []
            buttons = [(d.label, self.decision_path(row, d.name)) for d in offered if d.when(row)]
            context |= {
                "title": str(row),
                "subtitle": None,
                "buttons": buttons + self.links(request.user, row),
                "summary_template": self.summary_template,
                **self.summary_context(request.user, row),
            }
        context |= {"about": self.about, "show_save_and_continue": False, "show_save_and_add_another": not row}
        return super().render_change_form(request, context, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        context = {
            "title": capfirst(self.opts.verbose_name_plural),
            "about": self.about,
            "when_empty": self.when_empty,
            "buttons": self.links(request.user, None),
        }
        return super().changelist_view(request, context | (extra_context or {}))

    @property
    def route_prefix(self) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}"

    def page_of(self, row: models.Model) -> str:
        return reverse(f"admin:{self.route_prefix}_change", args=[row.pk])

    def decision_path(self, row: models.Model, name: str) -> str:
        return reverse(f"admin:{self.route_prefix}_decide", args=[row.pk, name])

    def get_urls(self) -> list[URLPattern]:
        kept = [url for url in super().get_urls() if (url.name or "").endswith(("_changelist", "_add", "_change"))]
        view = self.admin_site.admin_view(self.decision_view)
        decide = path("<str:object_id>/do/<str:name>/", view, name=f"{self.route_prefix}_decide")
        return [decide, *kept] if self.decisions else kept

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        members = (member for kind in reversed(type(self).__mro__) for member in vars(kind).values())
        return {member.decision.name: member.decision for member in members if hasattr(member, "decision")}

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        def action(decision: Decision) -> Any:
            return lambda _, request, rows: self._decide(request, decision, rows, bulk=True)

        offered = self.decisions.values() if self.may_change(request.user) else []
        return super().get_actions(request) | {d.name: (action(d), d.name, d.label) for d in offered if d.bulk}

    def decision_view(self, request: HttpRequest, object_id: str, name: str) -> HttpResponse:
        row = self.get_object(request, unquote(object_id))
        if name not in self.decisions or not self.may_change(request.user, row):
            raise Http404
        return self._decide(request, self.decisions[name], self.get_queryset(request).filter(pk=row.pk), bulk=False)

    def _decide(self, request: HttpRequest, decision: Decision, selected: QuerySet, *, bulk: bool) -> HttpResponse:
        rows = list(selected[: MAX_BULK_ROWS + 1])
        if not 0 < len(rows) <= MAX_BULK_ROWS:
            raise RuleError(f"Choose from 1 to {MAX_BULK_ROWS:,} rows.")
        form = (decision.form or forms.Form)(*(request.POST, request.FILES) if "confirm" in request.POST else ())
        if hasattr(form, "prepare"):
            form.prepare(request.user, rows)
        back = request.get_full_path() if bulk else self.page_of(rows[0])
        if url_has_allowed_host_and_scheme(origin := request.GET.get("next", ""), None) and origin.startswith("/"):
            back = origin
        if form.is_valid():
            with refusals_shown_on(form):
                if bulk:
                    self._decide_each(request, decision, rows, form.cleaned_data)
                    return redirect(back)
                outcome = getattr(self, decision.name)(request.user, rows[0], **form.cleaned_data)
                if isinstance(outcome, HttpResponse):
                    return outcome
                self.message_user(request, outcome or "Done.", messages.SUCCESS)
                return redirect(back)
        context = {"title": decision.label, "decision": decision, "form": form, "rows": rows, "bulk": bulk}
        context |= {"back": back, "opts": self.opts, **self.admin_site.each_context(request)}
        return TemplateResponse(request, "admin/decision.html", context)

    def _decide_each(self, request: HttpRequest, decision: Decision, rows: list[Any], values: dict[str, Any]) -> None:
        refusals: Counter[str] = Counter()
        for row in rows:
            try:
                getattr(self, decision.name)(request.user, row, **values)
            except RuleError as refusal:
                refusals[refusal.message] += 1
            except Http404:
                refusals["You do not manage their project."] += 1
        if done := len(rows) - refusals.total():
            self.message_user(request, f"{decision.label}: done for {done} of {len(rows)}.", messages.SUCCESS)
        for message, count in refusals.most_common(10):
            self.message_user(request, f"{count} refused. {message}", messages.ERROR)
