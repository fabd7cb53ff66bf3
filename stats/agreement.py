"""The figures that stand beside alpha: Gwet's AC1 and AC2, Fleiss' kappa, ICC and the coincidence table."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from scipy import sparse, special

from stats.alpha import item_agreement
from stats.inputs import Floats, StatsError, Values, as_numbers, check_share, encode_labels, encode_scored
from stats.intervals import Interval, t_interval

Weights = Literal["linear", "quadratic", "ordinal"]

DOMINANT_SHARE = 0.7
MAX_TABLE_VALUES = 1_000
_BLOCK_ITEMS = 4_000


def is_skewed(distribution: dict[Any, int]) -> bool:
    """Whether one value is so common that alpha runs low, and AC1 or AC2 should be shown with it."""
    return any(distribution.values()) and max(distribution.values()) >= DOMINANT_SHARE * sum(distribution.values())


def gwet_ac(
    items: Values,
    values: Values,
    *,
    weights: Weights | None = None,
    categories: Values | None = None,
    confidence: float = 0.95,
) -> Interval:
    """AC1, or AC2 with `weights` (Gwet 2008), with the linearised interval.

    Both depend on the number of categories, so pass the rubric's. A rater who always gives the commonest value earns
    a high figure, so neither should pass a gate alone.
    """
    labels = encode_labels(items, values, categories)
    counts, size = labels.counts(), len(labels.categories)
    if undefined := _undefined(counts):
        return undefined
    if weights and size > MAX_TABLE_VALUES:
        return Interval(counts.shape[0], reason=f"more than {MAX_TABLE_VALUES:,} distinct values")
    credit = _credit(labels.categories, weights) if weights else None
    factor = (size if credit is None else credit.sum()) / (size * (size - 1))
    return _beyond_chance(counts, credit, factor * (1 - _value_shares(counts)), confidence)


def fleiss_kappa(items: Values, values: Values, *, generalised: bool = False, confidence: float = 0.95) -> Interval:
    """Fleiss' kappa (1971). It needs equally many ratings on each item, unless Gwet's `generalised` form is asked."""
    counts = encode_labels(items, values).counts()
    if undefined := _undefined(counts):
        return undefined
    if not generalised and np.ptp(counts.sum(axis=1)):
        return Interval(counts.shape[0], reason="the items have unequal numbers of ratings")
    return _beyond_chance(counts, None, _value_shares(counts), confidence)


def _undefined(counts: sparse.csr_array) -> Interval | None:
    if not (counts.sum(axis=1) >= 2).any():
        return Interval(0, reason="no item has two ratings")
    if counts.shape[1] < 2:
        return Interval(counts.shape[0], reason="no variation: every rating is the same")
    return None


def _value_shares(counts: sparse.csr_array) -> Floats:
    return (1 / counts.sum(axis=1)) @ counts / counts.shape[0]


def _credit(categories: list[Any], weights: Weights) -> Floats:
    """How far each pair of values counts as agreeing."""
    if weights not in ("linear", "quadratic", "ordinal"):
        raise StatsError("The weights must be linear, quadratic or ordinal.")
    by_value = weights != "ordinal" and all(isinstance(category, Real) for category in categories)
    positions = as_numbers(categories if by_value else range(len(categories)))
    gaps = np.abs(positions[:, np.newaxis] - positions)
    penalty = gaps if weights == "linear" else gaps**2 if weights == "quadratic" else gaps * (gaps + 1)
    return 1 - penalty / penalty.max()


def _beyond_chance(counts: sparse.csr_array, credit: Floats | None, by_chance: Floats, confidence: float) -> Interval:
    """(observed - chance) / (1 - chance), where `by_chance` is what each value adds to chance agreement."""
    sizes, total = counts.sum(axis=1), counts.shape[0]
    pairable = np.flatnonzero(sizes >= 2)
    paired = counts[pairable]
    if credit is None:
        observed = item_agreement(paired)
    else:
        blocks = (paired[start : start + _BLOCK_ITEMS] for start in range(0, len(pairable), _BLOCK_ITEMS))
        credited = np.concatenate([block.multiply(block @ credit).sum(axis=1) for block in blocks])
        observed = (credited / sizes[pairable] - 1) / (sizes[pairable] - 1)
    item_chance = counts @ by_chance / sizes
    chance = item_chance.mean()
    estimate = (observed.mean() - chance) / (1 - chance)
    influence = -2 * (1 - estimate) * (item_chance - chance) / (1 - chance)
    influence[pairable] += total / len(pairable) * (observed - chance) / (1 - chance)
    error = math.sqrt(influence.var() / max(total - 1, 1))
    return t_interval(estimate, error, total, confidence).clipped(-math.inf, 1)


@dataclass(frozen=True)
class Icc:
    """Shrout and Fleiss' six forms, keyed `1_1`, `2_1`, `3_1`, `1_k`, `2_k` and `3_k`. Empty with a `reason`."""

    items: int
    raters: int
    forms: dict[str, Interval]
    reason: str | None = None


def icc(items: Values, raters: Values, values: Values, *, confidence: float = 0.95) -> Icc:
    """Intraclass correlations of a complete table, with F intervals (Shrout and Fleiss 1979)."""
    check_share("confidence", confidence)
    scores, ((item_codes, item_ids), (rater_codes, rater_ids)) = encode_scored(values, items, raters)
    n, k = len(item_ids), len(rater_ids)
    if n < 2 or k < 2:
        return Icc(n, k, {}, "it needs two items and two raters")
    if len(scores) != n * k or np.bincount(item_codes * k + rater_codes).max() > 1:
        return Icc(n, k, {}, "it needs every rater to rate every item once")
    table = np.empty((n, k))
    table[item_codes, rater_codes] = scores - scores.mean()
    between_items, between_raters = k * table.mean(axis=1).var(ddof=1), n * table.mean(axis=0).var(ddof=1)
    if between_items <= 1e-12 * table.var():
        return Icc(n, k, {}, "no variation between items")
    within = table.var(axis=1, ddof=1).mean()
    error = max((within * n - between_raters) / (n - 1), 0)
    tail = (1 + confidence) / 2

    def form(noise: float, freedom: float, rater_variance: float, averaged: int) -> Interval:
        """Each bound is the estimate with the item mean square scaled by a quantile of F."""
        scaled = between_items * np.array(
            [1, 1 / special.fdtri(n - 1, freedom, tail), special.fdtri(freedom, n - 1, tail)]
        )
        totals = scaled - noise + k * (noise + rater_variance) / averaged
        estimate, low, high = ((scaled - noise) / np.where(totals > 0, totals, np.nan)).tolist()
        if math.isnan(estimate):
            return Interval(n, reason="the estimated variance is not positive")
        if math.isnan(low + high):
            return Interval(n, estimate, reason="too little variation for an interval")
        return Interval(n, estimate, low, high)

    error_freedom = (n - 1) * (k - 1)
    rater_variance = (between_raters - error) / n
    single = (between_items - error) / (between_items + (k - 1) * error + k * rater_variance)
    parts = k * single * between_raters, (n * (1 + (k - 1) * single) - k * single) * error
    spread = parts[0] ** 2 / (k - 1) + parts[1] ** 2 / error_freedom
    mixed_freedom = sum(parts) ** 2 / spread if spread else error_freedom  # Satterthwaite's approximation.
    models = {1: (within, n * (k - 1), 0.0), 2: (error, mixed_freedom, rater_variance), 3: (error, error_freedom, 0.0)}
    sizes = {"1": 1, "k": k}
    return Icc(n, k, {f"{model}_{name}": form(*models[model], sizes[name]) for name in sizes for model in models})


@dataclass(frozen=True)
class Coincidences:
    """`table[i][j]` is how often categories i and j met on one item. Each row sums to that value's ratings."""

    categories: list[Any]
    table: list[list[float]]
    items: int

    def most_confused(self) -> list[tuple[Any, Any, float]]:
        """Pairs of different categories with their share of all pairs of ratings, the commonest first."""
        total = sum(map(sum, self.table))
        pairs = [
            (self.categories[row], self.categories[column], 2 * cells[column] / total)
            for row, cells in enumerate(self.table)
            for column in range(row + 1, len(cells))
            if cells[column]
        ]
        return sorted(pairs, key=lambda pair: -pair[2])


def coincidences(items: Values, values: Values, *, categories: Values | None = None) -> Coincidences:
    """Krippendorff's coincidence table: the confusion table for any number of raters."""
    labels = encode_labels(items, values, categories)
    if len(labels.categories) > MAX_TABLE_VALUES:
        raise StatsError(f"A coincidence table takes up to {MAX_TABLE_VALUES:,} distinct values.")
    counts = labels.counts()
    counts = counts[np.flatnonzero(counts.sum(axis=1) >= 2)]
    weighted = counts.multiply(1 / (counts.sum(axis=1)[:, np.newaxis] - 1))
    table = (weighted.T @ counts).toarray() - np.diag(weighted.sum(axis=0))
    return Coincidences(labels.categories, table.round(9).tolist(), counts.shape[0])
