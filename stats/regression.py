"""Change across rounds: tests for a drop, with a promised rate of false alerts, and the direction of a trend."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from stats.inputs import StatsError, Values, as_array, as_numbers, check_share, encode, same_length
from stats.intervals import NEGLIGIBLE, Interval, t_interval
from stats.means import clustered_error, expert_mean, p_value_against_zero
from stats.power import smallest_detectable

WATCH_LEVEL = 0.05

Outcome = Literal["alert", "watch", "none", "untestable"]


def alpha_to_spend(look: int, *, dimensions: int, planned_looks: int | None = None, total: float = 0.05) -> float:
    """The level for each dimension's test at the `look`-th test of a series, counted from 1.

    The levels sum to `total` at most, so by Bonferroni's inequality that bounds the chance of any false alert,
    whatever the dependence. Past the planned looks nothing is left to spend.
    """
    check_share("total", total)
    if look < 1 or dimensions < 1 or (planned_looks is not None and planned_looks < 1):
        raise StatsError("Looks and dimensions are counted from 1.")
    if planned_looks is None:
        return total / (look * (look + 1) * dimensions)
    return total / (planned_looks * dimensions) if look <= planned_looks else 0.0


@dataclass(frozen=True)
class RegressionTest:
    """`change` is negative for a drop, and `change.n` counts the experts on both sides.

    "watch" is significant only before the correction, and is no alert. Only an `anchored` alert shows that the arm
    regressed; another shows that scores fell, which harder tasks also cause.
    """

    outcome: Outcome
    change: Interval
    p_value: float | None
    level: float
    anchored: bool
    smallest_detectable_drop: float | None
    reason: str | None


def anchored_test(
    candidate_scores: Values, anchor_scores: Values, experts: Values, *, level: float, tasks: Values | None = None
) -> RegressionTest:
    """A one-sided t test across experts. Each entry is one expert's two scores on one task."""
    same_length(candidate_scores, anchor_scores)
    differences = as_numbers(candidate_scores) - as_numbers(anchor_scores)
    return _test_drop(expert_mean(differences, experts, tasks=tasks).mean, level, anchored=True)


def paired_by_expert_test(
    scores: Values,
    experts: Values,
    baseline_scores: Values,
    baseline_experts: Values,
    *,
    level: float,
    tasks: Values | None = None,
    baseline_tasks: Values | None = None,
) -> RegressionTest:
    """A one-sided t test of each expert's mean against their own mean in the baseline round, on other tasks.

    Pass both rounds' tasks where several experts rate the same task.
    """
    now, before = _ratings(scores, experts, tasks), _ratings(baseline_scores, baseline_experts, baseline_tasks)
    both = pd.concat([now.assign(sign=1), before.assign(sign=-1)], ignore_index=True)
    both = both[both.groupby("expert", sort=False)["sign"].transform("nunique") == 2]
    if both.empty:
        return _test_drop(Interval(0, reason="no ratings"), level, anchored=False)
    expert_codes, returning = encode(both["expert"])
    weights = both["sign"] / both.groupby(["expert", "sign"], sort=False)["score"].transform("size") / len(returning)
    parts = (weights * both["score"]).groupby(both["sign"]).sum()
    influence = weights * (both["score"] - both["sign"].map(parts) * both["sign"])
    task_codes = both.groupby(["sign", "task"], sort=False).ngroup().to_numpy()
    error = clustered_error(influence.to_numpy(), expert_codes, task_codes)
    return _test_drop(t_interval(parts.sum(), error, len(returning), unit="expert"), level, anchored=False)


def _ratings(scores: Values, experts: Values, tasks: Values | None) -> pd.DataFrame:
    same_length(scores, experts, tasks)
    columns = {"expert": as_array(experts), "task": np.arange(len(scores)) if tasks is None else as_array(tasks)}
    return pd.DataFrame({"score": as_numbers(scores)} | columns).dropna(subset="score")


def _test_drop(change: Interval, level: float, *, anchored: bool) -> RegressionTest:
    if not 0 <= level < 1:
        raise StatsError("The level must be from 0 to below 1.")
    p_value = p_value_against_zero(change, "less")
    if p_value is None:
        return RegressionTest("untestable", change, None, level, anchored, None, "fewer than two experts on both sides")
    outcome: Outcome = "alert" if p_value < level else "watch" if p_value < WATCH_LEVEL else "none"
    if not level or change.standard_error is None:
        reason = change.reason if level else "the planned looks are used up; start a new series"
        return RegressionTest(outcome, change, p_value, level, anchored, None, reason)
    detectable = smallest_detectable(change.standard_error, change.n, level=level, one_sided=True)
    return RegressionTest(outcome, change, p_value, level, anchored, detectable, None)


@dataclass(frozen=True)
class Trend:
    """`change` is the fitted change from the first round to the last, and `change.n` counts rounds."""

    direction: Literal["rising", "falling", "steady", "too_noisy"]
    change: Interval
    margin: float


def trend(means: Values, standard_errors: Values | None = None, *, margin: float, confidence: float = 0.95) -> Trend:
    """Fit a line to the rounds' means, in order, by least squares. "steady" needs the interval inside `margin`.

    The interval is the wider of what the scatter about the line gives and what the rounds' own errors give, since
    the first sees tasks that differ by round and the second guards against a line that fits by luck.
    """
    check_share("confidence", confidence)
    same_length(means, standard_errors)
    heights = as_numbers(means)
    known = np.flatnonzero(~np.isnan(heights))
    if (n := len(known)) < 3:
        return Trend("too_noisy", Interval(n, reason="a trend needs three rounds"), margin)
    positions = (known - known.mean()) / np.ptp(known)
    leverage = positions / (positions @ positions)
    heights = heights[known] - heights[known].mean()
    change = float(leverage @ heights)
    scatter = ((heights - change * positions) ** 2).sum() / (n - 2)
    half = special.stdtrit(n - 2, (1 + confidence) / 2) * math.sqrt(scatter * (leverage @ leverage))
    if standard_errors is not None:
        errors = np.nan_to_num(as_numbers(standard_errors)[known])
        half = max(half, special.ndtri((1 + confidence) / 2) * np.linalg.norm(leverage * errors))
    if half <= NEGLIGIBLE:
        return Trend("too_noisy", Interval(n, change, reason="no scatter and no errors, so no interval"), margin)
    low, high = float(change - half), float(change + half)
    interval = Interval(n, change, low, high)
    if -margin < low and high < margin:
        return Trend("steady", interval, margin)
    return Trend("rising" if low > 0 else "falling" if high < 0 else "too_noisy", interval, margin)


def shares_differ(hits: int, total: int, other_hits: int, other_total: int) -> float:
    """The two-sided p-value of Fisher's exact test that two shares are equal."""
    both = hits + other_hits
    splits = np.arange(max(both - other_total, 0), min(both, total) + 1)
    cells = (splits, total - splits, both - splits, other_total - both + splits)
    log_chances = -sum(special.gammaln(cell + 1) for cell in cells)
    chances = special.softmax(log_chances)
    return min(float(chances[chances <= chances[hits - splits[0]] * (1 + 1e-7)].sum()), 1.0)
