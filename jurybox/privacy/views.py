"""A project's retention page, a purge's page, and an expert's own data."""

from datetime import timedelta
from typing import Any

from django import forms
from django.apps import apps
from django.contrib import admin, messages
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.utils import timezone
from django.utils.text import capfirst
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from compliance import holds
from compliance.access import STAFF_ROLES, access_project, acting_user, visible_projects
from compliance.models import Erasure, Project, Purge, RetentionRule, Role, Tombstone, User
from core.admin.pages import admin_page
from core.forms import reason_field, refusals_shown_on
from experts.access import own_expert
from jurybox.privacy import erasure, purging, retention
from jurybox.privacy.own_data import export_data
from jurybox.privacy.search import Place
from jurybox.privacy.secret import LONGEST
from releases.models import Archive, Release

RECENT = 20


class RuleForm(forms.Form):
    days = forms.IntegerField(
        label="Days to keep content",
        required=False,
        min_value=1,
        max_value=retention.MOST_DAYS,
        help_text="Leave it empty to keep everything. A new or shorter rule starts a day later.",
    )


class HoldForm(forms.Form):
    reason = reason_field("Matter or reason")


class SecretForm(forms.Form):
    secret = forms.CharField(
        label="The secret, exactly as it appears",
        max_length=LONGEST,
        widget=forms.Textarea({"rows": 2, "autocomplete": "off", "spellcheck": "false"}),
    )


def _manages(user: User, project_id: int) -> bool:
    return visible_projects(user, Role.MANAGER).filter(pk=project_id).exists()


def _crumbs(project: Project) -> list[tuple[str, str]]:
    return [(project.name, reverse("admin:compliance_project_change", args=[project.pk]))]


@sensitive_post_parameters("secret")
def retention_page(request: HttpRequest, project_id: int) -> HttpResponse:
    user = acting_user(request)
    project = access_project(user, project_id, *[Role.MANAGER] if request.method == "POST" else STAFF_ROLES)
    rule, asked = RetentionRule.objects.filter(project=project).first(), request.POST.get("do")
    services: dict[str, Any] = {
        "rule": (RuleForm, retention.set_rule, "The rule is saved."),
        "hold": (HoldForm, holds.place_hold, "The hold is in force."),
        "purge": (SecretForm, purging.start_search, ""),
    }
    shown = {}
    for name, (form_class, service, done) in services.items():
        form = form_class(request.POST if asked == name else None, initial={"days": rule and rule.days})
        shown[f"{name}_form"] = form
        if form.is_valid():
            with refusals_shown_on(form):
                made = service(actor=user, project_id=project.pk, **form.cleaned_data)
                if isinstance(made, Purge):
                    return redirect("purge", made.pk)
                messages.success(request, done)
                return redirect("retention", project.pk)
    removed = (
        Tombstone.objects.filter(project=project)
        .values("cause", "target_type")
        .annotate(count=Count("pk"), last=Max("at"))
    )
    legal_holds = list(project.legal_holds.select_related("placed_by", "lifted_by").order_by("-pk"))
    return admin_page(
        request,
        "jurybox/privacy/retention.html",
        "Retention and removal",
        crumbs=_crumbs(project),
        project=project,
        manages=_manages(user, project.pk),
        rule=rule,
        is_waiting=rule and rule.starts_at > timezone.now(),
        due=_due(project, rule),
        holds=legal_holds,
        is_held=any(hold.lifted_at is None for hold in legal_holds),
        purges=project.purges.select_related("asked_by").order_by("-pk")[:RECENT],
        removed=[row | {"kind": _plural(row["target_type"])} for row in removed.order_by("cause", "target_type")],
        **shown,
    )


def _plural(label: str) -> str:
    return str(capfirst(apps.get_model(label)._meta.verbose_name_plural))


def _due(project: Project, rule: RetentionRule | None) -> dict[str, int]:
    """What a rule that has not started yet will take first."""
    if not (rule and rule.days and rule.starts_at > timezone.now()):
        return {}
    rounds, _, traces, *_ = retention.past_their_time(project.pk, rule.starts_at - timedelta(days=rule.days))
    round_ids = list(rounds.values_list("pk", flat=True))
    emptied = holds.tombstones(rounds.model, *round_ids).filter(cause=retention.RETENTION).count()
    return {"rounds": len(round_ids) - emptied, "traces": traces.count()}


@require_POST
def lift_hold(request: HttpRequest, hold_id: int) -> HttpResponse:
    hold = holds.lift_hold(actor=acting_user(request), hold_id=hold_id)
    messages.success(request, "The hold is lifted.")
    return redirect("retention", hold.project_id)


def _shown(place: Place) -> dict[str, Any]:
    model = Release if place.label == Archive._meta.label else apps.get_model(place.label)  # they share their ids
    route = f"admin:{model._meta.app_label}_{model._meta.model_name}_change"
    has_page = admin.site.is_registered(model)
    links = [(f"#{pk}" if pk.isdecimal() else pk[:8], has_page and reverse(route, args=[pk])) for pk in place.ids]
    part = place.field and apps.get_model(place.label)._meta.get_field(place.field).verbose_name
    fate = "Replaced by a marker"
    if place.is_file:
        fate = "Withdrawn, and the file removed" if model is Release else "The file is removed"
    return {"place": place, "kind": _plural(model._meta.label), "part": part or "steps", "links": links, "fate": fate}


def purge_page(request: HttpRequest, purge_id: int) -> HttpResponse:
    user = acting_user(request)
    if request.method == "POST":
        if "confirm" in request.POST:
            purging.confirm_purge(actor=user, purge_id=purge_id, removes_unreadable_files="unreadable" in request.POST)
        else:
            purging.cancel_purge(actor=user, purge_id=purge_id)
        return redirect("purge", purge_id)
    purge = purging.access_purge(user, purge_id, *STAFF_ROLES)
    is_running = purge.status in (Purge.Status.SEARCHING, Purge.Status.PURGING)
    if "HX-Request" in request.headers:
        return HttpResponse(status=204) if is_running else HttpResponse(headers={"HX-Refresh": "true"})
    places = [_shown(Place(**place)) for place in purge.places]
    return admin_page(
        request,
        "jurybox/privacy/purge.html",
        str(purge),
        crumbs=[*_crumbs(purge.project), ("Retention and removal", reverse("retention", args=[purge.project_id]))],
        purge=purge,
        is_running=is_running,
        places=places,
        has_unreadable=any(row["place"].is_unreadable for row in places),
        manages=_manages(user, purge.project_id),
        is_held=holds.holds_in_force().filter(project=purge.project_id).exists(),
    )


def own_data(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    expert = own_expert(user)
    if request.method == "POST":
        (erasure.ask_for_erasure if "ask" in request.POST else erasure.take_back_request)(actor=user)
        return redirect("own_data")
    asked = Erasure.objects.filter(user=user).first()
    return render(request, "jurybox/privacy/own_data.html", {"expert": expert, "asked": asked})


@require_safe
def download_data(request: HttpRequest, expert_id: int | None = None) -> HttpResponse:
    return JsonResponse(
        export_data(actor=acting_user(request), expert_id=expert_id),
        json_dumps_params={"indent": 1, "ensure_ascii": False},
        headers={"Content-Disposition": 'attachment; filename="jurybox-data.json"'},
    )


urlpatterns = [
    path("admin/projects/<int:project_id>/retention/", retention_page, name="retention"),
    path("admin/legal-holds/<int:hold_id>/lift/", lift_hold, name="lift_hold"),
    path("admin/purges/<int:purge_id>/", purge_page, name="purge"),
    path("admin/expert-data/<int:expert_id>/", download_data, name="download_expert_data"),
    path("expert/data/", own_data, name="own_data"),
    path("expert/data/download/", download_data, name="download_own_data"),
]
