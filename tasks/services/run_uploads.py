"""The files of an owner's runs: taking them in, and removing more from them."""

import json
import re
from collections.abc import Iterable, Sequence
from uuid import UUID

from django.core.files import File
from django.db import transaction

from compliance import audit
from compliance.models import User
from core.encryption import decrypt
from core.errors import RuleError
from core.validation import refuse_field
from tasks.access import access_assignment, access_run
from tasks.freshness import fingerprint, similarity
from tasks.models import Assignment, Run, Task
from tasks.services import runs, seats
from tasks.services.intake import TEXT_FIELDS
from tasks.services.stations import lock_task
from traces.formats.terminal import without_escapes
from traces.models import Trace
from traces.redaction import redact_text
from traces.services import load_steps, opening_prompt, remove_marked
from traces.services.uploads import put_in_inbox, queue_upload, take_from_inbox

SHORTEST_MARK, LONGEST_MARK = 3, 5000
SHORTEST_KEY = 12  # a local server's stand-in, such as "none", is an everyday word
RUN_TEXTS = ["diff", "test_output", "note"]
_DIFF_HEADER = re.compile(r"^(?:diff --git |--- ).*", re.M)


def report_run(
    *,
    actor: User,
    assignment_id: UUID,
    position: int,
    trace: File | None = None,
    outcome: str = "",
    note: str | None = None,
    diff: File | None = None,
    test_output: File | None = None,
) -> Run:
    """Store all that is given, or none of it. What is left out stays as it was. A job reads the trace afterwards."""
    run = access_run(actor, assignment_id, position)
    keys = _arm_keys([run])
    diff_text = None if diff is None else _checked_diff(_text_of("diff", diff, keys))
    test_text = None if test_output is None else _text_of("test_output", test_output, keys)
    is_ending = trace is None or outcome or note or diff is not None or test_output is not None
    upload = None if trace is None else put_in_inbox(actor=actor, project=run.arm.project, file=trace)
    try:
        with transaction.atomic():
            run = runs.lock_run(actor, assignment_id, position)
            if upload:
                run.upload = queue_upload(upload)
                run.save(update_fields=["upload"])
                runs.record("run.trace_uploaded", actor, run, upload=upload.pk)
            if not is_ending:
                return run
            return runs.end_run(
                actor=actor,
                assignment_id=assignment_id,
                position=position,
                outcome=outcome or run.outcome,
                note=run.note if note is None else note,
                diff=diff_text,
                test_output=test_text,
            )
    except Exception:
        if upload:
            take_from_inbox(upload)
        raise


def _arm_keys(of: Iterable[Run]) -> list[str]:
    """An owner was given these, and no pattern need know their shape."""
    keys = (decrypt(run.arm.encrypted_key) for run in of if run.arm.encrypted_key)
    return [key for key in keys if len(key) >= SHORTEST_KEY]


def _text_of(name: str, file: File, keys: Sequence[str]) -> str:
    """A shell's redirection may write a BOM or UTF-16, and a tool may add colours."""
    runs.require_attachment_size(name, file.size)
    data = file.read()
    text = without_escapes(data.decode(json.detect_encoding(data), errors="replace"))
    return redact_text(text, also=keys).text if any(key in text for key in keys) else text


def _checked_diff(text: str) -> str:
    header = _DIFF_HEADER.search(text)
    if text.strip() and not header:
        raise refuse_field("diff", "This file is not a diff. Make one with the command on the run sheet.")
    # Git ends its own lines with a line feed alone, so here something converted the whole file.
    return text.replace("\r\n", "\n") if header and header[0].endswith("\r") else text


def attach_upload(upload_id: UUID) -> None:
    """Give a run the trace that was read for it, unless a later upload, a retry or a judgment came first."""
    waiting = Run.objects.filter(upload=upload_id, is_retried=False).select_related("arm")
    traces = Trace.objects.filter(upload=upload_id).order_by("-position")
    for key in _arm_keys(waiting):
        for trace in traces.all():
            if any(key in repr(step) for step in load_steps(trace)):
                remove_marked(trace, key).save()
    unjudged = Assignment.objects.filter(pk__in=waiting.values("assignment"), status__in=Assignment.UNSUBMITTED)
    with transaction.atomic():
        for assignment in seats.locked(unjudged):
            run = waiting.filter(assignment=assignment).first()
            if run and run.is_being_read:
                runs.use_trace(run, _nearest(traces, run.task), assignment.expert.user)


def _nearest(traces: Iterable[Trace], task: Task) -> Trace:
    """The first of those whose opening prompt is most like the task's."""
    wanted = fingerprint(task.prompt)
    return max(traces, key=lambda trace: similarity(wanted, fingerprint(opening_prompt(trace))))


@transaction.atomic
def choose_trace(*, actor: User, assignment_id: UUID, position: int, number: int) -> Run:
    """Use another of the traces in a file that holds several."""
    run = runs.lock_run(actor, assignment_id, position)
    siblings = Trace.objects.filter(upload__isnull=False, upload=run.trace.upload_id if run.trace else None)
    if not (trace := siblings.filter(position=number).first()):
        raise RuleError("The file holds no such conversation. Reload the page and choose again.")
    runs.use_trace(run, trace, actor)
    return run


def remove_text(*, actor: User, assignment_id: UUID, text: str) -> int:
    """Take the text out of every run of the assignment, and out of the task if the owner wrote it.

    Returns how many steps and other texts held it.
    """
    assignment = access_assignment(actor, assignment_id)
    runs.require_unjudged(assignment)
    if not SHORTEST_MARK <= len(text.strip()) <= LONGEST_MARK:
        raise refuse_field("text", f"Mark from {SHORTEST_MARK} to {LONGEST_MARK:,} characters.")
    traces = [remove_marked(trace, text) for trace in Trace.objects.filter(runs__assignment=assignment).distinct()]
    with transaction.atomic():
        assignment = access_assignment(actor, assignment_id, lock=True)
        runs.require_unjudged(assignment)
        count = sum(_remove_from(run, RUN_TEXTS, text) for run in assignment.runs.all())
        if assignment.task.author_id == assignment.expert_id:
            count += _remove_from(lock_task(assignment.task_id), TEXT_FIELDS, text)
        for trace in traces:
            if trace.step_count:
                trace.save()
                count += trace.step_count
        if not count:
            raise refuse_field("text", "No run holds this text. It must match exactly, in the same letter case.")
        project_id = assignment.task.project_id
        audit.record("run.text_removed", actor=actor, target=assignment, project_id=project_id, places=count)
    return count


def _remove_from(row: Run | Task, names: Sequence[str], text: str) -> int:
    changed = []
    for name in names:
        before = getattr(row, name)
        if (after := redact_text(before, also=[text]).text) != before:
            # A marker may be longer than the text that it replaces.
            setattr(row, name, after[: getattr(row._meta.get_field(name), "max_length", None)])
            changed.append(name)
    row.save(update_fields=changed)
    return len(changed)
