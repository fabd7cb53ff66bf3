"""Times our statistics beside other libraries on the same simulated data. Exits with 1 if a target is missed.

The peers are no dependencies of Jurybox, so give them an environment of their own:

    python -m venv peers && peers/bin/pip install krippendorff crowd-kit arena-rank
    peers/bin/python -m bench.stats_speed

Times are CPU seconds, the best of three after a first call that compiles and warms up. The slow alpha loop runs once.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import krippendorff
import numpy as np
import pandas as pd
from arena_rank.models.bradley_terry import BradleyTerry
from arena_rank.utils.data_utils import PairDataset
from crowdkit.aggregation import DawidSkene
from numpy.random import Generator
from scipy import special

from stats.aggregate import dawid_skene
from stats.alpha import alpha
from stats.bradley_terry import ELO_SCALE, bradley_terry

ITEMS, DRAWS, ITERATIONS, BATTLES = 100_000, 1000, 20, 1_000_000


def once(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def best(work: Callable[[], Any]) -> tuple[float, Any]:
    result = work()
    return min(once(work)[0] for _ in range(3)), result


def time_alpha(generator: Generator) -> tuple[float, float, bool]:
    latent = generator.normal(size=(ITEMS, 1)) + generator.normal(0, 0.55, (ITEMS, 3))
    table = np.digitize(latent, [-1.5, -0.5, 0.5, 1.5])
    items, counts = np.repeat(np.arange(ITEMS), 3), (table[:, :, np.newaxis] == np.arange(5)).sum(axis=1)

    def loop() -> Any:
        resamples = (counts[generator.integers(ITEMS, size=ITEMS)] for _ in range(DRAWS))
        drawn = [krippendorff.alpha(value_counts=resample, level_of_measurement="ordinal") for resample in resamples]
        return np.quantile(drawn, [0.025, 0.975])

    ours, result = best(lambda: alpha(items, table.ravel(), level="ordinal", draws=DRAWS))
    theirs, bounds = once(loop)
    return ours, theirs, np.allclose([result.low, result.high], bounds, atol=1e-3)


def time_dawid_skene(generator: Generator) -> tuple[float, float, bool]:
    items = np.repeat(np.arange(ITEMS), 3)
    raters = (
        generator.integers(200, size=(ITEMS, 1)) + generator.integers(1, 60, (ITEMS, 3)).cumsum(axis=1)
    ).ravel() % 200
    correct = generator.random(len(items)) < generator.uniform(0.3, 0.9, 200)[raters]
    labels = np.where(correct, generator.integers(5, size=ITEMS)[items], generator.integers(5, size=len(items)))
    frame = pd.DataFrame({"task": items, "worker": raters, "label": labels})
    ours, fit = best(lambda: dawid_skene(items, raters, labels, pseudo_count=0, max_iterations=ITERATIONS, tolerance=0))
    theirs, settled = best(lambda: DawidSkene(n_iter=ITERATIONS, tol=-np.inf).fit_predict(frame))
    return ours, theirs, (settled.loc[fit.items].to_numpy() == fit.values).mean() > 0.995


def time_bradley_terry(generator: Generator) -> tuple[float, float, bool]:
    names, strengths = np.array([f"arm-{number}" for number in range(50)]), generator.normal(0, 0.5, 50)
    first = generator.integers(50, size=BATTLES)
    second = (first + generator.integers(1, 50, BATTLES)) % 50
    won = generator.random(BATTLES) < special.expit(strengths[first] - strengths[second])
    winners = np.where(generator.random(BATTLES) < 0.2, "tie", np.where(won, "model_a", "model_b"))
    frame = pd.DataFrame({"model_a": names[first], "model_b": names[second], "winner": winners})

    def our_board() -> Any:
        codes, words = pd.factorize(frame["winner"])
        outcomes = np.array([{"model_a": 1, "tie": 0, "model_b": -1}[word] for word in words])[codes]
        return bradley_terry(frame["model_a"], frame["model_b"], outcomes)

    def their_board() -> Any:
        result = BradleyTerry(n_competitors=50).compute_ratings_and_cis(PairDataset.from_pandas(frame))
        np.asarray(result["rating_upper"])  # JAX computes lazily.
        return pd.Series(np.asarray(result["ratings"]), result["competitors"])

    (ours, board), (theirs, ratings) = best(our_board), best(their_board)
    found = [board.arms[name].strength.estimate for name in ratings.index]
    return ours, theirs, np.allclose(found, (ratings - ratings.mean()) / ELO_SCALE, atol=0.01)


def main() -> int:
    missed = False
    for name, peer, target, measure in (
        ("Ordinal alpha, 1,000 draws, 100k items", "krippendorff in a loop", 100, time_alpha),
        ("Dawid-Skene, 20 iterations, 300k labels", "crowd-kit", 4, time_dawid_skene),
        ("Bradley-Terry with intervals, 1M battles", "arena-rank", 15, time_bradley_terry),
    ):
        ours, theirs, same = measure(np.random.default_rng(0))
        note = "  RESULTS DIFFER" if not same else "  MISSED" if theirs < target * ours else ""
        missed |= bool(note)
        print(f"{name}: {ours:.3f} s, {peer} {theirs:.2f} s, {theirs / ours:.1f} times (target {target}){note}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
