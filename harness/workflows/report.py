"""Figures over several runs of one agent on one workflow. The run is the independent unit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from harness.workflows.failures import FailureType
from harness.workflows.metrics import lift
from harness.workflows.results import SPENDING, FinishedRun, Mode
from stats.intervals import Interval, wilson
from stats.samples import difference_of_means, difference_of_shares, sample_mean

Figure = dict[str, Any]  # an Interval as plain data


def report_on(runs: Sequence[FinishedRun]) -> dict[str, Any]:
    """Takes at least one run. Void and unfinished runs have no place here."""
    recovery, cascade = ([run for run in runs if run.mode == mode] for mode in (Mode.RECOVERY, Mode.CASCADE))
    gain = Interval(len(runs), reason="it takes runs in both modes")
    if recovery and cascade:
        gain = difference_of_means(*([run.weighted_mean for run in each] for each in (recovery, cascade)), unit="run")
    return {
        "modes": {each[0].mode: _mode(each) for each in (recovery, cascade) if each},
        "recovery_gain": asdict(gain.clipped(-100, 100)),
        "propagation": [_propagation(index, recovery, cascade) for index in range(1, len(runs[0].plan))],
        "failure_types": _failure_types(runs),
    }


def _mean(values: Sequence[float | None], most: float = float("inf"), least: float = 0) -> Figure:
    return asdict(sample_mean([value for value in values if value is not None], unit="run").clipped(least, most))


def _mode(runs: list[FinishedRun]) -> dict[str, Any]:
    indexes, reasons = zip(*(run.efficiency() for run in runs), strict=True)
    # A mean of only the runs that have an index would flatter an agent by leaving out its worst.
    withheld = next(filter(None, reasons), None)
    return {
        "runs": len(runs),
        "mean_reward": _mean([run.mean_reward for run in runs], 100),
        "weighted_mean": _mean([run.weighted_mean for run in runs], 100),
        "unaided_depth": _mean([run.unaided_depth for run in runs], len(runs[0].plan)),
        "efficiency_index": asdict(Interval(len(runs), reason=withheld.replace("the run", "a run")))
        if withheld
        else _mean(indexes, 100),
        **{name: _mean([run.total(name) for run in runs]) for name in (*SPENDING, "commands")},
        "stages": [_stage(index, runs) for index in range(len(runs[0].plan))],
    }


def _stage(index: int, runs: list[FinishedRun]) -> dict[str, Any]:
    results, planned = [run.stages[index] for run in runs], runs[0].plan[index]
    lifts = [lift(result.score, planned.floor[runs[0].mode]) for result in results]
    return {
        "name": planned.name,
        "completion": asdict(wilson(sum(result.passed for result in results), len(runs))),
        "perfect": asdict(wilson(sum(result.score == 100 for result in results), len(runs))),
        "score": _mean([result.score for result in results], 100),
        "lift": _mean(lifts, 1, least=float("-inf")),
        **{name: _mean([getattr(result, name) for result in results]) for name in (*SPENDING, "commands")},
    }


def _propagation(index: int, recovery: list[FinishedRun], cascade: list[FinishedRun]) -> dict[str, Any]:
    """How much more often the stage fails after an earlier failure when that is passed on than when it is repaired."""
    shares = {}
    for mode, runs in ((Mode.CASCADE, cascade), (Mode.RECOVERY, recovery)):
        after_failure = [run for run in runs if run.unaided_depth < index]
        shares[mode.value] = wilson(sum(not run.stages[index].passed for run in after_failure), len(after_failure))
    difference = difference_of_shares(*shares.values())
    if difference.estimate is None:
        difference = replace(difference, reason="it takes an earlier failure in each mode")
    figures = {name: asdict(share) for name, share in (shares | {"difference": difference}).items()}
    return {"name": (recovery or cascade)[0].plan[index].name, **figures}


def _failure_types(runs: Sequence[FinishedRun]) -> list[dict[str, Any]]:
    """A run's failures are not independent, so the share is that of runs whose first failure has the type."""
    stages = Counter(stage.failure_type for run in runs for stage in run.stages if not stage.passed)
    first = Counter(run.stages[run.unaided_depth].failure_type for run in runs if run.unaided_depth < len(run.plan))
    return [
        {
            "type": kind.value,
            "stages": stages[kind],
            "first_failures": first[kind],
            "share_of_first_failures": asdict(wilson(first[kind], first.total())),
        }
        for kind in FailureType
    ]
