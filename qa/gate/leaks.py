"""A second search for secrets. Text is redacted when it is stored, but the rules may have grown since."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import QuerySet

from scoring.models import Judgment, RunAnswer, Score
from tasks.models import Round, Run, Task
from tasks.services.intake import TEXT_FIELDS
from traces.models import Trace
from traces.redaction import Removal, RemovalKind, redact_text, redact_trace
from traces.services import load_traces

MOST_TASKS = 500
MOST_CHARACTERS = 10_000_000
BATCH_TASKS = 25
# An account name is guessed from the paths around it, so a second pass may guess differently.
SECRETS = frozenset(RemovalKind) - {RemovalKind.USER_NAME}


@dataclass(frozen=True)
class LeakSearch:
    searched: int
    total: int
    leaks: dict[int, list[str]]  # by task id: where, and what kind


def search_for_leaks(round: Round, seed: int) -> LeakSearch:
    """Every task of a small round. A large one is sampled at random, up to the limits above."""
    task_ids = list(round.tasks.live_work().order_by("pk").values_list("pk", flat=True))
    drawn = random.Random(seed).sample(task_ids, min(len(task_ids), MOST_TASKS))
    leaks: dict[int, set[str]] = {}
    searched = characters = 0
    while searched < len(drawn) and characters < MOST_CHARACTERS:
        batch = drawn[searched : searched + BATCH_TASKS]
        searched += len(batch)
        for task_id, place, size, removals in _search(batch):
            characters += size
            for removal in removals:
                if removal.kind in SECRETS:
                    step = f", step {removal.step}" if removal.step else ""
                    leaks.setdefault(task_id, set()).add(f"{removal.kind} in {place}{step}")
    return LeakSearch(searched, len(task_ids), {pk: sorted(places) for pk, places in sorted(leaks.items())})


def _search(task_ids: list[int]) -> Iterator[tuple[int, str, int, list[Removal]]]:
    runs = Run.objects.filter(task__in=task_ids, is_counted=True)
    judgments = Judgment.objects.counted().filter(task__in=task_ids)
    reasons = {"judgment__in": list(judgments.values_list("pk", flat=True)), "reason__gt": ""}
    tables: list[tuple[str, QuerySet]] = [
        ("the task's text", Task.objects.filter(pk__in=task_ids).values_list("pk", *TEXT_FIELDS)),
        ("a run's diff or output", runs.values_list("task", "diff", "test_output", "note")),
        ("a judgment", judgments.values_list("task", "comment")),
        ("a judgment", RunAnswer.objects.filter(**reasons).values_list("judgment__task", "reason")),
        ("a judgment", Score.objects.filter(**reasons).values_list("judgment__task", "reason")),
    ]
    for place, rows in tables:
        for task_id, *texts in rows:
            for text in filter(None, texts):
                yield task_id, place, len(text), redact_text(text).removals
    task_of = dict(runs.exclude(trace=None).values_list("trace", "task"))
    for stored, trace in load_traces(Trace.objects.filter(pk__in=task_of)):
        yield task_of[stored.pk], "a trace", stored.characters, redact_trace(trace).removals
