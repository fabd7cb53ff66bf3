"""A round's first, independent judgments as tables of numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import QuerySet

from scoring.models import Dimension, Judgment, Preference, Score, StepLabel
from scoring.rubrics import rubric_of
from tasks.models import Arm, Round, Run, SeatRole

CHUNK_ROWS = 20_000
STEP_LABELS = ["", *StepLabel.Failure.values]  # a good step has no failure


@dataclass(frozen=True)
class Ratings:
    """`scores`, `preferences` and `labels` each carry the columns of `judgments`: task, expert, is_owner and chance.

    `chance` is the probability with which a reviewer's seat was drawn, and NaN for a seat that doubt added.
    """

    dimensions: list[Dimension]  # those that reviewers score too
    arms: dict[int, str]  # names by id, the anchor last
    judgments: pd.DataFrame
    scores: pd.DataFrame  # run, arm, dimension, value
    preferences: pd.DataFrame  # first and second (arms, the lower id first), outcome (1: the first won)
    labels: pd.DataFrame  # run, step, label (a place in STEP_LABELS)

    @cached_property
    def run_means(self) -> pd.DataFrame:
        """Each judgment's mean score for each run. Scores on one run move together, so raters are compared on this."""
        keys = ["task", "run", "arm", "expert", "is_owner"]
        return self.scores.groupby(keys, as_index=False).agg(value=("value", "mean"), chance=("chance", "first"))


def read_ratings(round: Round) -> Ratings:
    dimensions = list(Dimension.objects.filter(version=rubric_of(round).version_id, owner_only=False))
    arms = dict(Arm.objects.filter(pins__round=round).order_by("pins__is_anchor", "pk").values_list("pk", "name"))
    independent = Judgment.objects.independent().filter(task__in=round.tasks.live_work())
    judgments = _frame(
        (
            (pk, task, expert, role == SeatRole.OWNER, chance or np.nan)
            for pk, task, expert, role, chance in stream(
                independent, "pk", "task", "expert", "role", "assignment__seat__probability"
            )
        ),
        judgment="i8",
        task="i8",
        expert="i4",
        is_owner="?",
        chance="f4",
    )
    arm_of = dict(stream(Run.objects.filter(task__round=round), "pk", "arm"))

    def of_independent(rows: Iterable[tuple[Any, ...]], **columns: str) -> pd.DataFrame:
        # Filtered here, since the database is far slower at joining millions of rows to that subquery.
        frame = _frame(rows, judgment="i8", **columns).sort_values(["judgment", *columns][:3])
        return frame.merge(judgments, on="judgment").drop(columns="judgment")

    in_round = {"judgment__task__round": round}
    given = Score.objects.filter(**in_round, turn=None, value__isnull=False, dimension__in=dimensions)
    scores = of_independent(
        stream(given, "judgment", "run", "dimension", "value"), run="i8", dimension="i4", value="i2"
    )
    scores["arm"] = scores.run.map(arm_of).astype("i4")
    rankings = stream(Preference.objects.filter(**in_round, dimension=None), "judgment", "ranks")
    preferences = of_independent(_pairs(rankings, arm_of), first="i4", second="i4", outcome="i1")
    marked = stream(StepLabel.objects.filter(**in_round), "judgment", "run", "step", "failure")
    labels = of_independent(((*key, STEP_LABELS.index(name)) for *key, name in marked), run="i8", step="i4", label="i1")
    return Ratings(dimensions, arms, judgments.sort_values("judgment"), scores, preferences, labels)


def stream(rows: QuerySet[Any], *columns: str) -> Iterator[tuple[Any, ...]]:
    return rows.values_list(*columns).iterator(CHUNK_ROWS)


def _frame(rows: Iterable[tuple[Any, ...]], **columns: str) -> pd.DataFrame:
    return pd.DataFrame(np.fromiter(rows, dtype=list(columns.items())))


def _pairs(rankings: Iterable[tuple[Any, ...]], arm_of: dict[int, int]) -> Iterator[tuple[int, int, int, int]]:
    """By arm, never by side, so that shuffled sides cannot look like disagreement."""
    for judgment, ranks in rankings:
        by_arm = sorted((arm_of[int(run)], rank) for run, rank in ranks.items())
        for (first, first_rank), (second, second_rank) in combinations(by_arm, 2):
            yield judgment, first, second, (first_rank < second_rank) - (first_rank > second_rank)


def item_numbers(frame: pd.DataFrame, *keys: str) -> pd.Series:
    return frame.groupby(list(keys)).ngroup()
