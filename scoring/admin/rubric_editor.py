"""The page on which a manager writes a rubric, beside a preview of it in the workbench."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from compliance.access import acting_user, require_manager, visible_projects
from compliance.models import Project, Role
from core.admin import admin_page
from core.errors import RuleError
from core.forms import show_refusal
from scoring import default_rubric, questions
from scoring.access import access_rubric
from scoring.models import Dimension
from scoring.rubric_editing import MAX_DIMENSIONS, MAX_LEVELS, Described, create_rubric, described, edit_rubric
from scoring.rubrics import latest_version

Row = dict[str, Any]  # a dimension as it is typed: its levels are one text

COLUMNS = ("key", "name", "question", "levels", "judged_by")
OWNER = "owner"


class NewForm(forms.Form):
    project = forms.ModelChoiceField(Project.objects.none(), empty_label=None)
    name = forms.CharField(label="Rubric name", max_length=200)


class EditForm(forms.Form):
    name = forms.CharField(label="Rubric name", max_length=200)
    based_on = forms.IntegerField(widget=forms.HiddenInput)


def _typed(dimension: Described) -> Row:
    levels = "\n".join(f"{level['label']}: {level['description']}" for level in dimension["levels"])
    return dimension | {"levels": levels, "judged_by": OWNER if dimension["owner_only"] else "everyone"}


def _posted(data: QueryDict) -> list[Row]:
    columns = [data.getlist(f"dimension_{column}") for column in COLUMNS]
    return [dict(zip(COLUMNS, values, strict=True)) for values in zip(*columns, strict=False)]


def _read(row: Row) -> Described:
    lines = [[*re.split("[:：]", line, maxsplit=1), ""] for line in row["levels"].splitlines() if line.strip()]
    levels = [{"label": parts[0], "description": parts[1]} for parts in lines]
    return row | {"levels": levels, "owner_only": row["judged_by"] == OWNER}


def _preview_blocks(rows: list[Row]) -> list[dict[str, Any]]:
    """However unfinished the rows are."""
    dimensions = [
        Dimension(
            key=f"preview{index}",
            name=row["name"].strip() or "Unnamed dimension",
            question=row["question"],
            levels=row["levels"][:MAX_LEVELS],
            owner_only=row["owner_only"],
        )
        for index, row in enumerate(map(_read, rows[:MAX_DIMENSIONS]))
    ]
    return questions.dimension_questions(dimensions, ["A"])


@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    require_manager(acting_user(request))
    return render(request, "admin/scoring/rubric_preview.html", {"blocks": _preview_blocks(_posted(request.POST))})


def _show(refusal: RuleError, form: forms.Form, rows: list[Row]) -> None:
    show_refusal(form, refusal)
    for index, row in enumerate(rows):
        row["problems"] = {column: refusal.fields.get(f"dimensions.{index}.{column}") for column in COLUMNS}


def _page(request: HttpRequest, title: str, form: forms.Form, rows: list[Row], **context: Any) -> HttpResponse:
    crumbs = [("Rubrics", reverse("admin:scoring_rubric_changelist")), *context.pop("crumbs", [])]
    context |= {"form": form, "rows": rows, "blocks": _preview_blocks(rows), "crumbs": crumbs, "back": crumbs[-1][1]}
    return admin_page(request, "admin/scoring/rubric_editor.html", title, **context)


def new_rubric(request: HttpRequest) -> HttpResponse:
    """It starts as a copy of the standard rubric, or of the one that `copy` names."""
    user, copy = acting_user(request), request.GET.get("copy", "")[:18]
    require_manager(user)
    source = access_rubric(user, int(copy)) if copy.isdecimal() else None
    form = NewForm(request.POST or None, initial={"project": source and source.project_id})
    form.fields["project"].queryset = visible_projects(user, Role.MANAGER).order_by("name")  # type: ignore[attr-defined]
    start = described(latest_version(source)) if source else default_rubric.DIMENSIONS
    rows = _posted(request.POST) if form.is_bound else [_typed(dimension) for dimension in start]
    if form.is_valid():
        project, name = form.cleaned_data["project"], form.cleaned_data["name"]
        try:
            rubric = create_rubric(actor=user, project_id=project.pk, name=name, dimensions=list(map(_read, rows)))
        except RuleError as refusal:
            _show(refusal, form, rows)
        else:
            messages.success(request, "The rubric is added. To use it, open a study and choose Rubric.")
            return redirect("admin:scoring_rubric_change", rubric.pk)
    return _page(request, "Add a rubric", form, rows)


def edit(request: HttpRequest, rubric_id: int) -> HttpResponse:
    user = acting_user(request)
    rubric = access_rubric(user, rubric_id)
    latest, page = latest_version(rubric), reverse("admin:scoring_rubric_change", args=[rubric.pk])
    form = EditForm(request.POST or None, initial={"name": rubric.name, "based_on": latest.number})
    rows = _posted(request.POST) if form.is_bound else [_typed(dimension) for dimension in described(latest)]
    if form.is_valid():
        try:
            saved = edit_rubric(actor=user, rubric_id=rubric.pk, dimensions=list(map(_read, rows)), **form.cleaned_data)
        except RuleError as refusal:
            _show(refusal, form, rows)
            if refusal.code == "conflict":
                form.add_error(None, "Read it in another tab. If you save again, yours follows it as the latest.")
                form.data = {"name": form.cleaned_data["name"], "based_on": latest.number}
        else:
            news = f"Saved as version {saved.number}. Rounds that have opened keep theirs."
            messages.success(request, f"Saved. It is still version {saved.number}." if saved == latest else news)
            return redirect(page)
    return _page(request, "Edit the rubric", form, rows, latest=latest, crumbs=[(rubric.name, page)])
