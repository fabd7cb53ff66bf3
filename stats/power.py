"""How many experts and tasks a study needs, and what a given study could detect."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy import special

from stats.inputs import StatsError, Values, check_share, encode_scored, group_means

MAX_EXPERTS = 100_000


@dataclass(frozen=True)
class Plan:
    experts: int
    tasks_each: int
    power: float

    @property
    def tasks(self) -> int:
        return self.experts * self.tasks_each


def _check_positive(**amounts: float) -> None:
    for name, amount in amounts.items():
        if not 1e-9 < amount < math.inf:
            raise StatsError(f"The {name.replace('_', ' ')} must be above 0.")


def _z_squared(level: float, power: float) -> float:
    check_share("level", level)
    check_share("power", power)
    return float(special.ndtri(1 - level / 2) + special.ndtri(power)) ** 2


def gsb_spread(score: float, tie_share: float) -> float:
    """The standard deviation of GSB outcomes, to plan a GSB study with `plan_study`."""
    if not 0 <= tie_share < 1 or abs(score) > 1 - tie_share:
        raise StatsError("The tie share must be below 1, and leave room for the score.")
    return math.sqrt(1 - tie_share - score**2)


def tasks_for_gsb(score: float, tie_share: float, *, level: float = 0.05, power: float = 0.8) -> int:
    """Independent tasks for the two-sided sign test. The last term pays for the test being exact."""
    _check_positive(score=abs(score))
    variance_under_null = gsb_spread(score, tie_share) ** 2 + score**2
    return math.ceil(_z_squared(level, power) * variance_under_null / score**2 + 2 / abs(score))


def tasks_for_mean(change: float, spread: float, *, level: float = 0.05, power: float = 0.8) -> int:
    """Independent tasks for a two-sided test of paired differences whose standard deviation is `spread`."""
    _check_positive(change=abs(change), spread=spread)
    return math.ceil(_z_squared(level, power) * (spread / change) ** 2)


def design_error(spread: float, experts: int, tasks_each: int, correlation: float) -> float:
    """The standard error of a mean when one expert's ratings correlate (Kish's design effect)."""
    _check_positive(spread=spread, number_of_experts=experts, number_of_tasks=tasks_each)
    if not 0 <= correlation <= 1:
        raise StatsError("The within-expert correlation must be from 0 to 1.")
    return spread * math.sqrt((1 + (tasks_each - 1) * correlation) / (experts * tasks_each))


def _critical_t(experts: int, level: float, one_sided: bool) -> float:
    check_share("level", level)
    if experts < 2:
        raise StatsError("A test needs two experts or more.")
    return -float(special.stdtrit(experts - 1, level if one_sided else level / 2))


def study_power(
    change: float,
    spread: float,
    *,
    experts: int,
    tasks_each: int,
    correlation: float,
    level: float = 0.05,
    one_sided: bool = False,
) -> float:
    """The chance that the t test on expert means finds the change, in its true direction, from the noncentral t."""
    shift = abs(change) / design_error(spread, experts, tasks_each, correlation)
    missed = special.nctdtr(experts - 1, shift, _critical_t(experts, level, one_sided))
    return 1 - float(np.nan_to_num(missed))  # SciPy gives NaN where the chance of a miss underflows.


def plan_study(
    change: float,
    spread: float,
    *,
    tasks_each: int,
    correlation: float,
    level: float = 0.05,
    power: float = 0.8,
    one_sided: bool = False,
) -> Plan:
    """The fewest experts who reach the power with `tasks_each` tasks. For alerts, pass the level spent, one-sided."""
    check_share("power", power)

    def reached(experts: int) -> float:
        return study_power(
            change,
            spread,
            experts=experts,
            tasks_each=tasks_each,
            correlation=correlation,
            level=level,
            one_sided=one_sided,
        )

    experts = bisect_left(range(MAX_EXPERTS + 1), power, lo=2, key=reached)
    if experts > MAX_EXPERTS:
        raise StatsError(f"So small a change needs more than {MAX_EXPERTS:,} experts. Plan for a larger one.")
    return Plan(experts, tasks_each, reached(experts))


def smallest_detectable(
    standard_error: float, experts: int, *, level: float = 0.05, power: float = 0.8, one_sided: bool = False
) -> float:
    """The true change that a t test with this standard error would find with the given power."""
    check_share("power", power)
    critical = _critical_t(experts, level, one_sided)
    shift = float(special.nctdtrinc(experts - 1, 1 - power, critical))
    if not math.isfinite(shift):  # With a huge critical value only the doubt about the spread matters.
        shift = critical * math.sqrt(special.chdtri(experts - 1, 1 - power) / (experts - 1))
    return standard_error * shift


def within_expert_correlation(values: Values, experts: Values) -> float | None:
    """The share of variance that lies between experts, by one-way ANOVA, to plan from earlier rounds.

    None without two experts, a repeated expert and some variation.
    """
    scores, ((codes, ids),) = encode_scored(values, experts)
    if not 2 <= len(ids) < len(scores) or np.ptp(scores) == 0:
        return None
    sizes, means = np.bincount(codes), group_means(codes, scores)
    between = sizes @ (means - scores.mean()) ** 2 / (len(ids) - 1)
    within = ((scores - means[codes]) ** 2).sum() / (len(scores) - len(ids))
    typical_size = (len(scores) - sizes @ sizes / len(scores)) / (len(ids) - 1)
    return max(float((between - within) / (between + (typical_size - 1) * within)), 0.0)
