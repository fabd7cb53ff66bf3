"""How often the cross-check's intervals cover the truth: `python -m bench.cross_check`."""

import numpy as np
from scipy import stats

from stats.correlation import order_agreement, rank_correlation
from stats.inputs import Floats

REPLICATIONS, RUNS_OF_A_TASK, MANY = 2000, 3, 300_000
SIGNALS = {"continuous": None, "three levels": [-1.5, -0.5], "yes or no, 90% yes": [-1.9]}


def simulate(chance: np.random.Generator, tasks: int, cuts: list[float] | None) -> tuple[Floats, ...]:
    """A signal and a score share each task's difficulty and each run's luck, and the signal has noise of its own."""
    shape = (tasks, RUNS_OF_A_TASK)
    shared = chance.normal(size=(tasks, 1)) + 0.7 * chance.normal(size=shape)
    signal = shared + 0.7 * chance.normal(size=(tasks, 1)) + 0.5 * chance.normal(size=shape)
    score = np.round(shared + 0.5 * chance.normal(size=shape))
    task = np.repeat(np.arange(tasks), RUNS_OF_A_TASK).astype(float)
    return (np.digitize(signal, cuts).astype(float) if cuts else signal), score, task


def gaps(values: Floats) -> Floats:
    return (values - np.roll(values, 1, axis=1)).ravel()


def main() -> None:
    chance = np.random.default_rng(0)
    print("Signal | Tasks | Rho covered | Agreement covered")
    for name, cuts in SIGNALS.items():
        signal, score, task = simulate(chance, MANY, cuts)
        truths = [
            stats.spearmanr(signal.ravel(), score.ravel()).statistic,
            order_agreement(gaps(signal), gaps(score), task).estimate,
        ]
        for tasks in (10, 30, 100):
            covered: list[list[bool]] = [[], []]
            for _ in range(REPLICATIONS):
                signal, score, task = simulate(chance, tasks, cuts)
                found = (
                    rank_correlation(signal.ravel(), score.ravel(), task),
                    order_agreement(gaps(signal), gaps(score), task),
                )
                for hits, interval, truth in zip(covered, found, truths, strict=True):
                    if interval.low is not None and interval.high is not None and truth is not None:
                        hits.append(interval.low <= truth <= interval.high)
            print(name, tasks, *(f"{np.mean(hits):.1%} of {len(hits)}" for hits in covered), sep=" | ")


if __name__ == "__main__":
    main()
