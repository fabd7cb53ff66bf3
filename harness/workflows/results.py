"""What a run records, as plain data, and the figures that follow from it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from harness.workflows import metrics

SPENDING = {"seconds": "time", "tokens": "tokens", "cost_usd": "cost"}


class Mode(StrEnum):
    RECOVERY = "recovery"
    CASCADE = "cascade"


@dataclass(frozen=True)
class StagePlan:
    """What a stage's score is read against. `floor` is what doing nothing scores, by mode."""

    name: str
    weight: float
    pass_mark: float
    budget: dict[str, float | None]
    floor: dict[str, float]


@dataclass(frozen=True)
class StageResult:
    """Counts are None where the agent left no trace, or one that cannot tell."""

    name: str
    score: float
    passed: bool
    recovered: bool  # its output was swapped for the reference, after the score was fixed
    seconds: float
    tokens: int | None = None
    cost_usd: float | None = None
    commands: int | None = None
    failed_commands: int | None = None
    tool_calls: int | None = None
    over_budget: list[str] = field(default_factory=list)
    exit_status: int = 0
    failure_type: str | None = None
    failure_evidence: str = ""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class FinishedRun:
    plan: Sequence[StagePlan]
    mode: str
    stages: Sequence[StageResult]

    @property
    def mean_reward(self) -> float:
        recovered = [stage.recovered for stage in self.stages]
        return metrics.mean_reward([stage.score for stage in self.stages], self._weights, recovered)

    @property
    def weighted_mean(self) -> float:
        return metrics.weighted_mean([stage.score for stage in self.stages], self._weights)

    @property
    def floor(self) -> float:
        return metrics.weighted_mean([stage.floor[self.mode] for stage in self.plan], self._weights)

    @property
    def unaided_depth(self) -> int:
        return metrics.unaided_depth([stage.passed for stage in self.stages])

    @property
    def _weights(self) -> list[float]:
        return [stage.weight for stage in self.plan]

    def total(self, name: str) -> float | None:
        return _total([getattr(stage, name) for stage in self.stages])

    def efficiency(self) -> tuple[float | None, str | None]:
        """The index, or why it is withheld."""
        if self.weighted_mean <= self.floor + 1e-9:
            return None, "the run did not beat doing nothing"
        spent, allowed = {}, {}
        for name, word in SPENDING.items():
            if (budget := _total([stage.budget[name] for stage in self.plan])) is None:
                return None, f"a stage has no budget for {word}"
            if (amount := self.total(name)) is None:
                return None, f"a stage has no trace that gives its {word}"
            spent[name], allowed[name] = amount, budget
        run = metrics.Achievement(self.unaided_depth, self.mean_reward, **spent)
        return metrics.efficiency_index(run, metrics.Achievement(len(self.plan), 100, **allowed)), None


def _total(values: list[float | None]) -> float | None:
    return None if None in values else sum(filter(None, values))


def describe_run(plan: Sequence[StagePlan], mode: str, stages: Sequence[StageResult]) -> dict[str, Any]:
    """The JSON of the command and the API. Its figures are null until every stage has finished."""
    described = [
        asdict(stage) | {"floor": planned.floor[mode], "lift": _short(metrics.lift(stage.score, planned.floor[mode]))}
        for stage, planned in zip(stages, plan, strict=False)
    ]
    run = FinishedRun(plan, mode, stages) if stages and len(stages) == len(plan) else None
    index, withheld = run.efficiency() if run else (None, "the run did not finish")
    scores = ("mean_reward", "weighted_mean", "floor", "unaided_depth")
    return {
        "stages": described,
        **{name: _short(getattr(run, name)) if run else None for name in scores},
        "efficiency_index": _short(index),
        "efficiency_withheld": withheld,
        **{name: _short(run.total(name)) if run else None for name in (*SPENDING, "commands")},
    }


def _short(number: float | None) -> float | None:
    return None if number is None else round(number, 6)
