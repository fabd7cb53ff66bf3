"""Takes text out of a stored trace, for a purge, an erasure or retention. Its steps keep their numbers."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from traces import models
from traces.bundles import decompressed
from traces.formats.model import Step, Trace
from traces.redaction import Removal, RemovalKind
from traces.services.loading import BATCH_BUNDLES, load_trace
from traces.services.storing import replace_steps, rows_of, tally

Change = Callable[[str], str]
_HEADER_TEXTS = ("session_id", "harness", "harness_version", "models", "tool_names", "skipped_records", "warnings")
_TOOL_TEXTS = ("name", "call_id", "arguments", "subject", "paths", "diff", "output")
_BATCH_TRACES = 200


def stored_bytes(traces: QuerySet[models.Trace]) -> Iterator[tuple[UUID, bytes]]:
    """All that is stored of each trace, as pieces of JSON. Searching these is far quicker than loading it."""
    remaining = traces = traces.order_by("pk")
    while batch := list(remaining.values_list("pk", "header", "model_names", "removals")[:_BATCH_TRACES]):
        yield from ((pk, json.dumps(values).encode()) for pk, *values in batch)
        bundles = models.StepBundle.objects.filter(trace__in=[pk for pk, *_ in batch])
        ids = list(bundles.values_list("pk", flat=True))
        for start in range(0, len(ids), BATCH_BUNDLES):
            some = models.StepBundle.objects.filter(pk__in=ids[start : start + BATCH_BUNDLES])
            yield from ((pk, decompressed(data)) for pk, data in some.values_list("trace", "data"))
        remaining = traces.filter(pk__gt=batch[-1][0])


def _within(value: Any, change: Change) -> Any:
    if isinstance(value, dict):
        return {change(key): _within(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_within(item, change) for item in value]
    if isinstance(value, int) and change(str(value)) != str(value):  # a PIN or an account number in an argument
        return change(str(value))
    return change(value) if isinstance(value, str) else value


def _changed(trace: Trace, change: Change, prose: Change | None) -> Trace:
    def fields(row: Any, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: _within(getattr(row, name), change) for name in names}

    def step(step: Step) -> Step:
        tool = step.tool and replace(step.tool, **fields(step.tool, _TOOL_TEXTS))
        return replace(step, text=(prose or change)(step.text), tool=tool, **fields(step, ("model", "source")))

    return replace(trace, steps=[step(each) for each in trace.steps], **fields(trace, _HEADER_TEXTS))


def _hints(stored: models.Trace, change: Change) -> list[dict[str, Any]]:
    return [entry | {"hint": change(entry["hint"])} for entry in stored.removals]


def would_change(trace_id: UUID, change: Change, *, prose: Change | None = None) -> bool:
    stored = models.Trace.objects.get(pk=trace_id)
    trace = load_trace(stored)
    return _changed(trace, change, prose) != trace or _hints(stored, change) != stored.removals


def rewrite_trace(trace_id: UUID, change: Change, *, prose: Change | None = None, hint: str = "an erased name") -> bool:
    """Inside a transaction. `prose` is for messages, if they differ from the rest. Returns whether anything changed."""
    stored = models.Trace.objects.select_for_update(no_key=True).get(pk=trace_id)
    before = load_trace(stored)
    after, hints = _changed(before, change, prose), _hints(stored, change)
    if after == before and hints == stored.removals:
        return False
    steps = [new.number for old, new in zip(before.steps, after.steps, strict=True) if new != old]
    stored.removals = tally(Removal(RemovalKind.MARKED, number, hint) for number in steps) + hints
    replace_steps(rows_of(stored, after), "removals")
    return True


def empty_trace(trace_id: UUID, tombstone: str) -> None:
    """Inside a transaction. What kind each step was, how it ended and what it cost stay."""
    stored = models.Trace.objects.select_for_update(no_key=True).get(pk=trace_id)
    trace = load_trace(stored)

    def emptied(step: Step) -> Step:
        nothing: dict[str, Any] = {"call_id": None, "arguments": {}, "paths": [], "diff": ""}
        tool = step.tool and replace(
            step.tool, name=str(step.tool.kind), subject=tombstone, output=step.tool.output and "", **nothing
        )
        return replace(step, text=step.text and tombstone, tool=tool, source=None)

    steps = [emptied(step) for step in trace.steps]
    stored.removals, stored.emptied_at = [], timezone.now()
    rows = rows_of(
        stored, replace(trace, steps=steps, session_id=None, tool_names=None, skipped_records={}, warnings=[])
    )
    replace_steps(rows, "removals", "emptied_at")
