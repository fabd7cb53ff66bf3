"""How harsh or generous raters are: the additive model, and the gap between owners and blind reviewers."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from stats.inputs import (
    Floats,
    StatsError,
    Values,
    as_numbers,
    cross_count,
    encode,
    encode_scored,
    group_means,
    same_length,
)
from stats.intervals import Interval, t_interval

MAX_RATERS = 3_000


@dataclass(frozen=True)
class Severity:
    """A positive offset is lenient. Offsets compare only within one of `groups`: raters linked by shared items.

    `adjusted` is each input value less its rater's offset, in the input's order, with NaN for a missing value.
    """

    offsets: dict[Any, Interval]
    adjusted: Floats
    groups: list[list[Any]]
    ratings: int
    penalty: float

    @property
    def connected(self) -> bool:
        return len(self.groups) == 1


def fit_severity(
    items: Values, raters: Values, values: Values, *, penalty: float = 0.75, confidence: float = 0.95
) -> Severity:
    """Fit `value = item effect + rater offset + noise` by least squares, with a ridge `penalty` on the offsets.

    Each group's offsets sum to zero, so fit all rounds together: apart, a change of pool looks like a change of arm.
    """
    if not penalty > 0:
        raise StatsError("The penalty must be above 0.")
    adjusted = as_numbers(values).copy()
    scores, ((item_codes, item_ids), (rater_codes, rater_ids)) = encode_scored(adjusted, items, raters)
    if not rater_ids:
        return Severity({}, adjusted, [], 0, penalty)
    if len(rater_ids) > MAX_RATERS:
        raise StatsError(f"The severity model takes up to {MAX_RATERS:,} raters.")

    # The item effects are solved out, which leaves one equation for each rater.
    rated = cross_count(item_codes, rater_codes, (len(item_ids), len(rater_ids)))
    overlap = rated.multiply(1 / rated.sum(axis=1)[:, np.newaxis]).T @ rated
    inverse = np.linalg.inv(np.diag(rated.sum(axis=0) + penalty) - overlap.toarray())
    offsets = inverse @ np.bincount(rater_codes, scores - group_means(item_codes, scores)[item_codes])
    corrected = scores - offsets[rater_codes]
    adjusted[~np.isnan(adjusted)] = corrected

    group_count, group_codes = connected_components(overlap, directed=False)
    group_sizes = np.bincount(group_codes)[group_codes]
    residuals = corrected - group_means(item_codes, corrected)[item_codes]
    freedom = len(scores) - len(item_ids) - len(rater_ids) + group_count
    noise = residuals @ residuals / freedom if freedom > 0 else 0
    # An offset is relative to its group, so the doubt about the group's own level is taken out.
    errors = np.sqrt(noise * np.maximum(inverse.diagonal() - 1 / (penalty * group_sizes), 0))
    shared = (np.diff(rated.indptr) > 1) @ rated.sign()
    intervals = {
        rater: t_interval(offsets[code], errors[code], int(shared[code]), confidence, "shared item")
        if shared[code]
        else Interval(0, reason="no item is shared with another rater")
        for code, rater in enumerate(rater_ids)
    }
    groups = [[rater_ids[code] for code in np.flatnonzero(group_codes == group)] for group in range(group_count)]
    return Severity(intervals, adjusted, sorted(groups, key=len, reverse=True), len(scores), penalty)


@dataclass(frozen=True)
class Generosity:
    """`gap` is the owner's score less the reviewers', over all tasks that could have been sampled."""

    gap: Interval
    tasks: int


def owner_generosity(
    owner_scores: Values,
    reviewer_scores: Values,
    probabilities: Values,
    *,
    owners: Values | None = None,
    confidence: float = 0.95,
) -> Generosity:
    """The mean gap, weighted by the inverse of each task's chance of review (Hájek 1971), with a jackknife by owner.

    Give one entry for each task, with its reviewers' mean. A task with no probability, such as one reviewed out of
    doubt, is no part of the random sample and is left out.
    """
    same_length(owner_scores, reviewer_scores, probabilities, owners)
    gaps, chances = as_numbers(owner_scores) - as_numbers(reviewer_scores), as_numbers(probabilities)
    if ((chances <= 0) | (chances > 1)).any():
        raise StatsError("A sampling probability must be above 0 and at most 1.")
    sampled = ~np.isnan(gaps + chances)
    if not (tasks := int(sampled.sum())):
        return Generosity(Interval(0, reason="no randomly sampled task has both scores"), 0)
    clusters = np.arange(tasks) if owners is None else encode(owners, sampled)[0]
    totals = np.bincount(clusters, gaps[sampled] / chances[sampled])
    weights = np.bincount(clusters, 1 / chances[sampled])
    n, error = len(totals), 0.0
    if n > 1:
        error = math.sqrt((n - 1) * np.var((totals.sum() - totals) / (weights.sum() - weights)))
    unit = "task" if owners is None else "owner"
    return Generosity(t_interval(totals.sum() / weights.sum(), error, n, confidence, unit), tasks)
