"""Checks the Net Improvement Rate's bias and coverage on simulated sessions. Exits with 1 if one misses its range.

python -m bench.improvement_simulations [--runs N] [--seed N] [NAME ...]

Three arms have log-odds skills of +0.4, 0 and -0.4. Success depends on the task's difficulty, on the user, and on how
well the arm suits that user. Where people choose, the best arm tends to get the hardest tasks.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import special

from stats.improvement import Sessions, estimators, models, net_improvement
from stats.improvement.sessions import Sample
from stats.intervals import Interval

SKILLS = np.array([0.4, 0, -0.4])
DIFFICULTY, USER, FIT = 1.0, 0.6, 0.4  # standard deviations, in log-odds
BEST_ARM_LEAD = np.array([2, -1, -1]) / 3


@dataclass(frozen=True)
class World:
    users: int = 150
    sessions: int = 3000
    pull: float = 0.8  # of difficulty on the choice of arm
    is_randomised: bool = False
    difficulty_noise: float = 0
    has_second_signal: bool = False
    habit: float = 0  # how far users keep to an arm of their own
    inequality: float = 0  # between users' numbers of sessions

    def simulate(self, generator: Generator) -> Sessions:
        count = self.sessions
        activity = generator.lognormal(0, self.inequality, self.users)
        users = generator.choice(self.users, count, p=activity / activity.sum())
        difficulty, days = generator.normal(size=count), generator.uniform(0, 90, count)
        if self.is_randomised:  # the shares change halfway
            chances = np.where(days[:, None] < 45, [0.2, 0.3, 0.5], [0.5, 0.3, 0.2])
        else:
            habits = generator.normal(0, self.habit, (self.users, 3))[users]
            chances = special.softmax(self.pull * np.outer(difficulty, [1, 0, -1]) + habits, axis=1)
        arms = (generator.random((count, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
        person = generator.normal(0, USER, (self.users, 1)) + generator.normal(0, FIT, (self.users, 3))
        success = special.expit(SKILLS[arms] - DIFFICULTY * difficulty + person[users, arms])
        luck = generator.random(count)
        outcomes = {"first": (luck < success).astype(float)}
        if self.has_second_signal:
            shared_luck = np.where(generator.random(count) < 0.5, luck, generator.random(count))
            outcomes["second"] = np.where(generator.random(count) < 0.6, np.nan, shared_luck < success)
        seen = difficulty + generator.normal(0, self.difficulty_noise, count)
        features = {"difficulty": seen, "irrelevant": generator.normal(size=count), "date": days}
        return Sessions(3, arms, users, days, outcomes, features, chances if self.is_randomised else None)


def true_improvement() -> float:
    """The best arm's, by integrating over tasks and users."""
    points, weights = np.polynomial.hermite_e.hermegauss(60)
    spread = np.linalg.norm([DIFFICULTY, USER, FIT])
    return float(BEST_ARM_LEAD @ special.expit(SKILLS[:, None] + spread * points) @ weights / weights.sum())


def on_board(sessions: Sessions, half_life: float | None = None) -> Interval:
    headline = net_improvement(sessions, headline=list(sessions.outcomes), half_life=half_life).headline
    return headline.standings[0].improvement if headline else Interval(0)


def raw(sessions: Sessions) -> Interval:
    sample = Sample.of(sessions, half_life=None, seed=0)
    return estimators.raw_means(sample, sessions.outcomes["first"]).contrast(BEST_ARM_LEAD)


def unchecked(sessions: Sessions, *, blind: str = "") -> Interval:
    """The adjusted estimate without the overlap checks. The model named by `blind` is not shown any feature."""
    sample, outcomes = Sample.of(sessions, half_life=None, seed=0), sessions.outcomes["first"]
    blinded = replace(sample, features=sample.features[:0])
    chances = models.arm_probabilities(blinded if blind == "arm" else sample)
    expected = models.expected_outcomes(blinded if blind == "outcome" else sample, outcomes)
    return estimators.doubly_robust_means(sample, outcomes, chances, expected).contrast(BEST_ARM_LEAD)


@dataclass(frozen=True)
class Outcome:
    """Of the runs that ranked the best arm. All but the shares are in points."""

    ranked: float
    mean: float
    bias: float
    coverage: float
    half_width: float

    @property
    def is_sound(self) -> bool:
        return abs(self.bias) < 1 and 0.92 <= self.coverage <= 0.98


@dataclass(frozen=True)
class Setting:
    world: World
    estimate: Callable[[Sessions], Interval] = on_board
    holds: Callable[[Outcome], bool] | None = lambda outcome: outcome.is_sound  # None shows a known limit

    def run(self, runs: int, seed: int) -> Outcome:
        generator, truth = np.random.default_rng(seed), true_improvement()
        found = [self.estimate(self.world.simulate(generator)) for _ in range(runs)]
        ends = [(one.estimate, one.low, one.high) for one in found if one.low is not None]
        if not ends:
            return Outcome(0, np.nan, np.nan, np.nan, np.nan)
        estimates, lows, highs = np.array(ends).T
        coverage = np.mean((lows <= truth) & (truth <= highs))
        mean = estimates.mean()
        return Outcome(len(ends) / runs, 100 * mean, 100 * (mean - truth), coverage, 50 * (highs - lows).mean())


SETTINGS = {
    "randomised": Setting(World(is_randomised=True)),
    "raw-means": Setting(World(), raw, lambda outcome: outcome.mean < 0),
    "adjusted": Setting(World()),
    "blind-outcome-model": Setting(World(), lambda sessions: unchecked(sessions, blind="outcome")),
    "blind-arm-model": Setting(World(), lambda sessions: unchecked(sessions, blind="arm")),
    "two-signals-with-recency": Setting(World(has_second_signal=True), lambda sessions: on_board(sessions, 30)),
    "30-users": Setting(World(users=30)),
    "15-users-300-sessions": Setting(World(users=15, sessions=300), unchecked),
    "poor-overlap": Setting(World(pull=2.5), holds=lambda outcome: outcome.ranked == 0),
    "poor-overlap-unchecked": Setting(World(pull=2.5), unchecked, None),
    "users-with-habits": Setting(World(habit=1.5), holds=None),
    "unequal-users": Setting(World(inequality=1.5), holds=None),
    "30-users-not-clustered": Setting(
        World(users=30), lambda sessions: on_board(replace(sessions, users=np.arange(len(sessions.users)))), None
    ),
    "noisy-difficulty": Setting(World(difficulty_noise=1), holds=None),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SETTINGS))
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in SETTINGS]:
        parser.error(f"there is no setting {unknown[0]}")
    print(f"The best arm's true rate is {100 * true_improvement():+.2f} points.")
    print(f"{'':26}{'ranked':>8}{'mean':>8}{'bias':>8}{'covers':>8}{'± width':>8}")
    missed = False
    for name in options.names or SETTINGS:
        setting = SETTINGS[name]
        found = setting.run(options.runs, options.seed)
        verdict = "" if setting.holds is None else "ok" if setting.holds(found) else "MISSED"
        missed |= verdict == "MISSED"
        figures = f"{found.mean:+8.2f}{found.bias:+8.2f}{found.coverage:8.1%}{found.half_width:8.1f}"
        print(f"{name:26}{found.ranked:8.0%}{figures if found.ranked else '':32}  {verdict}", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
