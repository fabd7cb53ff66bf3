"""A round's judgments as arrays with one entry for each judgment, so that any cut is a mask."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from django.db.models import Max
from numpy.typing import NDArray

from analytics.cuts import Cut, length_band
from scoring.form import OVERALL
from scoring.models import Judgment, Preference, RunAnswer, Score, StepLabel
from stats.inputs import Floats
from tasks.models import Run, Task

Mask = NDArray[np.bool_]
CHUNK = 10_000


@dataclass(frozen=True)
class Criterion:
    key: str
    text: str
    met: dict[int, bool]  # by arm


@dataclass(frozen=True)
class Facts:
    """Dictionaries are keyed by arm, or by arm and dimension. NaN is no answer."""

    judgments: NDArray[np.int64]
    tasks: NDArray[np.int64]
    experts: NDArray[np.int64]
    ties: NDArray[Any]
    criteria: NDArray[Any]  # a list of `Criterion` for each judgment
    facets: dict[str, NDArray[Any]]
    scores: dict[tuple[int, str], Floats]
    ranks: dict[tuple[int, str], Floats]
    sides: dict[int, Floats]  # where the arm was shown
    positions: dict[int, Floats]  # when it was run
    failures: dict[tuple[int, str], Floats]  # 1 where a step was labelled with that failure

    def where(self, mask: Mask) -> "Facts":
        def kept(part: Any) -> Any:
            return {key: column[mask] for key, column in part.items()} if isinstance(part, dict) else part[mask]

        return Facts(**{field.name: kept(getattr(self, field.name)) for field in fields(self)})

    def cut(self, cut: Cut | None) -> "Facts":
        return self.where(self.facets[cut.facet] == cut.value) if cut else self

    def cuts(self) -> list[Cut]:
        found = [Cut(facet, value) for facet, column in self.facets.items() for value in set(column)]
        return sorted(found, key=lambda cut: cut.order)

    def column(self, part: dict[Any, Floats], key: Any) -> Floats:
        return part[key] if key in part else np.full(len(self.judgments), np.nan)

    def score(self, arm: int, dimension: str) -> Floats:
        return self.column(self.scores, (arm, dimension))

    def gap(self, arm: int, other: int, dimension: str) -> Floats:
        return self.score(arm, dimension) - self.score(other, dimension)

    def outcome(self, arm: int, other: int, dimension: str = OVERALL) -> Floats:
        """1 where `arm` was preferred, 0 for a tie and -1 where `other` was."""
        return np.sign(self.column(self.ranks, (other, dimension)) - self.column(self.ranks, (arm, dimension)))

    def judged(self, arm: int) -> Mask:
        return ~np.isnan(self.column(self.sides, arm))

    def failed(self, arm: int, failure: str) -> Mask:
        return self.column(self.failures, (arm, failure)) == 1

    def task_count(self, mask: Mask | None = None) -> int:
        return len(np.unique(self.tasks if mask is None else self.tasks[mask]))


def criterion_key(text: str) -> str:
    """The same for wordings that differ only in case, spacing, punctuation or articles."""
    words = [word for word in re.findall(r"\w+", text.casefold()) if word not in ("a", "an", "the")]
    return hashlib.sha256((" ".join(words) or text).encode()).hexdigest()[:12]


def load_facts(round_id: int, judgment_ids: Sequence[int]) -> Facts:
    """Judgments never change, so the ids of a stored result give back the facts behind it."""
    wanted = set(judgment_ids)
    stored = Judgment.objects.filter(task__round=round_id).order_by("pk")
    rows = [row for row in stored.values_list("pk", "task", "expert", "criteria").iterator(CHUNK) if row[0] in wanted]
    place = {row[0]: index for index, row in enumerate(rows)}
    runs = Run.objects.filter(task__round=round_id).values_list("pk", "arm", "position")
    arm_of, position_of = {pk: arm for pk, arm, _ in runs}, {pk: position for pk, _, position in runs}

    def answers(model: Any, *columns: str, **only: Any) -> Any:
        found = model.objects.filter(judgment__task__round=round_id, **only).values_list("judgment", *columns)
        return ((place[row[0]], *row[1:]) for row in found.iterator(CHUNK) if row[0] in place)

    def columns() -> dict[Any, Floats]:
        return defaultdict(lambda: np.full(len(rows), np.nan))

    scores, ranks, sides, positions, failures = (columns() for _ in range(5))
    ties, criteria = np.full(len(rows), "", dtype=object), np.empty(len(rows), dtype=object)
    for index, run, key, value in answers(Score, "run", "dimension__key", "value", turn=None, value__isnull=False):
        scores[arm_of[run], key][index] = value
    for index, key, by_run, tie in answers(Preference, "dimension__key", "ranks", "tie"):
        ties[index] = ties[index] if key else tie
        for run, rank in by_run.items():
            ranks[arm_of[int(run)], key or OVERALL][index] = rank
    for index, run, side in answers(RunAnswer, "run", "side"):
        sides[arm_of[run]][index], positions[arm_of[run]][index] = side, position_of[run]
    for index, run, failure in answers(StepLabel, "run", "failure", is_good=False):
        failures[arm_of[run], failure][index] = 1
    for index, row in enumerate(rows):
        criteria[index] = [
            Criterion(criterion_key(c["text"]), c["text"], {arm_of[int(run)]: met for run, met in c["met"].items()})
            for c in row[3]
        ]

    judgments, tasks, experts = (np.array([row[column] for row in rows], dtype=np.int64) for column in range(3))
    parts = (dict(part) for part in (scores, ranks, sides, positions, failures))
    return Facts(judgments, tasks, experts, ties, criteria, _facets(round_id, tasks.tolist()), *parts)


def _facets(round_id: int, task_ids: list[int]) -> dict[str, NDArray[Any]]:
    runs = Run.objects.filter(task__round=round_id, is_retried=False, is_counted=True)
    steps = dict(runs.values_list("task").annotate(Max("trace__step_count")))
    tasks = Task.objects.filter(round=round_id).values_list("pk", "stack__name", "category", "difficulty")
    values = {
        pk: (stack, category, str(level), length_band(steps.get(pk) or 0)) for pk, stack, category, level in tasks
    }
    return {
        facet: np.array([values[pk][index] for pk in task_ids], dtype=object)
        for index, facet in enumerate(("stack", "category", "difficulty", "length"))
    }
