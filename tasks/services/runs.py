"""An owner's runs."""

from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.events import publish
from core.validation import refuse_field, require_reason, save_valid
from tasks.access import access_assignment
from tasks.models import Assignment, Run, SeatRole
from tasks.services.assignments import renew_lease
from tasks.services.intake import names_other_model, storable
from traces.models import Trace

MAX_ATTEMPTS = 5


def require_unjudged(assignment: Assignment) -> None:
    if assignment.status not in Assignment.UNSUBMITTED:
        raise RuleError("This run has been judged, so it can no longer be changed.")


def lock_run(actor: User, assignment_id: UUID, position: int) -> Run:
    """The owner's current attempt at that place in the order, for as long as it may be changed."""
    assignment = access_assignment(actor, assignment_id, lock=True)
    run = get_object_or_404(assignment.runs.select_related("arm"), position=position, is_retried=False)
    require_unjudged(assignment)
    renew_lease(assignment, actor=actor)
    return run


def record(action: str, actor: User | None, run: Run, **details: object) -> None:
    audit.record(action, actor=actor, target=run, project_id=run.arm.project_id, **details)


def use_trace(run: Run, trace: Trace, actor: User | None) -> None:
    replaced = run.trace_id
    run.trace, run.model_mismatch = trace, names_other_model(run.arm, trace)
    run.save(update_fields=["trace", "model_mismatch"])
    record("run.trace_attached", actor, run, trace=trace.pk, replaced=replaced, model_mismatch=run.model_mismatch)
    if run.outcome:
        publish("run.trace_attached", run_id=run.pk)


@transaction.atomic
def end_run(
    *,
    actor: User,
    assignment_id: UUID,
    position: int,
    outcome: str,
    note: str = "",
    diff: str | None = None,
    test_output: str | None = None,
) -> Run:
    """Record how a run ended. It can be corrected until it is judged; None keeps the stored diff or test output."""
    run = lock_run(actor, assignment_id, position)
    if outcome not in Run.Outcome.values:
        raise refuse_field("outcome", "Say how the run ended.")
    if outcome == Run.Outcome.INFRASTRUCTURE_FAILED and run.outcome not in ("", outcome):
        raise refuse_field("outcome", "A run that has ended cannot become an infrastructure failure afterwards.")
    has_trace = run.trace_id or run.is_being_read
    if not note.strip() and not (has_trace and outcome != Run.Outcome.INFRASTRUCTURE_FAILED):
        raise refuse_field("note", "Say what failed." if has_trace else "Upload the trace, or say why there is none.")
    changes = {
        "outcome": outcome,
        "note": note and storable(require_reason(note)),
        "ended_at": run.ended_at or timezone.now(),
    }
    for name, text in {"diff": diff, "test_output": test_output}.items():
        if text is not None:
            require_attachment_size(name, len(text))
            changes[name] = storable(text)
    save_valid(run, changes, **changes)
    record("run.ended", actor, run, outcome=outcome)
    publish("run.ended", run_id=run.pk)
    return run


def require_attachment_size(name: str, size: int) -> None:
    if size > settings.MAX_ATTACHMENT_BYTES:
        limit = settings.MAX_ATTACHMENT_BYTES // settings.MEGABYTE
        raise refuse_field(
            name, f"The {name.replace('_', ' ')} is over the limit of {limit} MB. Leave out generated files."
        )


@transaction.atomic
def retry_run(*, actor: User, assignment_id: UUID, position: int) -> Run:
    """Start another attempt. The failed one is kept, and reports count it."""
    run = lock_run(actor, assignment_id, position)
    if run.outcome != Run.Outcome.INFRASTRUCTURE_FAILED:
        raise RuleError("Only an infrastructure failure allows a retry.")
    if run.is_being_read:
        raise RuleError("This attempt's trace is still being read. Retry in a moment, so that it is kept.")
    if run.attempt >= MAX_ATTEMPTS:
        raise RuleError(f"This arm has failed {MAX_ATTEMPTS} times. Skip the task, and a manager will see why.")
    save_valid(run, ["is_retried"], is_retried=True)
    retry = Run.objects.create(
        task_id=run.task_id, arm=run.arm, assignment=run.assignment, position=position, attempt=run.attempt + 1
    )
    record("run.retried", actor, retry, attempt=retry.attempt)
    return retry


def not_ready(assignment: Assignment, runs: list[Run]) -> str | None:
    """Why the runs from `access.shown_runs` cannot be judged yet, or None if they can."""
    for run in runs if assignment.role == SeatRole.OWNER else []:
        if not run.outcome:
            return f"Record how the run of {run.arm.codename} ended before you judge."
        if run.outcome == Run.Outcome.INFRASTRUCTURE_FAILED:
            return f"The run of {run.arm.codename} failed for reasons outside the agent. Retry it before you judge."
        if run.is_being_read:
            return f"The trace of {run.arm.codename} is still being read. You can judge in a moment."
        if run.trace is None and not run.note:
            return f"The run of {run.arm.codename} has no trace yet. Upload it, or say why there is none."
    return None
