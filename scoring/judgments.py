"""Submitting a judgment, and sending one back."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.events import publish
from core.prepared import now, prepared_update
from core.validation import refuse_field, require_reason
from scoring.access import access_judgment, open_reworks
from scoring.answers import Answers, clean_answers
from scoring.form import WITH_RUBRIC, Form, form_of
from scoring.models import Draft, Judgment, Rework
from scoring.rows import answers_of, store_answers
from tasks.access import access_seat
from tasks.models import Assignment, Round
from tasks.services.assignments import hand_in
from tasks.services.intake import storable
from tasks.services.runs import not_ready

MAX_ACTIVE_SECONDS = 30 * 24 * 3600


def latest_judgment(assignment: Assignment) -> Judgment | None:
    return None if assignment.status in Assignment.UNSUBMITTED else assignment.judgments.order_by("revision").last()


def rework_of(judgment: Judgment | None) -> Rework | None:
    return open_reworks().filter(judgment=judgment).first() if judgment else None


def is_open(assignment: Assignment) -> bool:
    """Whether its expert can submit: for the first time, or to answer a rework."""
    return assignment.status in Assignment.UNSUBMITTED or rework_of(latest_judgment(assignment)) is not None


@prepared_update
def empty_draft(assignment_id: UUID, saved_by: datetime | None = None) -> tuple[QuerySet[Draft], dict[str, Any]]:
    """The row stays and its revision rises, so that a tab left open from before cannot save over a later draft."""
    drafts = Draft.objects.filter(assignment=assignment_id)
    emptied = {"answers": {}, "active_seconds": 0, "revision": F("revision") + 1, "saved_at": now()}
    return drafts if saved_by is None else drafts.filter(saved_at__lte=saved_by), emptied


def require_active_seconds(seconds: object) -> None:
    if seconds is not None and not (type(seconds) is int and 0 <= seconds <= MAX_ACTIVE_SECONDS):
        raise refuse_field("active_seconds", f"Give a whole number of seconds, up to {MAX_ACTIVE_SECONDS:,}.")


def _repeats(judgment: Judgment, form: Form, answers: Answers) -> bool:
    try:
        return clean_answers(form, answers) == answers_of(judgment, form)
    except RuleError:
        return False


@transaction.atomic
def submit_judgment(
    *, actor: User, assignment_id: UUID, answers: Answers, active_seconds: int | None = None
) -> Judgment:
    """Store the expert's answers. The result's `counts` is False if they came too late to fill the seat.

    Without `active_seconds`, the time that the draft recorded is taken.
    """
    assignment = access_seat(actor, assignment_id, WITH_RUBRIC, "draft", lock=True)
    require_active_seconds(active_seconds)
    form, earlier = form_of(assignment), latest_judgment(assignment)
    if earlier and not rework_of(earlier):
        if _repeats(earlier, form, answers):
            return earlier
        raise RuleError("You have already submitted this judgment, with other answers. Those stand.", code="conflict")
    if problem := not_ready(assignment, list(form.sides.values())):
        raise RuleError(problem, code="not_ready")
    cleaned = clean_answers(form, answers)
    if not earlier:
        hand_in(assignment)
    if active_seconds is None and hasattr(assignment, "draft"):
        active_seconds = assignment.draft.active_seconds or None
    revision = earlier.revision + 1 if earlier else 1
    judgment = store_answers(form, cleaned, revision=revision, supersedes=earlier, active_seconds=active_seconds)
    details = {"assignment": assignment.pk, "revision": revision, "counted": judgment.counts}
    audit.record("judgment.submitted", actor=actor, target=judgment, project_id=assignment.task.project_id, **details)
    publish("judgment.submitted", judgment_id=judgment.pk)
    return judgment


@transaction.atomic
def request_rework(*, actor: User, judgment_id: int, comment: str) -> Rework:
    """Reopen the workbench for the judgment's expert. The judgment counts until their revision supersedes it."""
    judgment = access_judgment(actor, judgment_id)
    assignment = Assignment.objects.select_for_update(no_key=True).get(pk=judgment.assignment_id)
    if judgment.expert.user_id == actor.pk:
        raise RuleError("This is your own judgment. Another manager must check it.")
    if judgment.task.round.status == Round.Status.RELEASED:
        raise RuleError("This round is released. Reopen it before you ask for rework.")
    if assignment.route == Assignment.Route.IMPORTED:
        raise RuleError("This judgment was imported, and its rater has no account here. Exclude it instead.")
    if assignment.status != Assignment.Status.COUNTED or latest_judgment(assignment) != judgment:
        raise RuleError("Only the latest revision of a counted judgment can be sent back.")
    if rework_of(judgment):
        raise RuleError("This judgment has already been sent back.", code="conflict")
    if not comment.strip():
        raise refuse_field("comment", "Say what the expert should look at again.")
    rework = Rework.objects.create(judgment=judgment, comment=storable(require_reason(comment)), requested_by=actor)
    Draft.objects.get_or_create(assignment=assignment)
    empty_draft(assignment.pk)
    audit.record("judgment.rework_requested", actor=actor, target=judgment, project_id=judgment.task.project_id)
    publish("judgment.rework_requested", judgment_id=judgment.pk)
    return rework
