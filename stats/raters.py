"""Compares each rater with the other raters of the same items, leaving them out of their own consensus."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special

from stats.inputs import Floats, Values, check_share, encode_scored, group_means
from stats.intervals import NEGLIGIBLE, Interval, t_interval

Flag = Literal["low_correlation", "constant"]


@dataclass(frozen=True)
class RaterQuality:
    """`correlation` says whether the rater tracks quality. `offset` is positive for a lenient rater."""

    shared_items: int
    correlation: Interval
    offset: Interval
    flags: tuple[Flag, ...]


@dataclass(frozen=True)
class PoolQuality:
    raters: dict[Any, RaterQuality]
    median_correlation: float | None

    @property
    def flagged(self) -> list[Any]:
        return [rater for rater, quality in self.raters.items() if quality.flags]


def rater_quality(
    items: Values,
    raters: Values,
    values: Values,
    *,
    false_flag_rate: float = 0.05,
    min_items: int = 10,
    confidence: float = 0.95,
) -> PoolQuality:
    """Leave-one-out correlation and offset. Each flag is tested at `false_flag_rate` divided among the raters.

    `low_correlation`: the upper bound of the correlation (Fisher's z) is below the pool's median.
    `constant`: always one value, where the others give it too rarely for that to be chance.
    A rater with fewer than `min_items` shared items gets no flag. Repeated ratings of an item are averaged.
    """
    check_share("false flag rate", false_flag_rate)
    scores, ((item_codes, _), (rater_codes, rater_ids)) = encode_scored(values, items, raters)
    if not rater_ids:
        return PoolQuality({}, None)
    cells, cell_codes = np.unique(rater_codes * len(scores) + item_codes, return_inverse=True)
    own = group_means(cell_codes, scores)
    rater_codes, item_codes = np.divmod(cells, len(scores))
    other_count = np.bincount(item_codes)[item_codes] - 1
    consensus = (np.bincount(item_codes, own)[item_codes] - own) / np.maximum(other_count, 1)
    _, votes, vote_counts = np.unique(
        np.unique(own, return_inverse=True)[1] * len(scores) + item_codes, return_inverse=True, return_counts=True
    )
    others_agreeing = (vote_counts[votes] - 1) / np.maximum(other_count, 1)

    shared = np.flatnonzero(other_count)
    rows_by_rater = np.split(shared, np.searchsorted(rater_codes[shared], np.arange(1, len(rater_ids))))
    correlations = [_correlation(own[rows], consensus[rows], confidence) for rows in rows_by_rater]
    defined = [correlation.estimate for correlation in correlations if correlation.estimate is not None]
    median = float(np.median(defined)) if defined else None
    level = false_flag_rate / len(rater_ids)

    qualities = {}
    for rater, rows, correlation in zip(rater_ids, rows_by_rater, correlations, strict=True):
        flags: list[Flag] = []
        if len(rows) >= max(min_items, 1):
            if np.ptp(own[rows]) == 0 and ((others_agreeing[rows].sum() + 1) / (len(rows) + 2)) ** len(rows) < level:
                flags.append("constant")
            if (
                median is not None
                and correlation.estimate is not None
                and _fisher_bound(correlation.estimate, len(rows), 1 - level) < median - 1e-6
            ):
                flags.append("low_correlation")
        offset = _mean(own[rows] - consensus[rows], confidence)
        qualities[rater] = RaterQuality(len(rows), correlation, offset, tuple(flags))
    return PoolQuality(qualities, median)


def _fisher_bound(correlation: float, n: int, quantile: float) -> float:
    z = math.atanh(min(max(correlation, -1 + 1e-12), 1 - 1e-12))
    return math.tanh(z + special.ndtri(quantile) / math.sqrt(n - 3))


def _correlation(own: Floats, consensus: Floats, confidence: float) -> Interval:
    n = len(own)
    if n < 4:
        return Interval(n, reason="fewer than four shared items")
    if np.ptp(own) <= NEGLIGIBLE:
        return Interval(n, reason="the rater always gave the same value")
    if np.ptp(consensus) <= NEGLIGIBLE:
        return Interval(n, reason="the other raters always gave the same value")
    estimate = float(np.corrcoef(own, consensus)[0, 1])
    low, high = (_fisher_bound(estimate, n, (1 + side * confidence) / 2) for side in (-1, 1))
    return Interval(n, estimate, min(low, estimate), max(high, estimate))


def _mean(differences: Floats, confidence: float) -> Interval:
    if not (n := len(differences)):
        return Interval(0, reason="no shared items")
    return t_interval(differences.mean(), differences.std() / math.sqrt(max(n - 1, 1)), n, confidence)
