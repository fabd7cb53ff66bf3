"""Stores a batch of logs once each. A conversation that has grown replaces its shorter copy."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date

from django.db.models import QuerySet
from django.utils import timezone

from analytics.logs.facts import LogFacts, first_model, is_plausible
from analytics.logs.rows import Labelled, save_mined
from analytics.models import LabelCorrection, LogUpload, MinedTrace
from traces import models as stored
from traces.formats.model import Trace
from traces.services.storing import Rows, insert, prepare


@dataclass
class NewLog:
    row: MinedTrace
    rows: Rows
    content: Trace  # redacted
    file: str = ""  # as the list of problems would name it


def new_log(log_upload: LogUpload, trace: Trace, facts: LogFacts, position: int) -> NewLog:
    """Redacted and ready to label. Nothing is saved yet."""
    assert facts.arm_id, "the caller has found the arm"
    rows = prepare(log_upload.project, trace, upload=log_upload.upload, position=position)
    content = rows.content()
    row = MinedTrace(
        project_id=log_upload.project_id,
        trace_id=rows.trace.pk,
        arm_id=facts.arm_id,
        user=facts.user,
        date=_own_date(content) or (date.fromisoformat(facts.date) if facts.date else timezone.now().date()),
        identity=_identity(content) or rows.trace.digest,
        repository=facts.repository,
        stack=facts.stack,
        task_type=facts.task_type,
        difficulty=facts.difficulty,
    )
    return NewLog(row, rows, content)


def _own_date(trace: Trace) -> date | None:
    days = (step.time.astimezone(UTC).date() for step in trace.steps if step.time and is_plausible(step.time.date()))
    return next(days, None)


def _identity(trace: Trace) -> str | None:
    """How the conversation began. Without a time, two that begin alike cannot be told from one that grew."""
    if not (began := next((step.time for step in trace.steps if step.time), None)):
        return None
    start = [trace.format, trace.session_id, began.timestamp(), first_model(trace), trace.opening_prompt]
    return hashlib.sha256(json.dumps(start).encode()).hexdigest()


def without_duplicates(project_id: int, logs: Sequence[NewLog]) -> list[NewLog]:
    """Those that are new, or longer than the stored copy. No stored trace is read."""
    copies = _stored_copies(project_id, logs).values_list("identity", "trace__step_count")
    lengths = {identity: float("inf") if length is None else length for identity, length in copies}
    kept: dict[str, NewLog] = {}
    for log in logs:
        if log.rows.trace.step_count > lengths.get(log.row.identity, 0):
            kept[log.row.identity], lengths[log.row.identity] = log, log.rows.trace.step_count
    return list(kept.values())


def store_logs(project_id: int, logs: Sequence[NewLog], labelled: Iterable[Labelled]) -> tuple[int, int]:
    """Returns how many were added, and how many continued. The caller holds the project's lock on logs."""
    logs = without_duplicates(project_id, logs)  # another upload may have come first
    shorter = {row.identity: row for row in _stored_copies(project_id, logs).select_for_update()}
    insert([log.rows for log in logs])
    by_trace = {each.row.trace_id: each for each in labelled}
    batch, replaced = [by_trace[log.row.trace_id] for log in logs], []
    for each in batch:
        if earlier := shorter.get(each.row.identity):  # it keeps its address, its arm and its user
            replaced.append(earlier.trace_id)
            LabelCorrection.objects.filter(trace=earlier.trace_id).update(trace=each.row.trace_id)
            earlier.trace_id, earlier.classifier_version = each.row.trace_id, each.row.classifier_version
            each.row = earlier
    save_mined(batch, also=["trace"])
    if replaced:
        stored.Trace.objects.filter(pk__in=[pk for pk in replaced if pk]).delete()
    return len(batch) - len(replaced), len(replaced)


def _stored_copies(project_id: int, logs: Sequence[NewLog]) -> QuerySet[MinedTrace]:
    # The unique index leaves out the empty identity, and SQLite uses it only when the query says so too.
    return MinedTrace.objects.filter(project=project_id, identity__in=[log.row.identity for log in logs]).exclude(
        identity=""
    )
