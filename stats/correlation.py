"""Whether two measures of the same runs go together, with intervals clustered by task."""

import math
from dataclasses import replace

import numpy as np

from stats.inputs import Codes, Floats, Values, as_numbers, encode, same_length
from stats.intervals import NEGLIGIBLE, Interval, t_interval
from stats.means import clustered_error, expert_share

FEWEST_TASKS = 10
"""Below this, a clustered standard error is too rough to give an interval."""


def _weight_above(codes: Codes, weights: Floats) -> Floats:
    """For each row, the share of the weight on higher values, counting ties by half."""
    by_value = np.bincount(codes, weights)
    return (by_value.sum() - np.cumsum(by_value) + by_value / 2)[codes] / len(codes)


def rank_correlation(first: Values, second: Values, tasks: Values, *, confidence: float = 0.95) -> Interval:
    """Spearman's rho with mid-ranks, over the rows that have both values. `n` counts tasks.

    The interval comes from rho's influence function, summed by task, on Fisher's z scale.
    """
    same_length(first, second, tasks)
    columns = [as_numbers(first), as_numbers(second)]
    both = ~np.isnan(columns[0]) & ~np.isnan(columns[1])
    if not both.any():
        return Interval(0, reason="no run has both values")
    task_codes, names = encode(tasks, both)
    x, y = (np.unique(column[both], return_inverse=True)[1] for column in columns)
    if not x.any() or not y.any():
        return Interval(len(names), reason="one of the two never varies")
    f, g = (0.5 - _weight_above(codes, np.ones(len(codes))) for codes in (x, y))
    spread_f, spread_g = float(np.mean(f * f)), float(np.mean(g * g))
    rho = float(np.clip(np.mean(f * g) / math.sqrt(spread_f * spread_g), -1, 1))
    if len(names) < FEWEST_TASKS:
        return Interval(len(names), rho, reason=f"an interval needs {FEWEST_TASKS} tasks")
    if 1 - abs(rho) < NEGLIGIBLE:
        return Interval(len(names), rho, reason="the orders match exactly, so no interval")
    # A row moves rho directly, and by shifting every other row's rank.
    influence = (f * g + _weight_above(x, g) + _weight_above(y, f)) / math.sqrt(spread_f * spread_g) - rho / 2 * (
        (f * f + 2 * _weight_above(x, f)) / spread_f + (g * g + 2 * _weight_above(y, g)) / spread_g
    )
    error = clustered_error((influence - influence.mean()) / len(f), task_codes)
    # With a rare value, a handful of runs carry the estimate and the error above is too small. Independence is a floor.
    z_error = max(error / (1 - rho**2), 1 / math.sqrt(len(f) - 3))
    z = t_interval(math.atanh(rho), z_error, len(names), confidence, "task")
    assert z.low is not None and z.high is not None
    return Interval(z.n, rho, math.tanh(z.low), math.tanh(z.high), z_error * (1 - rho**2))


def order_agreement(first: Values, second: Values, tasks: Values, *, confidence: float = 0.95) -> Interval:
    """How often two differences have the same sign, where neither is zero or missing. Each task weighs the same."""
    same_length(first, second, tasks)
    product = np.sign(as_numbers(first)) * np.sign(as_numbers(second))
    decided = np.abs(product) == 1
    if not decided.any():
        return Interval(0, reason="no pair is told apart by both")
    task_codes, names = encode(tasks, decided)
    share = expert_share(product[decided] > 0, task_codes, confidence=confidence)
    return replace(share, reason="one task gives no interval") if len(names) == 1 else share
