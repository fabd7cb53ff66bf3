"""Asks whether a conclusion would survive other raters, by splitting the raters and never single ratings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from stats.inputs import Codes, Floats, StatsError, Values, cross_count, encode_scored
from stats.intervals import NEGLIGIBLE, Interval


@dataclass(frozen=True)
class Fold:
    """The arms' means without these raters. `same_conclusion` is None where an arm is left with no rating."""

    left_out: list[Any]
    means: dict[Any, float | None]
    same_conclusion: bool | None


@dataclass(frozen=True)
class RaterSplits:
    """The folds overlap, so their spread is no standard error. `halves_agreeing` is the stricter check: the share of
    the `halves` usable splits in which two disjoint halves of the raters both reach the conclusion of the whole.
    """

    raters: int
    means: dict[Any, float]
    seed: int
    folds: tuple[Fold, ...] = ()
    halves: int = 0
    halves_agreeing: float | None = None
    reason: str | None = None

    @property
    def survives(self) -> bool | None:
        """Whether every fold that could be checked keeps the conclusion."""
        checked = [fold.same_conclusion for fold in self.folds if fold.same_conclusion is not None]
        return all(checked) if checked else None


def rater_splits(
    raters: Values,
    values: Values,
    *,
    arms: Values | None = None,
    reference: float = 0,
    folds: int = 5,
    halves: int = 200,
    seed: int = 0,
) -> RaterSplits:
    """K folds and disjoint halves of the raters. The conclusion is the order of the arms' means.

    With one arm, or none (its key is then "all"), it is the side of `reference` on which the mean lies, which suits
    GSB outcomes and paired differences.
    """
    if folds < 2:
        raise StatsError("A split needs two folds or more.")
    arms = ["all"] * len(values) if arms is None else arms
    scores, ((rater_codes, rater_ids), (arm_codes, arm_ids)) = encode_scored(values, raters, arms)
    means_of = _MeansByRaters(arm_codes, rater_codes, scores, (len(arm_ids), len(rater_ids)))
    whole = means_of(np.ones(len(rater_ids), dtype=bool))
    means = dict(zip(arm_ids, whole.tolist(), strict=True))
    if len(rater_ids) < 2:
        return RaterSplits(len(rater_ids), means, seed, reason="a split needs two raters")

    def conclusion(part: Floats) -> Floats:
        return np.sign((part - (reference if len(part) == 1 else part[:, np.newaxis])).round(9))

    def agrees(part: Floats) -> bool | None:
        return None if np.isnan(part).any() else bool((conclusion(part) == conclusion(whole)).all())

    generator = np.random.default_rng(seed)
    results = []
    for left_out in np.array_split(generator.permutation(len(rater_ids)), min(folds, len(rater_ids))):
        part = means_of(~np.isin(np.arange(len(rater_ids)), left_out))
        part_means = {arm: None if np.isnan(mean) else float(mean) for arm, mean in zip(arm_ids, part, strict=True)}
        results.append(Fold([rater_ids[code] for code in left_out], part_means, agrees(part)))
    pairs = [(agrees(means_of(half)), agrees(means_of(~half))) for half in _halves(len(rater_ids), halves, generator)]
    usable = [all(pair) for pair in pairs if None not in pair]
    if not usable:
        return RaterSplits(len(rater_ids), means, seed, tuple(results), reason="no two halves both rated every arm")
    return RaterSplits(len(rater_ids), means, seed, tuple(results), len(usable), sum(usable) / len(usable))


def split_half_correlation(
    items: Values, raters: Values, values: Values, *, halves: int = 100, seed: int = 0
) -> Interval:
    """How well item means from two disjoint halves of the raters correlate. The bounds span 95% of the splits."""
    scores, ((item_codes, item_ids), (rater_codes, rater_ids)) = encode_scored(values, items, raters)
    means_of = _MeansByRaters(item_codes, rater_codes, scores, (len(item_ids), len(rater_ids)))
    correlations = []
    for half in _halves(len(rater_ids), halves, np.random.default_rng(seed)):
        first, second = means_of(half), means_of(~half)
        both = ~np.isnan(first + second)
        first, second = first[both], second[both]
        if len(first) >= 4 and min(np.ptp(first), np.ptp(second)) > NEGLIGIBLE:
            correlations.append(np.corrcoef(first, second)[0, 1])
    if not correlations:
        return Interval(len(rater_ids), reason="no two halves share four items that vary")
    return Interval(len(rater_ids), *np.quantile(correlations, [0.5, 0.025, 0.975]).tolist())


def _halves(raters: int, splits: int, generator: np.random.Generator) -> Iterator[NDArray[np.bool_]]:
    return (generator.permutation(raters) < raters // 2 for _ in range(splits))


class _MeansByRaters:
    """Each group's mean over any chosen raters, or NaN where they gave it no rating."""

    def __init__(self, group_codes: Codes, rater_codes: Codes, scores: Floats, shape: tuple[int, int]) -> None:
        self.sums = sparse.csr_array((scores, (group_codes, rater_codes)), shape=shape)
        self.counts = cross_count(group_codes, rater_codes, shape)

    def __call__(self, chosen: NDArray[np.bool_]) -> Floats:
        counts = self.counts @ chosen
        return self.sums @ chosen / np.where(counts > 0, counts, np.nan)
