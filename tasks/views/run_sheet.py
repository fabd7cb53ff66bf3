"""The owner's run sheet. Each of its forms answers with the whole sheet, of which its script swaps the parts."""

from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from compliance.access import acting_user
from core.errors import RuleError
from core.forms import reason_field, refusals_shown_on
from tasks.access import access_assignment, access_run
from tasks.models import Assignment, Run, SeatRole
from tasks.run_sheet import RunEntry, run_entries
from tasks.services import arms, run_uploads, runs
from traces import formats
from traces.summary import summarise
from traces.viewer import TraceView, serve

OUTCOMES = [
    (Run.Outcome.COMPLETED, "Completed: the agent finished, well or badly"),
    (Run.Outcome.ABANDONED, "Abandoned: I stopped it, since it was getting nowhere"),
    (Run.Outcome.AGENT_FAILED, "Agent failed: it crashed, looped or refused"),
    (Run.Outcome.INFRASTRUCTURE_FAILED, "Infrastructure failed: the network, the key or my machine"),
]


class EndingForm(forms.Form):
    outcome = forms.ChoiceField(label="How it ended", choices=OUTCOMES, widget=forms.RadioSelect)
    diff = forms.FileField(label="Final diff", required=False, allow_empty_file=True)
    test_output = forms.FileField(required=False, allow_empty_file=True)
    note = reason_field("Note", required=False, help_text="Needed if there is no trace, or if infrastructure failed.")


class MarkForm(forms.Form):
    text = forms.CharField(
        label="Remove more",
        widget=forms.Textarea({"rows": 2, "data-takes-selection": True, "spellcheck": "false"}),
        help_text="Select text in the trace, or type it. It is removed from all your runs of this task, for good.",
    )


def _sheet(request: HttpRequest, assignment: Assignment, at: int = 0, **changes: Any) -> HttpResponse:
    """`changes` go to the card of the run at position `at`, or without one to every card."""
    entries = run_entries(assignment)
    cards = [_card(entry) | (changes if at in (0, entry.run.position) else {}) for entry in entries]
    context = {
        "assignment": assignment,
        "task": assignment.task,
        "cards": cards,
        "is_open": assignment.status in Assignment.UNSUBMITTED,
        "not_ready": runs.not_ready(assignment, [entry.run for entry in entries]),
        "formats": sorted(formats.FORMATS, key=lambda entry: entry.title.casefold()),
        "limit": settings.MAX_TRACE_BYTES,
        "limit_megabytes": settings.MAX_TRACE_BYTES // settings.MEGABYTE,
    }
    return render(request, "tasks/run_sheet/page.html", context)


def _refused_sheet(request: HttpRequest, assignment_id: UUID, position: int, **changes: Any) -> HttpResponse:
    assignment = access_assignment(acting_user(request), assignment_id)
    runs.require_unjudged(assignment)  # a judged sheet has no form to show a refusal in
    return _sheet(request, assignment, position, **changes)


def _card(entry: RunEntry) -> dict[str, Any]:
    run = entry.run
    form = EndingForm(initial={"outcome": run.outcome, "note": run.note}, auto_id=f"run_{run.position}_%s")
    return {"entry": entry, "run": run, "form": form}


def _back(assignment_id: UUID, position: int) -> HttpResponse:
    return redirect(f"{reverse('assignment', args=[assignment_id])}#run-{position}")


@require_safe
def assignment(request: HttpRequest, assignment_id: UUID) -> HttpResponse:
    held = access_assignment(acting_user(request), assignment_id)
    return _sheet(request, held) if held.role == SeatRole.OWNER else redirect("workbench", assignment_id)


@require_POST
def reveal_arms(request: HttpRequest, assignment_id: UUID) -> HttpResponse:
    user = acting_user(request)
    revealed = arms.reveal_arms(actor=user, assignment_id=assignment_id)
    return _sheet(request, access_assignment(user, assignment_id), revealed=revealed)


@require_POST
def upload_trace(request: HttpRequest, assignment_id: UUID, position: int) -> HttpResponse:
    user = acting_user(request)
    access_run(user, assignment_id, position)
    try:
        if "trace" not in request.FILES:
            raise RuleError("Choose the file that your tool wrote.")
        file: Any = request.FILES["trace"]
        run_uploads.report_run(actor=user, assignment_id=assignment_id, position=position, trace=file)
    except RuleError as refusal:
        return _refused_sheet(request, assignment_id, position, refusal=refusal.message)
    return _back(assignment_id, position)


@require_POST
def choose_trace(request: HttpRequest, assignment_id: UUID, position: int) -> HttpResponse:
    given = request.POST.get("number", "")
    number = int(given) if given.isdecimal() and len(given) < 7 else 0
    run_uploads.choose_trace(actor=acting_user(request), assignment_id=assignment_id, position=position, number=number)
    return _back(assignment_id, position)


@require_POST
def end_run(request: HttpRequest, assignment_id: UUID, position: int) -> HttpResponse:
    user = acting_user(request)
    access_run(user, assignment_id, position)
    form = EndingForm(request.POST, request.FILES, auto_id=f"run_{position}_%s")
    if form.is_valid():
        with refusals_shown_on(form):
            run_uploads.report_run(actor=user, assignment_id=assignment_id, position=position, **form.cleaned_data)
            return _back(assignment_id, position)
    return _refused_sheet(request, assignment_id, position, form=form)


@require_POST
def retry_run(request: HttpRequest, assignment_id: UUID, position: int) -> HttpResponse:
    runs.retry_run(actor=acting_user(request), assignment_id=assignment_id, position=position)
    return _back(assignment_id, position)


def _view_of(request: HttpRequest, assignment_id: UUID, position: int) -> tuple[Run, TraceView]:
    user = acting_user(request)
    run = access_run(user, assignment_id, position)
    url = reverse("run_preview_part", args=[assignment_id, position])
    return run, TraceView(run.trace, reader=user, url=url, blind=False, run=run)


def preview(request: HttpRequest, assignment_id: UUID, position: int) -> HttpResponse:
    run, view = _view_of(request, assignment_id, position)
    form = MarkForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            count = run_uploads.remove_text(actor=view.reader, assignment_id=assignment_id, **form.cleaned_data)
            messages.success(request, f"Removed it from {count:,} place{pluralize(count)}.")
            return redirect("run_preview", assignment_id, position)
    context = {
        "run": run,
        "view": view,
        "summary": run.trace and summarise(run.trace),
        "form": form if form.is_bound or (run.assignment and run.assignment.status in Assignment.UNSUBMITTED) else None,
    }
    return render(request, "tasks/run_sheet/preview.html", context)


@require_safe
def preview_part(request: HttpRequest, assignment_id: UUID, position: int) -> HttpResponse:
    return serve(request, _view_of(request, assignment_id, position)[1])
