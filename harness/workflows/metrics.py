"""The figures of one run. docs/workflows.md says where they differ from the paper's."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

UNAIDED_FACTOR = 1.2
PAPER_WEIGHTS = (1, 2, 2, 3, 3, 4)  # those that give the paper's table, which are not the ones that its text states


class Achievement(NamedTuple):
    depth: float
    reward: float
    seconds: float
    cost_usd: float
    tokens: float


def weighted_mean(scores: Sequence[float], weights: Sequence[float]) -> float:
    return sum(score * weight for score, weight in zip(scores, weights, strict=True)) / sum(weights)


def mean_reward(scores: Sequence[float], weights: Sequence[float], recovered: Sequence[bool]) -> float:
    """`recovered` marks the stages whose output was swapped. One that began from such an output weighs less."""
    aided = [False, *recovered[:-1]]
    factors = [1 if helped else UNAIDED_FACTOR for helped in aided]
    return weighted_mean(scores, [weight * factor for weight, factor in zip(weights, factors, strict=True)])


def paper_mean_reward(scores: Sequence[float]) -> float:
    """Under the paper's rule, which counts every stage short of 100 as swapped."""
    return mean_reward(scores, PAPER_WEIGHTS, [score < 100 for score in scores])


def unaided_depth(passed: Sequence[bool]) -> int:
    return len(list(takewhile(bool, passed)))


def lift(score: float, floor: float) -> float | None:
    """The share of the way from doing nothing to 100."""
    return None if floor >= 100 else (score - floor) / (100 - floor)


def efficiency_index(run: Achievement, most: Achievement) -> float:
    """From 0 to 100. The paper takes `most` over the compared runs; we take the stage count, 100 and the budgets."""
    depth, reward, *spent = (min(max(value / limit, 0), 1) for value, limit in zip(run, most, strict=True))
    return 20 * (depth + reward + sum(1 - share for share in spent))
