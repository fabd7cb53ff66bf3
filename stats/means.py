"""Means and tests in which the expert, not the rating, is the independent unit."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from stats.inputs import Codes, Floats, Values, encode_scored, group_means
from stats.intervals import NEGLIGIBLE, Interval, t_interval, wilson

Alternative = Literal["two-sided", "less"]

_EXACT_FLIPS_UP_TO = 14
_FLIP_DRAWS = 10_000


@dataclass(frozen=True)
class ExpertMean:
    """`mean.n` counts experts. `spread` is the standard deviation of single ratings."""

    mean: Interval
    ratings: int
    spread: float | None = None
    bad_share: Interval | None = None


def expert_mean(
    values: Values,
    experts: Values,
    *,
    tasks: Values | None = None,
    bad_at_most: float | None = None,
    confidence: float = 0.95,
) -> ExpertMean:
    """The mean of the experts' means, with its t interval. Pass `tasks` where several experts rate the same task.

    `bad_at_most` adds the share of ratings at or below that value, weighted in the same way.
    """
    scores, codes = _clusters(values, experts, tasks)
    if not len(scores):
        nothing = Interval(0, reason="no ratings")
        return ExpertMean(nothing, 0, bad_share=None if bad_at_most is None else nothing)
    return ExpertMean(
        _mean_of_means(scores, codes, confidence),
        len(scores),
        float(scores.std(ddof=1)) if len(scores) > 1 else None,
        None if bad_at_most is None else _share((scores <= bad_at_most).astype(float), codes, confidence),
    )


def expert_share(hits: Values, experts: Values, *, tasks: Values | None = None, confidence: float = 0.95) -> Interval:
    """A share of true values, with Wilson's interval at the sample size that clustering leaves (Kish 1965)."""
    scores, codes = _clusters(hits, experts, tasks)
    return _share(scores, codes, confidence) if len(scores) else Interval(0, reason="no ratings")


def _clusters(values: Values, experts: Values, tasks: Values | None) -> tuple[Floats, list[Codes]]:
    scores, encoded = encode_scored(values, *([experts] if tasks is None else [experts, tasks]))
    return scores, [codes for codes, _ in encoded]


def clustered_error(influence: Floats, expert_codes: Codes, task_codes: Codes | None = None) -> float:
    """The standard error of an estimate whose error is the sum of `influence`.

    Experts who share a task covary, and that is added as in two-way clustering (Cameron, Gelbach and Miller 2011).
    """
    totals = np.bincount(expert_codes, influence)
    variance = totals @ totals * len(totals) / max(len(totals) - 1, 1)
    if task_codes is not None:
        by_task = np.bincount(task_codes, influence)
        by_both = np.bincount(np.unique(task_codes * len(totals) + expert_codes, return_inverse=True)[1], influence)
        variance += max(float(by_task @ by_task - by_both @ by_both), 0)
    return math.sqrt(variance)


def _mean_of_means(scores: Floats, codes: list[Codes], confidence: float) -> Interval:
    sizes = np.bincount(codes[0])
    estimate = group_means(codes[0], scores).mean()
    error = clustered_error((scores - estimate) / (sizes[codes[0]] * len(sizes)), *codes)
    return t_interval(estimate, error, len(sizes), confidence, "expert")


def _share(hits: Floats, codes: list[Codes], confidence: float) -> Interval:
    mean = _mean_of_means(hits, codes, confidence)
    if mean.n < 2 or mean.estimate is None:
        return mean
    share, size = min(max(mean.estimate, 0), 1), float(mean.n)
    if mean.high is not None:
        # The size at which independent ratings would give the same width as the t interval.
        equivalent = share * (1 - share) * (special.ndtri((1 + confidence) / 2) / (mean.high - share)) ** 2
        size = min(max(equivalent, 1), len(hits))
    return replace(wilson(share * size, size, confidence=confidence), n=mean.n, estimate=share)


def p_value_against_zero(mean: Interval, alternative: Alternative = "two-sided") -> float | None:
    """The t test behind an expert mean. Where all experts give one value, the exact sign-flip test takes its place."""
    if mean.estimate is None or mean.n < 2:
        return None
    if mean.standard_error is None:
        extreme = mean.estimate < -NEGLIGIBLE if alternative == "less" else abs(mean.estimate) > NEGLIGIBLE
        below = 0.5**mean.n if extreme else 1.0
    else:
        t = mean.estimate / mean.standard_error
        below = float(special.stdtr(mean.n - 1, t if alternative == "less" else -abs(t)))
    return below if alternative == "less" else min(2 * below, 1.0)


def sign_flip_p_value(values: Values, experts: Values, *, seed: int = 0) -> float | None:
    """A two-sided test in which ratings weigh equally: flip the sign of each expert's total (Fisher 1935).

    It is exact for few experts and sampled for many. It takes six experts to get below 0.05.
    """
    scores, (expert_codes,) = _clusters(values, experts, None)
    totals = np.bincount(expert_codes, scores)
    if len(totals) < 2:
        return None
    exact = len(totals) <= _EXACT_FLIPS_UP_TO
    generator = np.random.default_rng(seed)
    sums = np.zeros(1 if exact else _FLIP_DRAWS)
    for total in np.sort(totals):
        if exact:
            sums = np.concatenate([sums + total, sums - total])
        else:
            sums += np.where(generator.random(_FLIP_DRAWS) < 0.5, total, -total)
    extreme = np.count_nonzero(np.abs(sums) >= abs(totals.sum()) - NEGLIGIBLE)
    return float(extreme / len(sums) if exact else (extreme + 1) / (len(sums) + 1))
