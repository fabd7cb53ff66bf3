"""Means and differences for samples whose values are independent, such as repeated runs of an agent."""

import math
from collections.abc import Sequence
from statistics import fmean, variance

from scipy import special

from stats.intervals import NEGLIGIBLE, Interval, t_interval


def sample_mean(values: Sequence[float], *, unit: str = "item") -> Interval:
    if not values:
        return Interval(0, reason=f"no {unit} has this figure")
    error = math.sqrt(variance(values) / len(values)) if len(values) > 1 else 0
    return t_interval(fmean(values), error, len(values), unit=unit)


def difference_of_means(first: Sequence[float], second: Sequence[float], *, unit: str = "item") -> Interval:
    """First minus second, with Welch's (1947) 95% interval. Neither may be empty."""
    estimate, n = fmean(first) - fmean(second), len(first) + len(second)
    if min(len(first), len(second)) < 2:
        return Interval(n, estimate, reason=f"one {unit} on a side gives no interval")
    parts = [(variance(values) / len(values), len(values) - 1) for values in (first, second)]
    error = math.sqrt(sum(part for part, _ in parts))
    if error < NEGLIGIBLE:
        return Interval(n, estimate, reason=f"no variation between {unit}s, so no interval")
    half = float(special.stdtrit(error**4 / sum(part**2 / freedom for part, freedom in parts), 0.975)) * error
    return Interval(n, estimate, estimate - half, estimate + half, error)


def difference_of_shares(first: Interval, second: Interval) -> Interval:
    """First minus second, from their Wilson intervals (Newcombe 1998, method 10)."""
    n = first.n + second.n
    if first.estimate is None or second.estimate is None:
        return Interval(n, reason="nothing was counted on one side")
    assert first.low is not None and first.high is not None and second.low is not None and second.high is not None
    estimate = first.estimate - second.estimate
    below = math.hypot(first.estimate - first.low, second.high - second.estimate)
    above = math.hypot(first.high - first.estimate, second.estimate - second.low)
    return Interval(n, estimate, estimate - below, estimate + above)
