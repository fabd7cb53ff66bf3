"""Krippendorff's alpha (Krippendorff 2011, "Computing Krippendorff's Alpha-Reliability"), with a bootstrap interval.

This is the only module that imports `krippendorff`, which is GPL.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import krippendorff
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from stats.inputs import (
    Codes,
    Floats,
    StatsError,
    Values,
    as_numbers,
    check_share,
    cross_count,
    encode,
    encode_labels,
    same_length,
)

Level = Literal["nominal", "ordinal", "interval", "ratio"]
LEVELS: tuple[Level, ...] = get_args(Level)

MIN_ITEMS = 30
"""Below this many items the interval covers too rarely to rely on."""

MAX_RATIO_VALUES = 3_000
_LIBRARY_CELLS = 4_000_000  # The library holds three arrays of items x values x values.
_BLOCK_CELLS = 1_000_000


@dataclass(frozen=True)
class Alpha:
    """`items` and `ratings` count only items rated twice or more; `distribution` counts every rating.

    `reason` says why the estimate or its interval is None.
    """

    level: Level
    items: int
    ratings: int
    distribution: dict[Any, int]
    seed: int
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    raw_agreement: float | None = None
    undefined_draws: int = 0
    reason: str | None = None

    @property
    def too_few_items(self) -> bool:
        return self.items < MIN_ITEMS


def alpha(
    items: Values,
    values: Values,
    *,
    level: Level,
    categories: Values | None = None,
    tasks: Values | None = None,
    draws: int = 1000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Alpha:
    """Agreement among the ratings that share an item. Who gave a rating plays no part.

    `categories` gives the scale's order, which ordinal words need. The percentile interval resamples whole items, or
    whole `tasks` where several items come from one. `draws=0` leaves it out.
    """
    if level not in LEVELS:
        raise StatsError(f"The level must be one of {', '.join(LEVELS)}.")
    check_share("confidence", confidence)
    same_length(items, tasks)
    labels = encode_labels(items, values, categories)
    scale = _scale(labels.categories, level, ordered=categories is not None)
    counts = labels.counts()
    pairable = np.flatnonzero(counts.sum(axis=1) >= 2)
    distribution = dict(zip(labels.categories, counts.sum(axis=0).astype(int).tolist(), strict=True))
    counts = counts[pairable]
    result = Alpha(level, len(pairable), int(counts.sum()), distribution, seed)
    if not len(pairable):
        return replace(result, reason="no item has two ratings")

    result = replace(result, raw_agreement=float(item_agreement(counts).mean()))
    used = np.flatnonzero(counts.sum(axis=0))
    if len(used) < 2:
        return replace(result, reason="no variation: every rating is the same")
    counts, scale = counts[:, used], scale[used]

    pattern_of_item, examples, frequencies = _group_equal_rows(counts)
    patterns = _Patterns(counts[examples], scale, level)
    if counts.shape[0] * len(scale) ** 2 <= _LIBRARY_CELLS:
        estimate = krippendorff.alpha(value_counts=counts.toarray(), value_domain=scale, level_of_measurement=level)
    else:
        estimate = patterns.alphas(frequencies[np.newaxis].astype(float))[0]
    result = replace(result, estimate=float(estimate))
    if draws <= 0:
        return replace(result, reason="no interval was asked for")

    units = sparse.eye_array(len(examples), format="csr")
    if tasks is not None:
        task_of_item = _task_of_item(labels.item_codes, encode(tasks, labels.present)[0])[pairable]
        task_codes, task_ids = encode(task_of_item)
        by_task = cross_count(task_codes, pattern_of_item, (len(task_ids), len(examples)))
        _, task_examples, frequencies = _group_equal_rows(by_task)
        units = by_task[task_examples]
    if frequencies.sum() < 2:
        return replace(result, reason=f"one {'item' if tasks is None else 'task'} gives no interval")

    block = max(1, _BLOCK_CELLS // max(*units.shape, len(scale)))
    drawn = np.concatenate([patterns.alphas(weights @ units) for weights in _resample(frequencies, draws, block, seed)])
    defined = drawn[~np.isnan(drawn)]
    result = replace(result, undefined_draws=draws - len(defined))
    if not len(defined):
        return replace(result, reason="no bootstrap draw had any variation")
    low, high = np.quantile(defined, [(1 - confidence) / 2, (1 + confidence) / 2])
    return replace(result, low=float(low), high=float(high))


def item_agreement(counts: sparse.csr_array) -> Floats:
    """For each item with two ratings or more, the share of its pairs of ratings that are equal."""
    sizes = counts.sum(axis=1)
    return (counts.power(2).sum(axis=1) - sizes) / (sizes * (sizes - 1))


def _scale(categories: list[Any], level: Level, *, ordered: bool) -> Floats:
    if level == "nominal" or (level == "ordinal" and ordered):
        return np.arange(len(categories), dtype=float)
    if any(isinstance(category, str) for category in categories):
        hint = "numbers, or the categories in order" if level == "ordinal" else "numbers"
        raise StatsError(f"The {level} level needs {hint}.")
    scale = as_numbers(categories)
    if level == "ratio" and (scale < 0).any():
        raise StatsError("The ratio level cannot take negative values. Use the interval level.")
    if level == "ratio" and len(scale) > MAX_RATIO_VALUES:
        raise StatsError(f"The ratio level takes up to {MAX_RATIO_VALUES:,} distinct values. Round them.")
    return scale


def _task_of_item(item_codes: Codes, task_codes: Codes) -> Codes:
    task_of_item = np.empty(item_codes.max() + 1, dtype=np.intp)
    task_of_item[item_codes] = task_codes
    if (task_of_item[item_codes] != task_codes).any():
        raise StatsError("An item appears under two tasks. Give each item an id of its own.")
    return task_of_item


def _group_equal_rows(counts: sparse.csr_array) -> tuple[Codes, Codes, Codes]:
    """Each row's group, one row of each group, and the groups' sizes.

    Rows are compared by a 64-bit hash. Sorting by it also makes the draws independent of the order of the ratings.
    """
    keys = np.random.default_rng(0).integers(2**64, size=counts.shape[1], dtype=np.uint64)
    hashes = np.add.reduceat(keys[counts.indices] * counts.data.astype(np.uint64), counts.indptr[:-1])
    _, examples, groups, sizes = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    return groups, examples, sizes


def _resample(frequencies: Codes, draws: int, block: int, seed: int) -> Iterator[NDArray[np.int64]]:
    """Drawing units with replacement is one multinomial draw over their kinds, of which there are usually few."""
    generator = np.random.default_rng(seed)
    total = frequencies.sum()
    for start in range(0, draws, block):
        yield generator.multinomial(total, frequencies / total, size=min(block, draws - start))


class _Patterns:
    """The distinct rows of value counts, and alpha for any weighting of them, with no table of values x values."""

    def __init__(self, counts: sparse.csr_array, scale: Floats, level: Level) -> None:
        self.counts = counts
        self.level = level
        self.sizes = counts.sum(axis=1)
        self.scale = scale - scale.mean()  # Sums of squares lose digits far from zero.
        if level == "nominal":
            self.within = self.sizes**2 - counts.power(2).sum(axis=1)
        elif level == "interval":
            self.within = self._squared_differences(self.scale[np.newaxis])[0]
        elif level == "ratio":  # This distance alone does not reduce to sums.
            self.distances = np.array([((value - scale) / np.maximum(value + scale, 1e-300)) ** 2 for value in scale])
            step = max(1, _BLOCK_CELLS // len(scale))
            blocks = (counts[start : start + step] for start in range(0, counts.shape[0], step))
            self.within = np.concatenate([block.multiply(block @ self.distances).sum(axis=1) for block in blocks])

    def _squared_differences(self, positions: Floats) -> Floats:
        """Summed over each pattern's ordered pairs, for each row of positions."""
        return 2 * (self.sizes * (positions**2 @ self.counts.T) - (positions @ self.counts.T) ** 2)

    def alphas(self, weights: Floats) -> Floats:
        """One alpha for each row of weights, or NaN where only one value was drawn."""
        totals = weights @ self.counts
        total = totals.sum(axis=1)
        positions = self.scale
        if self.level == "ordinal":
            positions = totals.cumsum(axis=1) - totals / 2 - total[:, np.newaxis] / 2
            within = self._squared_differences(positions)
        else:
            within = self.within
        if self.level == "nominal":
            expected = total**2 - (totals**2).sum(axis=1)
        elif self.level == "ratio":
            expected = (totals @ self.distances * totals).sum(axis=1)
        else:
            expected = 2 * (total * (totals * positions**2).sum(axis=1) - (totals * positions).sum(axis=1) ** 2)
        observed = (weights * (within / (self.sizes - 1))).sum(axis=1)
        varied = np.count_nonzero(totals, axis=1) > 1
        return 1 - (total - 1) * np.maximum(observed, 0) / np.where(varied, expected, np.nan)
