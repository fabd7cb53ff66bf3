from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from compliance.access import acting_user, require_manager, visible_projects
from compliance.models import Project, Role, User
from core.admin import admin_page
from core.forms import refusals_shown_on
from core.tables import cell_text
from experts.models import LEVEL_CHOICES, Stack
from scoring.moving_in import services

TITLE = "Import judgments"
MOST_CHOICE_CHARACTERS = 1200


class RatingFileForm(forms.Form):
    file = forms.FileField(help_text="Label Studio's JSON export, or a table in CSV, Excel or JSON Lines.")
    project = forms.ModelChoiceField(Project.objects.none(), empty_label=None)
    study_name = forms.CharField(
        label="Study", max_length=200, help_text="A new name, or that of an earlier import to add its next round."
    )
    arm_name = forms.CharField(
        label="Arm",
        max_length=200,
        initial=services.DEFAULT_ARM,
        help_text="What was rated, if the file names no model.",
    )
    stack = forms.ModelChoiceField(Stack.objects.all(), help_text="For every task.")
    difficulty = forms.TypedChoiceField(
        choices=LEVEL_CHOICES, coerce=int, initial=services.DEFAULT_DIFFICULTY, help_text="For every task."
    )

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        self.fields["project"].queryset = visible_projects(user, Role.MANAGER).order_by("name")  # type: ignore[attr-defined]


def _crumbs() -> list[tuple[str, str]]:
    return [("Rounds", reverse("admin:tasks_round_changelist"))]


def import_ratings(request: HttpRequest) -> HttpResponse:
    user = acting_user(request)
    require_manager(user)
    form = RatingFileForm(user, *(request.POST, request.FILES) if request.method == "POST" else ())
    if form.is_valid():
        with refusals_shown_on(form):
            project = form.cleaned_data.pop("project")
            return redirect(
                "rating_import", services.start_import(actor=user, project_id=project.pk, **form.cleaned_data).pk
            )
    return admin_page(request, "admin/scoring/import_form.html", TITLE, form=form, crumbs=_crumbs())


def rating_import(request: HttpRequest, import_id: UUID) -> HttpResponse:
    user = acting_user(request)
    found = services.access_import(user, import_id)
    if request.method == "POST":
        choices = {
            question["name"]: {
                part: cell_text(request.POST.get(f"{part}-{number}", question[part])[:MOST_CHOICE_CHARACTERS])
                for part in ("dimension", "scale")
            }
            for number, question in enumerate(found.report.get("questions", []))
        }
        services.submit_choices(actor=user, import_id=import_id, choices=choices, confirm="confirm" in request.POST)
        return redirect("rating_import", import_id)
    context = {"import": found, "report": found.report, "crumbs": _crumbs()}
    return admin_page(request, "admin/scoring/import.html", TITLE, **context)
