"""Agreement on each dimension, on the preference and on step labels, as plain data that names no expert."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from qa.agreement.ratings import STEP_LABELS, Ratings, item_numbers
from scoring.models import StepLabel
from stats import agreement
from stats.alpha import Alpha, Level, alpha
from stats.intervals import Interval

CONFUSED_PAIRS = 3


@dataclass(frozen=True)
class Question:
    """Something that several experts answered. `answers` has item, task, expert, is_owner and value."""

    key: str
    name: str
    kind: str  # dimension, preference or step_label
    level: Level
    categories: dict[int, str]  # labels by value, in order
    answers: pd.DataFrame


def questions_of(ratings: Ratings) -> Iterator[Question]:
    for dimension in ratings.dimensions:
        scores = ratings.scores[ratings.scores.dimension == dimension.pk]
        levels = {value: f"{value} {level['label']}" for value, level in enumerate(dimension.levels, 1)}
        yield Question(dimension.key, dimension.name, "dimension", "ordinal", levels, scores.assign(item=scores.run))
    if len(pairs := ratings.preferences):
        names = (
            [ratings.arms[pk] for pk in sorted(ratings.arms)] if len(ratings.arms) == 2 else ["One arm", "The other"]
        )
        outcomes = {1: f"{names[0]} is better", 0: "Same", -1: f"{names[1]} is better"}
        answers = pairs.assign(item=item_numbers(pairs, "task", "first", "second"), value=pairs.outcome)
        yield Question("preference", "Preference", "preference", "ordinal", outcomes, answers)
    if len(labels := ratings.labels):
        labels = labels.assign(item=item_numbers(labels, "run", "step"))
        is_bad = labels.assign(value=labels.label.clip(upper=1))
        yield Question("step_quality", "Step is good or bad", "step_label", "nominal", {0: "Good", 1: "Bad"}, is_bad)
        if len(failed := labels[labels.label > 0]):
            kinds = {STEP_LABELS.index(failure): str(label) for failure, label in StepLabel.Failure.choices}
            answers = failed.assign(value=failed.label)
            yield Question("step_failure", "Kind of failure", "step_label", "nominal", kinds, answers)


def agreement_on(question: Question, seed: int) -> dict[str, Any]:
    answers, categories, labels = question.answers, list(question.categories), question.categories
    paired = answers[answers.item.duplicated(keep=False)]

    def alpha_of(rows: pd.DataFrame) -> Alpha:
        return alpha(rows.item, rows.value, level=question.level, categories=categories, tasks=rows.task, seed=seed)

    overall, is_ordinal = alpha_of(answers), question.level == "ordinal"
    reviewers = alpha_of(paired[~paired.is_owner]) if paired.is_owner.any() else overall
    gwet = agreement.gwet_ac(
        paired.item, paired.value, weights="quadratic" if is_ordinal else None, categories=categories
    )
    met = agreement.coincidences(paired.item, paired.value, categories=categories)
    return {
        "key": question.key,
        "name": question.name,
        "kind": question.kind,
        "level": question.level,
        "alpha": _interval(overall),
        "too_few_items": overall.too_few_items,
        "tasks": int(paired.task.nunique()),
        "ratings": overall.ratings,
        "raw_agreement": overall.raw_agreement,
        "labels": list(labels.values()),
        "distribution": list(overall.distribution.values()),
        "is_skewed": agreement.is_skewed(overall.distribution),
        "owner_reviewer": _interval(alpha_of(_owner_pairs(paired))),
        "reviewer_reviewer": _interval(reviewers),
        "gwet_name": "AC2 (quadratic weights)" if is_ordinal else "AC1",
        "gwet": asdict(gwet),
        "fleiss_kappa": asdict(agreement.fleiss_kappa(paired.item, paired.value, generalised=True)),
        "icc": asdict(_icc(paired) if question.kind == "dimension" else Interval(0, reason="it needs scores")),
        "confusion": met.table,
        "confused": [
            {"first": labels[first], "second": labels[second], "share": share}
            for first, second, share in met.most_confused()[:CONFUSED_PAIRS]
        ],
    }


def _interval(result: Alpha) -> dict[str, Any]:
    return asdict(Interval(result.items, result.estimate, result.low, result.high, reason=result.reason))


def _owner_pairs(paired: pd.DataFrame) -> pd.DataFrame:
    """An item for each meeting of an owner and a reviewer, so that no pair of reviewers enters."""
    owners = paired.loc[paired.is_owner, ["item", "value"]]
    met = paired.loc[~paired.is_owner, ["item", "task", "value"]].merge(owners, on="item", suffixes=("", "_owner"))
    values = np.concatenate([met.value, met.value_owner])
    return pd.DataFrame({"item": np.tile(np.arange(len(met)), 2), "task": np.tile(met.task, 2), "value": values})


def _icc(paired: pd.DataFrame) -> Interval:
    """ICC(2,1): absolute agreement of single raters."""
    result = agreement.icc(paired.item, paired.expert, paired.value)
    return result.forms.get("2_1") or Interval(result.items, reason=result.reason)


def most_disputed(ratings: Ratings, count: int) -> list[dict[str, Any]]:
    """The tasks whose first judgments lay furthest apart, in levels, on average and at worst."""
    cells = ratings.scores.groupby(["task", "run", "dimension"]).value.agg(["min", "max"])
    gaps = (cells["max"] - cells["min"]).groupby("task").agg(["mean", "max"])
    outcomes = ratings.preferences.groupby(["task", "first", "second"]).outcome.agg(["min", "max"])
    opposed = outcomes[outcomes["max"] - outcomes["min"] == 2].index.get_level_values("task")
    gaps = gaps.assign(opposed=gaps.index.isin(opposed))
    gaps = gaps[(gaps["max"] > 1) | gaps.opposed].sort_values(["mean", "max"], ascending=False, kind="stable")
    return [
        {"task": int(task), "mean_gap": float(mean), "widest_gap": int(widest), "opposite_preferences": bool(opposite)}
        for task, mean, widest, opposite in gaps.head(count).itertuples()
    ]
