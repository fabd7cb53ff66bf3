"""Checks the statistics' coverage, error rates and power on simulated data. Exits with 1 if one misses its range.

python -m bench.stats_simulations [--seed N] [NAME ...]
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import special

from stats.alpha import alpha
from stats.bradley_terry import bradley_terry
from stats.gsb import gsb
from stats.inputs import Floats
from stats.means import expert_mean
from stats.power import study_power
from stats.raters import rater_quality
from stats.regression import alpha_to_spend, anchored_test
from stats.severity import owner_generosity

CUTS = [-1.5, -0.5, 0.5, 1.5]
ROUNDS, DIMENSIONS, EXPERTS, TASKS_EACH = 12, 5, 20, 10


@dataclass(frozen=True)
class Rate:
    name: str
    hits: list[bool] | list[float]
    lowest: float = 0
    highest: float = 1


def ratings(generator: Generator, items: int, severity: Floats | float = 0) -> Floats:
    """Three ratings of each item on a five-level scale."""
    latent = generator.normal(size=(items, 1)) + generator.normal(0, 0.55, (items, 3)) + severity
    return np.digitize(latent, CUTS).ravel() + 1.0


def covers(low: float | None, high: float | None, truth: float | None) -> bool:
    return low is not None and high is not None and truth is not None and low <= truth <= high


def alpha_coverage(generator: Generator) -> Iterator[Rate]:
    truth = alpha(np.arange(1_500_000) // 3, ratings(generator, 500_000), level="ordinal", draws=0).estimate
    for items in (50, 100, 300):
        runs = (
            alpha(np.arange(3 * items) // 3, ratings(generator, items), level="ordinal", seed=run)
            for run in range(1000)
        )
        yield Rate(f"Alpha interval covers, {items} items", [covers(r.low, r.high, truth) for r in runs], 0.91, 0.97)


def rater_flags(generator: Generator) -> Iterator[Rate]:
    caught, wronged, harsh = [], [], []
    for _ in range(1000):
        # 20 raters in threes, so that each shares exactly 30 items. Rater 0 clicks at random, and rater 1 is harsh.
        orders = [generator.permutation(20) for _ in range(10)]
        raters = np.concatenate([np.column_stack([np.roll(order, shift) for shift in range(3)]) for order in orders])
        severity = generator.normal(0, 0.3, 20)
        severity[1] = -0.8
        values = np.where(raters.ravel() == 0, generator.integers(1, 6, 600), ratings(generator, 200, severity[raters]))
        flagged = set(rater_quality(np.arange(600) // 3, raters.ravel(), values).flagged)
        caught.append(0 in flagged)
        wronged.append(bool(flagged - {0}))
        harsh.append(1 in flagged)
    yield Rate("Random clicker is flagged", caught, lowest=0.9)
    yield Rate("Some honest rater is flagged", wronged, highest=0.07)
    yield Rate("Harsh but consistent rater is flagged", harsh, highest=0.02)


def generosity_coverage(generator: Generator) -> Iterator[Rate]:
    owners, hits = np.arange(600) // 20, []
    for _ in range(1000):
        quality = generator.normal(size=600)
        own = quality + generator.normal(0.4, 0.3, 30)[owners] + generator.normal(0, 0.55, 600)
        chance = np.where(own < 0, 0.6, 0.15)
        reviewed = np.where(generator.random(600) < chance, quality + generator.normal(0, 0.55, 600), np.nan)
        gap = owner_generosity(own, reviewed, chance, owners=owners).gap
        hits.append(covers(gap.low, gap.high, 0.4))
    yield Rate("Generosity interval covers, unequal sampling", hits, 0.93, 0.97)


def gsb_false_positives(generator: Generator) -> Iterator[Rate]:
    for experts, each in ((8, 40), (20, 15)):
        who, hits = np.arange(experts * each) // each, []
        for _ in range(2000):
            latent = generator.normal(0, 0.5, experts)[who] + generator.normal(size=len(who))
            hits.append(gsb(np.sign(latent) * (np.abs(latent) > 0.45), who).conclusion != "inconclusive")
        yield Rate(f"GSB false positives, {experts} experts x {each} tasks", hits, highest=0.07)


def bradley_terry_coverage(generator: Generator) -> Iterator[Rate]:
    strengths, taste = np.array([0.4, 0, -0.4]), 0.5
    first, second = np.tile([0, 0, 1], 300), np.tile([1, 2, 2], 300)
    experts = np.arange(900) // 30
    # Tastes flatten the pooled win rates, so the target is the fit to a very large pool.
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    leads = (strengths[first[:3]] - strengths[second[:3]])[:, np.newaxis] + taste * np.sqrt(2) * nodes
    wins = special.expit(leads) @ weights / weights.sum()
    outcomes = np.where(np.arange(100_000)[:, np.newaxis] < 100_000 * wins, 1, -1).ravel()
    truth = bradley_terry(np.tile(first[:3], 100_000), np.tile(second[:3], 100_000), outcomes).arms
    hits = []
    for _ in range(1000):
        own = strengths + generator.normal(0, taste, (30, 3))
        outcomes = np.where(generator.random(900) < special.expit(own[experts, first] - own[experts, second]), 1, -1)
        arms = bradley_terry(first, second, outcomes, clusters=experts).arms
        covered = [
            covers(arms[arm].strength.low, arms[arm].strength.high, truth[arm].strength.estimate) for arm in arms
        ]
        hits.append(sum(covered) / len(covered))
    yield Rate("Bradley-Terry interval covers, 30 experts", hits, 0.93, 0.97)


def round_alerts(generator: Generator, look: int, drop: float) -> list[bool]:
    """Whether each dimension alerts in one anchored round. The drop is in the first, and task difficulty drifts."""

    def correlated(spread: float, tasks: int) -> Floats:
        shared, own = (generator.normal(size=(2, size, EXPERTS, tasks)) for size in (1, DIMENSIONS))
        return spread * (shared + own) / np.sqrt(2)

    common = generator.normal(0, 0.4, (EXPERTS, 1)) + generator.normal(0, 0.5, (EXPERTS, TASKS_EACH))
    scores = common + generator.normal(0, 0.15) + correlated(0.2, 1) + correlated(0.6, TASKS_EACH)
    scores[0, 0] -= drop
    level = alpha_to_spend(look, dimensions=DIMENSIONS, planned_looks=ROUNDS)
    experts = np.arange(EXPERTS * TASKS_EACH) // TASKS_EACH
    return [
        anchored_test(candidate.ravel(), anchor.ravel(), experts, level=level).outcome == "alert"
        for candidate, anchor in zip(*scores, strict=True)
    ]


def alerts(generator: Generator) -> Iterator[Rate]:
    false = [any(any(round_alerts(generator, look + 1, 0)) for look in range(ROUNDS)) for _ in range(2000)]
    yield Rate("Any false alert, 12 rounds x 5 dimensions", false, highest=0.065)
    yield Rate("Drop of 0.53 alerts at once", [round_alerts(generator, 6, 0.53)[0] for _ in range(1000)], lowest=0.9)


def shared_tasks(generator: Generator) -> Iterator[Rate]:
    """As in a reviewed round: 60 tasks, each judged by three of 20 experts, who mostly see the same in it."""
    tasks, false_alerts, covered = np.arange(180) // 3, [], []
    level = alpha_to_spend(1, dimensions=DIMENSIONS, planned_looks=ROUNDS)

    def draw() -> tuple[Floats, np.ndarray]:
        experts = generator.random((60, EXPERTS)).argsort()[:, :3].ravel()
        own = generator.normal(0, 0.2, EXPERTS)[experts] + generator.normal(0, 0.5, 180)
        return generator.normal(size=60)[tasks] + own, experts

    def alerts_falsely() -> bool:
        gaps, experts = draw()
        return anchored_test(gaps, np.zeros(180), experts, level=level, tasks=tasks).outcome == "alert"

    for _ in range(1000):
        gaps, experts = draw()
        outcomes = np.sign(gaps) * (np.abs(gaps) > 0.45)
        strength = bradley_terry([0] * 180, [1] * 180, outcomes, clusters=experts, tasks=tasks).arms[0].strength
        covered.append(covers(strength.low, strength.high, 0))
        false_alerts.append(any(alerts_falsely() for _ in range(ROUNDS * DIMENSIONS)))
    yield Rate("Bradley-Terry interval covers, shared tasks", covered, 0.93, 0.98)
    yield Rate("Any false alert in 60 tests, shared tasks", false_alerts, highest=0.065)


def planned_power(generator: Generator) -> Iterator[Rate]:
    planned = study_power(0.3, 1, experts=20, tasks_each=15, correlation=0.16)
    experts, hits = np.arange(300) // 15, []
    for _ in range(2000):
        values = 0.3 + generator.normal(0, 0.16**0.5, 20)[experts] + generator.normal(0, 0.84**0.5, 300)
        hits.append(covers(0, np.inf, expert_mean(values, experts).mean.low))
    yield Rate(f"Power where the plan says {planned:.1%}", hits, planned - 0.03, planned + 0.03)


SIMULATIONS: dict[str, Callable[[Generator], Iterator[Rate]]] = {
    "alpha": alpha_coverage,
    "raters": rater_flags,
    "generosity": generosity_coverage,
    "gsb": gsb_false_positives,
    "bradley-terry": bradley_terry_coverage,
    "alerts": alerts,
    "shared-tasks": shared_tasks,
    "power": planned_power,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SIMULATIONS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - SIMULATIONS.keys():
        parser.error(f"no simulation is called {', '.join(sorted(unknown))}")
    missed = False
    for name in arguments.names or SIMULATIONS:
        for rate in SIMULATIONS[name](np.random.default_rng(arguments.seed)):
            share = float(np.mean(rate.hits))
            met = rate.lowest <= share <= rate.highest
            missed |= not met
            wanted = f"{rate.lowest:.1%} to {rate.highest:.1%}"
            print(f"{rate.name:50}{share:7.1%} of {len(rate.hits)} runs, wanted {wanted}{'' if met else '  MISSED'}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
