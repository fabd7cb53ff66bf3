"""Fills mined rows from traces. Logs, runs, corrected labels and a change of classifier all come through here."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TypeVar
from uuid import UUID

from django.utils import timezone

from analytics.models import LabelCorrection, MinedDetail, MinedTrace
from analytics.reactions import Classifier, Label
from analytics.signals.definitions import DEFINITIONS_VERSION, Signal
from analytics.signals.findings import Ending
from analytics.signals.mining import Predictions, mine, predict_labels
from analytics.signals.opening import Opening, read_opening
from tasks.models import Run
from traces import models as stored
from traces.formats.model import Trace

BATCH_TRACES = 200
BATCH_CHARACTERS = 20_000_000
ENDINGS = {
    Run.Outcome.COMPLETED.value: Ending.COMPLETED,
    Run.Outcome.ABANDONED.value: Ending.ABANDONED,
    Run.Outcome.AGENT_FAILED.value: Ending.ABANDONED,
}
MINED_FIELDS = [
    *Opening.__dataclass_fields__,
    *map(str, Signal),
    *["bash_exempt_share", "reaction_count", "definitions_version", "classifier_version", "mined_at"],
]

Item = TypeVar("Item")


@dataclass
class Labelled:
    """A row with its trace's content, and what a classifier made of the reactions."""

    row: MinedTrace
    content: Trace
    predictions: Predictions


def label(pairs: Sequence[tuple[MinedTrace, Trace]], classifier: Classifier) -> list[Labelled]:
    """The slow part, which may call another machine, so it belongs outside a transaction."""
    predictions = predict_labels([content for _, content in pairs], classifier)
    for row, _ in pairs:
        row.classifier_version = classifier.version
    return [Labelled(row, content, found) for (row, content), found in zip(pairs, predictions, strict=True)]


def save_mined(batch: Sequence[Labelled], *, also: Sequence[str] = ()) -> None:
    """Insert the new rows and update the others. The caller has locked those, so no correction slips past."""
    corrections: dict[UUID | None, dict[int, Label]] = defaultdict(dict)
    corrected = LabelCorrection.objects.filter(trace__in=[each.row.trace_id for each in batch])
    for trace_id, step, name in corrected.values_list("trace", "step", "label"):
        corrections[trace_id][step] = Label(name)
    details = [_fill(each, corrections[each.row.trace_id]) for each in batch]
    for each in batch:
        if each.row.pk:
            each.row.save(update_fields=[*MINED_FIELDS, *also])
    MinedTrace.objects.bulk_create([each.row for each in batch if not each.row.pk])
    MinedDetail.objects.bulk_create(details, update_conflicts=True, update_fields=["data"], unique_fields=["mined"])


def _fill(labelled: Labelled, corrections: dict[int, Label]) -> MinedDetail:
    row, ending = labelled.row, ENDINGS.get(labelled.row.run_outcome, Ending.UNKNOWN)
    findings = mine(labelled.content, labelled.predictions, corrections=corrections, ending=ending)
    values = asdict(read_opening(labelled.content.opening_prompt))
    for name, value in (values | {signal: score.value for signal, score in findings.scores.items()}).items():
        setattr(row, name, value)
    row.bash_exempt_share, row.reaction_count = findings.bash_exempt_share, len(findings.reactions)
    row.definitions_version, row.mined_at = DEFINITIONS_VERSION, timezone.now()
    return MinedDetail(mined=row, data=findings.to_json())


def first_batch(items: Iterable[tuple[Item, stored.Trace]]) -> Iterator[tuple[Item, stored.Trace]]:
    """As many as fit in memory at once, and at least one."""
    characters = 0
    for item, trace in items:
        yield item, trace
        if (characters := characters + trace.characters) >= BATCH_CHARACTERS:
            return
