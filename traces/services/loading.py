from collections import defaultdict
from collections.abc import Iterable, Iterator
from uuid import UUID

from traces import models
from traces.bundles import trace_from, unpack
from traces.formats.model import Origin, Step, Trace

BATCH_TRACES = 500
BATCH_CHARACTERS = 20_000_000
BATCH_BUNDLES = 20
HIGHEST_NUMBER = 2**31 - 1


def load_steps(stored: models.Trace, first: int = 1, last: int = HIGHEST_NUMBER) -> Iterator[Step]:
    """The steps from `first` to `last`, in order. Bodies are fetched a few at a time, as they are asked for."""
    while first <= last:
        bundles = stored.bundles.filter(last__gte=first, first__lte=last).order_by("last")
        batch = list(bundles.values_list("last", "data")[:BATCH_BUNDLES])
        for _, data in batch:
            yield from (step for step in unpack(data) if first <= step.number <= last)
        if len(batch) < BATCH_BUNDLES:
            return
        first = batch[-1][0] + 1


def opening_prompt(stored: models.Trace) -> str:
    number = stored.steps.filter(origin=Origin.HUMAN).order_by("number").values_list("number", flat=True).first()
    return next(load_steps(stored, number, number)).text if number else ""


def load_trace(stored: models.Trace) -> Trace:
    return trace_from(stored.header, list(load_steps(stored)))


def load_traces(stored: Iterable[models.Trace]) -> Iterator[tuple[models.Trace, Trace]]:
    """Each trace with its content, in the order given. Hundreds of small ones share a query, and memory stays flat."""
    batch: list[models.Trace] = []
    characters = 0
    for row in stored:
        batch.append(row)
        characters += row.characters
        if len(batch) == BATCH_TRACES or characters >= BATCH_CHARACTERS:
            yield from _load_batch(batch)
            batch, characters = [], 0
    yield from _load_batch(batch)


def _load_batch(batch: list[models.Trace]) -> Iterator[tuple[models.Trace, Trace]]:
    packed: dict[UUID, list[bytes | memoryview]] = defaultdict(list)
    bundles = models.StepBundle.objects.filter(trace__in=batch).order_by("trace", "last")
    for trace_id, data in bundles.values_list("trace", "data"):
        packed[trace_id].append(data)
    for row in batch:
        yield row, trace_from(row.header, [step for data in packed[row.pk] for step in unpack(data)])
