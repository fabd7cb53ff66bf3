import hashlib
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction

from compliance.models import Project
from core.errors import RuleError
from traces import models
from traces.blinding import blind_step, identifying_names, is_shown_blind
from traces.bundles import header_of, pack, trace_from, unpack
from traces.formats.model import Status, Step, Trace
from traces.formats.storable import storable, storable_text
from traces.redaction import Removal, RemovalKind, redact_trace
from traces.services.loading import load_trace

LABEL_CHARACTERS = 160
LABEL_SOURCE_CHARACTERS = 20_000
MOST_REMOVALS = 200
MOST_STEPS_PER_REMOVAL = 8


@dataclass(frozen=True)
class Rows:
    """A redacted trace that is ready to insert."""

    trace: models.Trace
    steps: list[models.Step]
    bundles: list[models.StepBundle]

    def content(self) -> Trace:
        """As `load_trace` will give it."""
        return trace_from(self.trace.header, [step for bundle in self.bundles for step in unpack(bundle.data)])


def store_trace(
    project: Project, trace: Trace, *, upload: models.Upload | None = None, position: int = 1
) -> models.Trace:
    """Redact the trace and store it."""
    return insert([prepare(project, trace, upload=upload, position=position)])[0]


def store_traces(project: Project, traces: Iterable[Trace]) -> list[models.Trace]:
    """The same for many, with shared queries."""
    return insert([prepare(project, trace) for trace in traces])


def prepare(project: Project, trace: Trace, *, upload: models.Upload | None = None, position: int = 1) -> Rows:
    """The slow part of storing, which needs no transaction."""
    redacted = redact_trace(trace)
    stored = models.Trace(project=project, upload=upload, position=position, removals=tally(redacted.removals))
    rows = rows_of(stored, redacted.trace)
    digest = hashlib.sha256()
    for bundle in rows.bundles:
        digest.update(zlib.decompress(bundle.data))
    stored.digest = digest.hexdigest()
    return rows


def insert(prepared: Sequence[Rows]) -> list[models.Trace]:
    with transaction.atomic(savepoint=False):
        traces = models.Trace.objects.bulk_create([rows.trace for rows in prepared], batch_size=500)
        _insert_steps(prepared)
    return traces


def remove_marked(stored: models.Trace, text: str) -> "MarkedTrace":
    """Work out the trace without `text`. Nothing changes until the result is saved."""
    redacted = redact_trace(load_trace(stored), also=[text])
    marked = [removal for removal in redacted.removals if removal.kind is RemovalKind.MARKED]
    earlier = [entry | {"hint": ""} if text.strip() in entry["hint"] else entry for entry in stored.removals]
    changed = models.Trace(pk=stored.pk, removals=tally(marked) + earlier)
    return MarkedTrace(stored.removals, rows_of(changed, redacted.trace), len({removal.step for removal in marked}))


@dataclass(frozen=True)
class MarkedTrace:
    removals_before: list[dict[str, Any]]
    rows: Rows
    step_count: int  # how many steps held the text

    @transaction.atomic
    def save(self) -> None:
        """Replace the bodies. The trace keeps its id, and each step its number."""
        trace = self.rows.trace
        if models.Trace.objects.select_for_update().get(pk=trace.pk).removals != self.removals_before:
            raise RuleError("Something else was removed from this trace just now. Mark the text again.")
        replace_steps(self.rows, "characters", "removals")


def replace_steps(rows: Rows, *also: str) -> None:
    """For a locked trace. `also` names further fields of it to save."""
    rows.trace.save(update_fields=["header", "model_names", *also], force_update=True)
    models.Step.objects.filter(trace=rows.trace.pk).delete()
    models.StepBundle.objects.filter(trace=rows.trace.pk).delete()
    _insert_steps([rows])


def is_failure(step: Step) -> bool:
    return step.tool is not None and step.tool.status == Status.ERROR


def _insert_steps(prepared: Sequence[Rows]) -> None:
    models.Step.objects.bulk_create([step for rows in prepared for step in rows.steps], batch_size=1000)
    models.StepBundle.objects.bulk_create([bundle for rows in prepared for bundle in rows.bundles], batch_size=100)


def rows_of(stored: models.Trace, trace: Trace) -> Rows:
    times = [step.time for step in trace.steps if step.time]
    stored.header = storable(header_of(trace))
    stored.format = trace.format
    stored.model_names = storable(sorted({*trace.models, *(step.model for step in trace.steps if step.model)}))
    stored.step_count = len(trace.steps)
    stored.turn_count = max((step.turn for step in trace.steps), default=0)
    stored.characters = sum(map(_characters, trace.steps))
    stored.seconds = (max(times) - min(times)).total_seconds() if len(times) > 1 else None
    names = identifying_names(stored.model_names, trace.harness)
    return Rows(
        stored,
        [_index_row(stored, step, names) for step in trace.steps],
        [
            models.StepBundle(trace_id=stored.pk, first=first, last=last, data=data)
            for first, last, data in pack(trace.steps)
        ],
    )


def _characters(step: Step) -> int:
    tool = step.tool
    return len(step.text) + (len(tool.subject) + len(tool.diff) + len(tool.output or "") if tool else 0)


def _index_row(stored: models.Trace, step: Step, names: Sequence[str]) -> models.Step:
    tool = step.tool and replace(
        step.tool, subject=step.tool.subject[:LABEL_SOURCE_CHARACTERS], arguments={}, paths=[], diff="", output=None
    )
    bare = replace(step, text=step.text[:LABEL_SOURCE_CHARACTERS], tool=tool)
    blind = blind_step(bare, names=names)
    return models.Step(
        trace_id=stored.pk,
        number=step.number,
        turn=step.turn,
        kind=step.kind,
        origin=step.origin or "",
        tool_kind=step.tool.kind if step.tool else "",
        is_failure=is_failure(step),
        is_shown_blind=is_shown_blind(step.kind, step.origin),
        label=_label(bare),
        blind_label=_label(blind) if blind else "",
        paths=storable(step.tool.paths) if step.tool and step.tool.paths else None,
    )


def _label(step: Step) -> str:
    text = (step.tool.subject or step.tool.name) if step.tool else step.text
    return storable_text(" ".join(text.lstrip()[: 4 * LABEL_CHARACTERS].split())[:LABEL_CHARACTERS])


def tally(removals: Iterable[Removal]) -> list[dict[str, Any]]:
    """Past `MOST_REMOVALS` different hints, the rest of each kind share one entry."""
    steps: dict[tuple[str, str], list[int | None]] = {}
    for removal in removals:
        key = (str(removal.kind), storable_text(removal.hint))
        steps.setdefault(key if key in steps or len(steps) < MOST_REMOVALS else (key[0], ""), []).append(removal.step)
    return [
        {
            "kind": kind,
            "hint": hint,
            "count": len(numbers),
            "steps": sorted({number for number in numbers if number})[:MOST_STEPS_PER_REMOVAL],
        }
        for (kind, hint), numbers in steps.items()
    ]
