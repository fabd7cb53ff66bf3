"""Unfinished answers. A save names the revision that it builds on, so it cannot overwrite one that it never saw."""

import json
import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.validation import refuse_field
from scoring.answers import Answers
from scoring.form import Form
from scoring.judgments import is_open, require_active_seconds
from scoring.models import Draft
from tasks.access import access_seat
from tasks.models import Assignment
from tasks.services.assignments import renew_lease

MAX_DRAFT_CHARACTERS = 4_000_000
MAX_DEPTH = 8
ON_STEPS = ("citations", "labels", "turns")


@dataclass(frozen=True)
class DraftState:
    revision: int
    active_seconds: int
    saved_at: datetime | None
    status: str  # the assignment's
    lease_expires_at: datetime | None  # null unless the seat is held


def draft_of(assignment: Assignment) -> Draft:
    """An assignment that has none yet gets an unsaved one, at revision 0."""
    return Draft.objects.filter(assignment=assignment).first() or Draft(assignment=assignment)


def state_of(draft: Draft, assignment: Assignment) -> DraftState:
    lease_end = assignment.lease_expires_at if assignment.status == Assignment.Status.HELD else None
    saved_at = draft.saved_at if draft.answers else None
    return DraftState(draft.revision, draft.active_seconds, saved_at, assignment.status, lease_end)


@transaction.atomic
def save_draft(
    *,
    actor: User,
    assignment_id: UUID,
    revision: int,
    answers: Answers | None = None,
    active_seconds: int | None = None,
) -> DraftState:
    """Keep answers as they are, however incomplete, and renew the lease. Without `answers`, only the time is kept."""
    assignment = access_seat(actor, assignment_id, lock=True)
    require_active_seconds(active_seconds)
    if not is_open(assignment):
        raise RuleError("This judgment has been submitted, so its draft no longer changes.", code="conflict")
    draft = draft_of(assignment)
    if revision != draft.revision:
        message = f"The draft is at revision {draft.revision}. Read it, merge your changes and save again."
        raise RuleError(message, code="conflict")
    if answers is not None and (answers := _storable_answers(answers)) != draft.answers:
        if not draft.answers:
            audit.record("draft.started", actor=actor, target=assignment, project_id=assignment.task.project_id)
        draft.answers, draft.revision, draft.saved_at = answers, draft.revision + 1, timezone.now()
    # A total, not an increment, so that a retry cannot count twice.
    draft.active_seconds = max(draft.active_seconds, active_seconds or 0)
    draft.save(force_insert=draft._state.adding)
    renew_lease(assignment, actor=actor)
    return state_of(draft, assignment)


def _storable_answers(answers: object) -> Answers:
    if not isinstance(answers, dict):
        raise refuse_field("answers", "The answers must be a JSON object.")
    stored = _storable(answers, MAX_DEPTH)
    if len(json.dumps(stored, ensure_ascii=False)) > MAX_DRAFT_CHARACTERS:
        raise refuse_field("answers", f"A draft holds at most {MAX_DRAFT_CHARACTERS:,} characters.")
    return stored


def _storable(value: Any, depth: int) -> Any:
    """Only what a database refuses is replaced. Redaction waits for the submit, so text stays as it was typed."""
    if isinstance(value, str):
        return value.replace("\0", "\ufffd").encode(errors="replace").decode()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if not isinstance(value, dict | list):
        return value
    if depth == 0:
        raise refuse_field("answers", f"Answers are nested at most {MAX_DEPTH} deep.")
    if isinstance(value, list):
        return [_storable(item, depth - 1) for item in value]
    return {_storable(key, 0): _storable(item, depth - 1) for key, item in value.items()}


def replaced_sides(form: Form, answers: Answers) -> list[str]:
    """The sides whose trace the owner replaced after these answers were written."""
    runs = answers.get("runs")
    given = {side: run for side, run in runs.items() if isinstance(run, dict)} if isinstance(runs, dict) else {}
    return [side for side in form.sides if given.get(side, {}).get("trace") not in (None, form.trace_stamp(side))]


def for_current_traces(form: Form, answers: Answers) -> Answers:
    """The answers without what points at the steps or turns of a replaced trace. All text stays."""

    def without_steps(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: without_steps(item) for key, item in value.items() if key not in ON_STEPS or _is_score(item)}

    fresh = {
        side: without_steps(answers["runs"][side]) | {"trace": form.trace_stamp(side)}
        for side in replaced_sides(form, answers)
    }
    return answers | {"runs": answers["runs"] | fresh} if fresh else answers


def _is_score(value: object) -> bool:
    """A dimension may itself be keyed "citations"."""
    return isinstance(value, dict) and bool(value.keys() & {"value", "reason"})
