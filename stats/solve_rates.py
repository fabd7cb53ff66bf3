"""Solve rates, in which the task is the independent unit. Each input maps a task to whether each attempt solved it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from stats.intervals import NEGLIGIBLE, Interval, t_interval
from stats.means import expert_share, sign_flip_p_value

Task = TypeVar("Task", bound=Hashable)


def solve_rate(attempts: Mapping[Task, Sequence[bool]]) -> Interval:
    """The mean over tasks of the share of attempts that solved it.

    The interval is Wilson's, at the sample size that repeating the tasks leaves. Resampling tasks would give no width
    at 0 or 1, and too little on a small benchmark.
    """
    tried = [outcomes for outcomes in attempts.values() if outcomes]
    if not tried:
        return Interval(0, reason="no attempt has been graded")
    if len(tried) == 1:
        return Interval(1, float(np.mean(tried[0])), reason="one task gives no interval")
    tasks = [task for task, outcomes in enumerate(tried) for _ in outcomes]
    return expert_share([float(solved) for outcomes in tried for solved in outcomes], tasks)


@dataclass(frozen=True)
class RateChange:
    """On the tasks that both tried. `gained` and `lost` count the tasks whose share rose and fell."""

    difference: Interval
    gained: int
    lost: int
    p_value: float | None

    @property
    def is_clear(self) -> bool:
        return self.p_value is not None and self.p_value < 0.05


def rate_change(before: Mapping[Task, Sequence[bool]], after: Mapping[Task, Sequence[bool]]) -> RateChange:
    """The mean of the per-task differences, with its t interval and an exact sign-flip test."""
    shared = [task for task, outcomes in after.items() if outcomes and before.get(task)]
    if not shared:
        return RateChange(Interval(0, reason="they share no graded task"), 0, 0, None)
    steps = np.array([np.mean(after[task]) - np.mean(before[task]) for task in shared])
    error = steps.std(ddof=1) / np.sqrt(len(steps)) if len(steps) > 1 else 0.0
    return RateChange(
        t_interval(steps.mean(), error, len(steps), unit="task").clipped(-1, 1),
        int((steps > NEGLIGIBLE).sum()),
        int((steps < -NEGLIGIBLE).sum()),
        sign_flip_p_value(steps, np.arange(len(steps))),
    )
