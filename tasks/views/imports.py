"""How a manager brings tasks into a round: one by form, or many from a table."""

from typing import Any
from uuid import UUID, uuid4

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from compliance.access import acting_user
from core.admin import admin_page
from core.forms import refusals_shown_on
from experts.models import LEVEL_CHOICES, Stack
from tasks.access import access_round
from tasks.forms import TaskTextForm
from tasks.importing.rows import COLUMNS
from tasks.models import Round
from tasks.services import imports, intake, snapshots


def difficulty_field(**options: Any) -> forms.Field:
    return forms.TypedChoiceField(choices=[("", "---------"), *LEVEL_CHOICES], coerce=int, empty_value=None, **options)


class ImportForm(forms.Form):
    table = forms.FileField(help_text="CSV, Excel or JSON Lines, with a row for each task.")
    archive = forms.FileField(
        label="ZIP of traces", required=False, help_text="With their traces, tasks need reviewers only."
    )
    stack = forms.ModelChoiceField(Stack.objects.all(), required=False, help_text="For rows that name none.")
    difficulty = difficulty_field(required=False, help_text="For rows that give none.")


class NewTaskForm(TaskTextForm):
    difficulty = difficulty_field(help_text="Only experts of this tier or higher can take it.")
    key = forms.CharField(widget=forms.HiddenInput, initial=lambda: uuid4().hex, max_length=64, required=False)
    field_order = ["prompt", "title", "acceptance_criteria", "stack", "difficulty"]


def _crumbs(round: Round) -> list[tuple[str, str]]:
    return [(str(round), reverse("round_board", args=[round.pk]))]


def add_task(request: HttpRequest, round_id: int) -> HttpResponse:
    user = acting_user(request)
    round = access_round(user, round_id)
    form = NewTaskForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_shown_on(form):
            upload = form.cleaned_data.pop("snapshot")
            snapshot = snapshots.redacted_snapshot(upload) if upload else None
            with transaction.atomic():
                task = intake.add_task(actor=user, round_id=round_id, **form.cleaned_data)
                if snapshot:
                    snapshots.attach_snapshot(actor=user, task_id=task.pk, snapshot=snapshot)
            messages.success(request, "The task is added, and waits for an owner.")
            return redirect("admin:tasks_task_change", task.pk)
    return admin_page(request, "admin/tasks/add_task.html", "Add a task", form=form, round=round, crumbs=_crumbs(round))


def import_tasks(request: HttpRequest, round_id: int) -> HttpResponse:
    user = acting_user(request)
    round = access_round(user, round_id)
    form = ImportForm(*(request.POST, request.FILES) if request.method == "POST" else ())
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect("task_import", imports.start_import(actor=user, round_id=round_id, **form.cleaned_data).pk)
    return admin_page(
        request,
        "admin/tasks/import_form.html",
        "Import tasks",
        form=form,
        crumbs=_crumbs(round),
        pins=round.pinned_arms.select_related("arm"),
        optional=[column.name.replace("_", " ") for column in COLUMNS if column.name not in ("prompt", "id")],
    )


def task_import(request: HttpRequest, import_id: UUID) -> HttpResponse:
    user = acting_user(request)
    if request.method == "POST":
        imports.confirm_import(actor=user, import_id=import_id)
        return redirect("task_import", import_id)
    found = imports.access_import(user, import_id)
    context = {"import": found, "report": found.report, "crumbs": _crumbs(found.round)}
    return admin_page(request, "admin/tasks/import.html", "Import tasks", **context)
