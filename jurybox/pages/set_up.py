"""The guided set-up's page."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from analytics.forms import PlanForm
from compliance.access import acting_user, require_manager, visible_clients, visible_projects
from compliance.models import Role, Sensitivity
from core.admin import admin_page
from core.errors import RuleError
from core.forms import DateTimeInput
from jurybox.set_up import set_up_study
from tasks.admin.studies import ExpertsField, default_deadline, poolable_experts
from tasks.models import Arm, Study

ARM_FIELDS = ["name", "model", "harness", "instructions", "endpoint", "model_alias", "allows_training"]
ARM_TITLES = ["First arm", "Second arm", "Third arm"]
STUDY_FIELDS = ["name", "question", "mode", "reviewers", "review_percent"]


class ProjectForm(forms.Form):
    client = forms.CharField(max_length=200, widget=forms.TextInput({"list": "clients"}), help_text="Who it is for.")
    project = forms.CharField(
        max_length=200,
        widget=forms.TextInput({"list": "projects"}),
        help_text="Nothing crosses from one project to another. Name one that you have to add this study to it.",
    )
    sensitivity = forms.TypedChoiceField(
        choices=Sensitivity.choices,
        coerce=int,
        help_text="Of a new project. Above internal, everyone needs two-factor sign-in.",
    )
    client_email = forms.EmailField(
        label="Client's e-mail", required=False, help_text="They are invited to the portal, where releases appear."
    )


class StudyForm(forms.ModelForm):
    class Meta:
        model = Study
        fields = STUDY_FIELDS
        labels = {"name": "Study name"}
        widgets = {"question": forms.Textarea({"rows": 2})}

    mode = forms.ChoiceField(choices=Study.Mode.choices, widget=forms.RadioSelect, initial=Study.Mode.GSB)


class ArmForm(forms.ModelForm):
    key = forms.CharField(required=False, widget=forms.PasswordInput({"autocomplete": "new-password"}, True))

    class Meta:
        model = Arm
        fields = ARM_FIELDS
        widgets = {"instructions": forms.Textarea({"rows": 2})}


class RoundForm(forms.Form):
    experts = ExpertsField(poolable_experts(), label="Pool", required=False)
    target_tasks = forms.IntegerField(label="Tasks wanted", min_value=1, max_value=10**6, initial=30)
    deadline = forms.DateTimeField(widget=DateTimeInput, initial=default_deadline)


def set_up(request: HttpRequest) -> HttpResponse:
    user, data = acting_user(request), request.POST or None
    require_manager(user)
    project, study, round = ProjectForm(data), StudyForm(data, prefix="study"), RoundForm(data)
    # The page hides the arms that the mode does not take, so the browser must not insist on them.
    mode = request.POST.get("study-mode", "")
    compared = Study.ARM_COUNT.get(mode, 0)
    has_anchor = mode == Study.Mode.SINGLE and bool(request.POST.get("anchor-name", "").strip())

    def arm_form(prefix: str, is_used: bool) -> ArmForm:
        return ArmForm(data if is_used else None, prefix=prefix, use_required_attribute=False)

    candidates = [arm_form(f"arm{place + 1}", place < compared) for place in range(len(ARM_TITLES))]
    anchor, refusal = arm_form("anchor", has_anchor), ""
    used: list[Any] = [project, study, round, *candidates[:compared], *[anchor] * has_anchor]
    if all([form.is_valid() for form in used]):  # noqa: C419 (every form shows its errors)
        try:
            draft = set_up_study(
                actor=user,
                study=study.cleaned_data,
                candidates=[form.cleaned_data for form in candidates[:compared]],
                anchor=anchor.cleaned_data if has_anchor else None,
                **project.cleaned_data,
                **round.cleaned_data,
            )
        except RuleError as error:
            refusal = error.message
        else:
            messages.success(request, "The study is set up. Check the board, then open the round.")
            return redirect("round_board", draft.pk)
    elif data:
        refusal = "Some answers below are missing or not valid."
    return admin_page(
        request,
        "jurybox/set_up.html",
        "Set up a study",
        refusal=refusal,
        project=project,
        study=study,
        round=round,
        plan=PlanForm(data),
        arms=[*zip(ARM_TITLES, candidates, strict=True), ("Anchor (optional)", anchor)],
        clients=visible_clients(user, Role.MANAGER),
        projects=visible_projects(user, Role.MANAGER),
    )
