"""Whether the round's results depend on who judged: the owners' generosity, and splits by rater."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import combinations
from typing import Any

import pandas as pd

from qa.agreement.ratings import Ratings
from stats.means import expert_mean
from stats.severity import owner_generosity
from stats.splits import rater_splits, split_half_correlation

SPLIT_HALVES = 40


def generosity(ratings: Ratings) -> dict[str, Any]:
    """Reviewers whom doubt added are left out: they are sent only where the owner already differs."""
    means = ratings.run_means
    owners = means[means.is_owner].groupby(["task", "run"]).agg(own=("value", "mean"), owner=("expert", "first"))
    drawn = means[~means.is_owner & means.chance.notna()]
    reviews = drawn.groupby(["task", "run"]).agg(theirs=("value", "mean"), chance=("chance", "max"))
    both = owners.join(reviews, how="inner")
    tasks = both.groupby("task").agg({"own": "mean", "theirs": "mean", "chance": "max", "owner": "first"})
    result = owner_generosity(tasks.own, tasks.theirs, tasks.chance, owners=tasks.owner)
    return {"gap": asdict(result.gap), "tasks": result.tasks, "owned_tasks": int(ratings.judgments.is_owner.sum())}


def splits(ratings: Ratings, seed: int) -> dict[str, Any]:
    means = ratings.run_means
    shared = means[means.run.duplicated(keep=False)]
    halves = split_half_correlation(shared.run, shared.expert, shared.value, halves=SPLIT_HALVES, seed=seed)
    return {"half_correlation": asdict(halves), "comparisons": list(_comparisons(ratings, seed))}


def _comparisons(ratings: Ratings, seed: int) -> Iterator[dict[str, Any]]:
    """For each pair of arms: whether the same one leads without each fold of experts, and in both halves of them."""
    preferences = ratings.preferences
    for first, second in combinations(sorted(ratings.arms), 2):
        pair = preferences[(preferences["first"] == first) & (preferences.second == second)]
        if pair.empty:
            continue
        result = rater_splits(pair.expert, pair.outcome, seed=seed)
        lead = result.means["all"]
        leader, other = (first, second) if lead >= 0 else (second, first)
        checked = [fold.same_conclusion for fold in result.folds if fold.same_conclusion is not None]
        yield {
            "leader": ratings.arms[leader],
            "other": ratings.arms[other],
            "lead": abs(lead),
            "preferences": len(pair),
            "experts": result.raters,
            "folds": len(checked),
            "folds_agreeing": sum(checked),
            "halves": result.halves,
            "halves_agreeing": result.halves_agreeing,
            "reason": result.reason,
        }


def arm_means(ratings: Ratings, adjusted: pd.Series) -> list[dict[str, Any]]:
    """Each arm's mean score as given, and with the experts' severity taken out."""
    means = ratings.run_means.assign(adjusted=adjusted)
    top = max((len(dimension.levels) for dimension in ratings.dimensions), default=1)

    def mean_of(rows: pd.DataFrame, column: str) -> dict[str, Any]:
        mean = expert_mean(rows[column], rows.expert, tasks=rows.task).mean
        return asdict(mean.clipped(min(1, rows[column].min()), max(top, rows[column].max())))

    return [
        {
            "arm": name,
            "ratings": len(rows),
            "raw": mean_of(rows, "value"),
            "adjusted": mean_of(rows, "adjusted"),
        }
        for arm, name in ratings.arms.items()
        if len(rows := means[means.arm == arm])
    ]
