"""Good, Same, Bad. An outcome is 1 where the candidate was better, 0 where it was the same and -1 where worse."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from stats.inputs import StatsError, Values, as_outcomes, encode, group_means, same_length
from stats.intervals import Interval, t_interval
from stats.means import clustered_error, expert_mean, p_value_against_zero

Conclusion = Literal["better", "worse", "same", "inconclusive"]


@dataclass(frozen=True)
class Gsb:
    """`score`, `p_value` and `conclusion` weigh experts equally. `pooled_score` is (good - bad) / all ratings.

    `sign_test_p` takes tasks as independent, which they seldom are.
    """

    good: int
    same: int
    bad: int
    score: Interval
    p_value: float | None
    conclusion: Conclusion
    margin: float | None
    pooled_score: float | None
    sign_test_p: float | None

    @property
    def win_rate(self) -> float | None:
        """With ties as half wins."""
        return None if self.score.estimate is None else (1 + self.score.estimate) / 2


def gsb(
    outcomes: Values,
    experts: Values | None = None,
    *,
    tasks: Values | None = None,
    margin: float | None = None,
    confidence: float = 0.95,
) -> Gsb:
    """The score from -1 to 1, with a t test on the experts' means. Without `experts`, the exact sign test on tasks.

    The conclusion is "same" only if the whole interval lies within `margin` of zero, so choose that beforehand.
    """
    if margin is not None and not margin > 0:
        raise StatsError("The margin must be above 0.")
    same_length(outcomes, experts, tasks)
    results = as_outcomes(outcomes)
    good, same, bad = (int(np.count_nonzero(results == outcome)) for outcome in (1, 0, -1))
    if not len(results):
        return Gsb(0, 0, 0, Interval(0, reason="no ratings"), None, "inconclusive", margin, None, None)

    by_task = results if tasks is None else group_means(encode(tasks)[0], results)
    won, lost = np.count_nonzero(by_task > 0), np.count_nonzero(by_task < 0)
    sign_test_p = min(2 * float(special.bdtr(min(won, lost), won + lost, 0.5)), 1.0) if won + lost else 1.0
    p_value: float | None = sign_test_p
    if experts is None:
        error = by_task.std() / np.sqrt(max(len(by_task) - 1, 1))
        score = t_interval(by_task.mean(), error, len(by_task), confidence, "task")
    else:
        score = expert_mean(results, experts, tasks=tasks, confidence=confidence).mean
        p_value = p_value_against_zero(score)
    if same == len(results) and score.n > 1:
        # Nothing but "Same" has no spread, yet it does bound the share of experts or tasks that would differ.
        bound = 1 - (1 - confidence) ** (1 / score.n)
        score = replace(score, low=-bound, high=bound, reason=None)
    score = score.clipped(-1, 1)
    conclusion = _conclude(score, p_value is not None and p_value < 1 - confidence, margin)
    return Gsb(good, same, bad, score, p_value, conclusion, margin, (good - bad) / len(results), sign_test_p)


def _conclude(score: Interval, significant: bool, margin: float | None) -> Conclusion:
    if margin and score.low is not None and score.high is not None and -margin < score.low and score.high < margin:
        return "same"
    if significant and score.estimate:
        return "better" if score.estimate > 0 else "worse"
    return "inconclusive"


def position_bias(
    outcomes: Values, candidate_first: Values, experts: Values | None = None, *, confidence: float = 0.95
) -> Interval:
    """What coming first adds to an arm's GSB score: half the gap between the candidate's score first and second.

    It serves for the order shown and for the order run.
    """
    same_length(outcomes, candidate_first, experts)
    results, side = as_outcomes(outcomes), np.asarray(candidate_first, dtype=bool).astype(np.intp)
    clusters = np.arange(len(results)) if experts is None else encode(experts)[0]
    n = len(np.unique(clusters))
    if len(np.unique(side)) < 2:
        return Interval(n, reason="the candidate was never on both sides, so side and strength cannot be told apart")
    means = group_means(side, results)
    influence = (results - means[side]) * (side - 0.5) / np.bincount(side)[side]
    unit = "rating" if experts is None else "expert"
    return t_interval((means[1] - means[0]) / 2, clustered_error(influence, clusters), n, confidence, unit).clipped(
        -1, 1
    )
