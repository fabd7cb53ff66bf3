"""The workbench's page, and the addresses that its script talks to."""

import json
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db.models import Min
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from compliance.access import acting_user
from core.errors import RuleError
from core.middleware import error_body
from scoring import answers, questions
from scoring.desk import Desk, Side, open_desk
from scoring.display import render_judgment
from scoring.drafts import replaced_sides, save_draft
from scoring.judgments import submit_judgment
from scoring.models import StepLabel
from scoring.posted import posted_draft, posted_judgment
from traces.viewer import serve

LABEL_KEYS = "1234567890o"


@require_safe
@ensure_csrf_cookie
def workbench(request: HttpRequest, assignment_id: UUID) -> HttpResponse:
    desk = open_desk(acting_user(request), assignment_id)
    if desk.is_open and desk.not_ready:
        messages.info(request, desk.not_ready)
        return redirect("assignment", assignment_id)
    form, letters = desk.form, list(desk.form.sides)
    context = {
        "desk": desk,
        "form": form,
        "is_comparison": len(letters) > 1,
        "runs": [_run(desk, side) for side in desk.sides],
        "blocks": questions.dimension_questions(form.dimensions, letters),
        "overall": questions.overall_questions(letters),
        "failures": list(zip(LABEL_KEYS, StepLabel.Failure, strict=True)),
        "replaced": replaced_sides(form, desk.draft.answers) if desk.is_open else [],
        "submitted": desk.judgment and not desk.rework and render_judgment(desk.judgment, form.sides, jumps=True),
        "setup": _setup(desk),
    }
    return render(request, "scoring/workbench/page.html", context)


def _run(desk: Desk, side: Side) -> dict[str, Any]:
    view = desk.trace_view(side.letter)
    first_steps = dict(view.index().order_by().values_list("turn").annotate(Min("number"))) if side.scored_turns else {}
    return {
        "side": side,
        "path": f"runs.{side.letter}",
        "view": view,
        "turns": [(turn, first_steps.get(turn, 1)) for turn in side.scored_turns],
        "mined": desk.mined.get(side.letter),
        "result": questions.result_question(side.letter, list(desk.form.sides)),
    }


@require_safe
def trace(request: HttpRequest, assignment_id: UUID, side: str) -> HttpResponse:
    return serve(request, open_desk(acting_user(request), assignment_id).trace_view(side))


def _setup(desk: Desk) -> dict[str, Any]:
    assignment_id = desk.assignment.pk
    return {
        "id": assignment_id,
        "stamps": {side.letter: side.trace for side in desk.sides},
        "draft": desk.draft_payload(),
        "draftPath": reverse("workbench_draft", args=[assignment_id]),
        "submitPath": reverse("workbench_submit", args=[assignment_id]),
        "csrfCookie": settings.CSRF_COOKIE_NAME,
        "needsExtremeReason": desk.form.needs_extreme_reason,
        "maxCriteria": answers.MAX_CRITERIA,
    }


def _body(request: HttpRequest) -> object:
    try:
        return json.loads(request.body)
    except (ValueError, RecursionError):
        return None


def _refused(refusal: RuleError) -> JsonResponse:
    return JsonResponse(error_body(refusal), status=409 if refusal.code == "conflict" else 400)


@require_http_methods(["GET", "PUT"])
def draft(request: HttpRequest, assignment_id: UUID) -> JsonResponse:
    user = acting_user(request)
    if request.method == "GET":
        return JsonResponse(open_desk(user, assignment_id).draft_payload())
    try:
        state = save_draft(actor=user, assignment_id=assignment_id, **posted_draft(user, assignment_id, _body(request)))
    except RuleError as refusal:
        return _refused(refusal)
    return JsonResponse(vars(state))


@require_POST
def submit(request: HttpRequest, assignment_id: UUID) -> JsonResponse:
    user = acting_user(request)
    try:
        values = posted_judgment(user, assignment_id, _body(request))
        judgment = submit_judgment(actor=user, assignment_id=assignment_id, **values)
    except RuleError as refusal:
        return _refused(refusal)
    if judgment.counts:
        messages.success(request, "Your judgment is submitted.")
    else:
        messages.warning(request, "Your judgment is stored, but does not count: the seat was no longer yours.")
    return JsonResponse({"counts": judgment.counts})
