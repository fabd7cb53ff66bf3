"""The board: which arms can be ranked, each signal's comparison, and the headline that averages some of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from stats.improvement import estimators, models
from stats.improvement.estimators import ArmMeans
from stats.improvement.overlap import MOST_SCORED_GAP, Overlap, check_overlap, overlapping_arms
from stats.improvement.sessions import Sample, Sessions
from stats.inputs import Floats, StatsError
from stats.intervals import Interval

HALF_LIFE_DAYS = 30
NOT_RANKED = Interval(0, reason="not ranked")
TOO_THIN = Interval(0, reason="too few to compare")


@dataclass(frozen=True)
class Standing:
    """Shares from 0 to 1, not points. An interval's `n` counts clusters. The raw figures allow only for recency."""

    raw_mean: Interval
    raw_improvement: Interval
    mean: Interval
    improvement: Interval


@dataclass(frozen=True)
class Comparison:
    standings: list[Standing]  # for each arm
    differences: dict[tuple[int, int], Interval]  # the first arm's mean less the second's, for ranked arms


@dataclass(frozen=True)
class Signal:
    comparison: Comparison
    overlaps: list[Overlap]  # on the sessions where it is scored
    scored_shares: list[float | None]
    failing_arms: list[int]  # ranked arms that fail the checks on this signal, which is then estimated for none
    scored_gap: float | None  # between ranked arms

    @property
    def is_unevenly_scored(self) -> bool:
        return round(self.scored_gap or 0, 9) > MOST_SCORED_GAP


@dataclass(frozen=True)
class Board:
    overlaps: list[Overlap]
    ranked: list[int]  # two arms or more, or none. The average of these is the baseline
    signals: dict[str, Signal]
    headline: Comparison | None
    headline_signals: list[str]
    overlapping: list[int]  # where support fails: other arms that could be compared by themselves
    is_clustered_by_day: bool


def net_improvement(
    sessions: Sessions, *, headline: Sequence[str], half_life: float | None = None, seed: int = 0
) -> Board:
    """Weigh by the stored probabilities where the arms were drawn, and adjust doubly robustly where people chose."""
    if unknown := [name for name in headline if name not in sessions.outcomes]:
        raise StatsError(f"The headline names {unknown[0]}, which is not among the outcomes.")
    sample = Sample.of(sessions, half_life=half_life, seed=seed)
    probabilities = models.arm_probabilities(sample)
    overlaps = check_overlap(sample, probabilities)
    ranked = [arm for arm, overlap in enumerate(overlaps) if overlap.can_rank]
    ranked = ranked if len(ranked) > 1 else []

    signals, raw, estimated = {}, {}, {}
    for name, outcomes in sessions.outcomes.items():
        is_scored = ~np.isnan(outcomes)
        scored, values = sample.only(is_scored), outcomes[is_scored]
        # Arms may differ in how often a signal is scored, so the chance of each among the scored is another one.
        chances = probabilities if is_scored.all() else models.arm_probabilities(scored)
        checks = check_overlap(scored, chances)
        failing = [arm for arm in ranked if not checks[arm].can_rank]
        raw[name] = estimators.raw_means(scored, values)
        if ranked and not failing:
            estimated[name] = _estimate(scored, values, chances)
        shares = [
            part.sessions / whole.sessions if whole.sessions else None
            for part, whole in zip(checks, overlaps, strict=True)
        ]
        gap = float(np.ptp([shares[arm] or 0 for arm in ranked])) if ranked else None
        signals[name] = Signal(_compare(raw[name], estimated.get(name), ranked), checks, shares, failing, gap)

    kept, combined = [name for name in headline if name in estimated], None
    if kept:
        raw_average, average = (estimators.average([means[name] for name in kept]) for means in (raw, estimated))
        combined = _compare(raw_average, average, ranked)
    lacks_support = any("support" in overlap.failed for overlap in overlaps)
    overlapping = overlapping_arms(sample, probabilities) if lacks_support else []
    offered = overlapping if set(overlapping) - set(ranked) and len(overlapping) < sample.arm_count else []
    return Board(overlaps, ranked, signals, combined, kept, offered, sample.is_clustered_by_day)


def _estimate(sample: Sample, outcomes: Floats, probabilities: Floats) -> ArmMeans:
    # Where every session scored the same, models could only add noise to a difference that is exactly zero.
    if sample.probabilities is not None or not np.ptp(outcomes):
        return estimators.randomised_means(sample, outcomes, probabilities)
    return estimators.doubly_robust_means(sample, outcomes, probabilities, models.expected_outcomes(sample, outcomes))


def _compare(raw: ArmMeans, estimated: ArmMeans | None, ranked: list[int]) -> Comparison:
    alone = np.eye(len(raw.means))
    baseline = alone[ranked].sum(axis=0) / max(len(ranked), 1)

    def standing(arm: int) -> Standing:
        raw_mean = _as_share(raw.contrast(alone[arm]))
        if arm not in ranked:
            return Standing(raw_mean, NOT_RANKED, NOT_RANKED, NOT_RANKED)
        lead = alone[arm] - baseline
        if estimated is None:
            return Standing(raw_mean, raw.contrast(lead), TOO_THIN, TOO_THIN)
        return Standing(
            raw_mean, raw.contrast(lead), _as_share(estimated.contrast(alone[arm])), estimated.contrast(lead)
        )

    differences = {(a, b): estimated.contrast(alone[a] - alone[b]) for a, b in permutations(ranked, 2) if estimated}
    return Comparison([standing(arm) for arm in range(len(alone))], differences)


def _as_share(mean: Interval) -> Interval:
    """The doubly robust correction can carry a mean a little past either end."""
    estimate, low, high = (end and min(max(end, 0.0), 1.0) for end in (mean.estimate, mean.low, mean.high))
    return replace(mean, estimate=estimate, low=low, high=high)
