from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from compliance.access import STAFF_ROLES, access_project, acting_user, visible_projects
from compliance.models import Role
from core.admin import admin_page
from core.forms import refusals_shown_on
from qa.models import GatePolicy
from qa.policy import DISPUTE_FIELDS, LIMIT_FIELDS, PRESETS, policy_of, preset_name, set_policy


class PolicyForm(forms.ModelForm):
    class Meta:
        model = GatePolicy
        fields = LIMIT_FIELDS + DISPUTE_FIELDS


def gate_policy(request: HttpRequest, project_id: int) -> HttpResponse:
    user, is_post = acting_user(request), request.method == "POST"
    project = access_project(user, project_id, *[Role.MANAGER] if is_post else STAFF_ROLES)
    policy, preset = policy_of(project.pk), PRESETS.get(request.POST.get("preset", ""))
    in_use = preset_name(policy)
    form = PolicyForm(request.POST if is_post and not preset else None, instance=policy)
    changes: dict[str, Any] | None = preset or (form.cleaned_data if form.is_valid() else None)
    if changes:
        with refusals_shown_on(form):
            set_policy(actor=user, project_id=project.pk, **changes)
            messages.success(request, "The policy is saved. If a limit changed, run each round's gate again.")
            return redirect(request.get_full_path())
    rounds = project.rounds.select_related("study")
    came_from = request.GET.get("round", "")
    round = rounds.filter(pk=came_from).first() if came_from.isdecimal() and len(came_from) < 19 else None
    back = (f"Quality of {round}", reverse("round_quality", args=[round.pk])) if round else None
    return admin_page(
        request,
        "admin/qa/policy.html",
        f"Gate policy of {project}",
        crumbs=[back or (str(project), reverse("admin:compliance_project_change", args=[project.pk]))],
        buttons=[("Back to the round", back[1])] if back else [],
        manages=visible_projects(user, Role.MANAGER).filter(pk=project.pk).exists(),
        in_use=in_use,
        form=form,
        limits=[form[name] for name in LIMIT_FIELDS],
        disputes=[form[name] for name in DISPUTE_FIELDS],
    )
