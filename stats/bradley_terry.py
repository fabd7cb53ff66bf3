"""Strengths from battles (Bradley and Terry 1952). An outcome is 1 if the first arm won, 0 for a tie, else -1."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse, special

from stats.battles import Fit, Tally, logistic, maximise, tally_battles
from stats.inputs import Codes, Floats, StatsError, Values, check_share
from stats.intervals import Interval, t_interval

ELO_SCALE = 400 / math.log(10)


@dataclass(frozen=True)
class Standing:
    """`strength` is a natural log, centred on 0 over the arms that have one.

    An arm with no finite strength has a reason instead. If it never lost, or never won, it keeps a one-sided bound.
    `with_prior` then gives every arm a place, after adding one tie with an arm of strength 0. Label it where shown.
    """

    strength: Interval
    wins: int
    ties: int
    losses: int
    with_prior: float | None = None


@dataclass(frozen=True)
class Board:
    """`arms` is in order, best first. `units` counts clusters, or battles where there are none.

    Where groups of arms never met, no arm has a strength here, and `groups` has a board for each group.
    """

    arms: dict[Any, Standing]
    battles: int
    units: int
    confidence: float
    reason: str | None = None
    groups: tuple["Board", ...] = ()
    _places: dict[Any, int] = field(default_factory=dict, repr=False, compare=False)
    _covariance: Floats | None = field(default=None, repr=False, compare=False)

    def difference(self, arm: Any, other: Any) -> Interval:
        """How much stronger `arm` is. Compare arms by this, not by whether their intervals overlap."""
        if arm not in self.arms or other not in self.arms:
            return Interval(0, reason="one of the arms has no battles")
        for group in self.groups:
            if arm in group.arms and other in group.arms:
                return group.difference(arm, other)
        first, second = self.arms[arm].strength, self.arms[other].strength
        if first.estimate is None or second.estimate is None or self._covariance is None:
            return Interval(self.units, reason=first.reason if first.estimate is None else second.reason)
        if min(first.n, second.n) < 2:
            return Interval(
                min(first.n, second.n), first.estimate - second.estimate, reason=first.reason or second.reason
            )
        i, j = self._places[arm], self._places[other]
        error = math.sqrt(max(self._covariance[i, i] + self._covariance[j, j] - 2 * self._covariance[i, j], 0))
        return t_interval(first.estimate - second.estimate, error, self.units, self.confidence, "cluster")


def bradley_terry(
    first: Values,
    second: Values,
    outcomes: Values,
    *,
    clusters: Values | None = None,
    tasks: Values | None = None,
    confidence: float = 0.95,
) -> Board:
    """Maximum likelihood with ties as half wins and sandwich intervals.

    Pass the experts as `clusters`, and `tasks` too where several experts judge the same task.
    """
    check_share("confidence", confidence)
    tally = tally_battles(first, second, outcomes, clusters, tasks)
    if not tally.arms:
        return Board({}, 0, 0, confidence, "no battles")
    met = tally.components("weak")
    if len(met) == 1:
        return _board(tally, confidence)
    groups = tuple(_board(tally.among(members), confidence) for members in met)
    reason = f"the arms fall into {len(groups)} groups that never met, so they are ranked only within each group"
    arms = {
        arm: replace(standing, strength=Interval(standing.strength.n, reason=reason), with_prior=None)
        for group in groups
        for arm, standing in group.arms.items()
    }
    return Board(arms, int(tally.counts.sum()), tally.units, confidence, reason, groups)


def strength_intervals(tally: Tally, fit: Fit, covariance: Floats, confidence: float) -> dict[Any, Interval]:
    """An arm that one cluster alone judged gets no interval: that cluster's gradient is zero by construction."""
    unit = "battle" if tally.by_cluster is None else "cluster"
    errors = np.sqrt(np.maximum(covariance.diagonal(), 0))
    return {
        arm: t_interval(fit.parameters[code], errors[code], tally.units if seen > 1 else 1, confidence, unit)
        for code, (arm, seen) in enumerate(zip(tally.arms, tally.units_by_arm(), strict=True))
    }


def _board(tally: Tally, confidence: float) -> Board:
    """Battles between strong components all went one way, so only those within the largest bear on its strengths."""
    core, *rest = tally.components("strong")
    strengths: dict[Any, Interval] = {}
    covariance, units = None, tally.units
    if not rest or len(core) > len(rest[0]):
        inner = tally.among(core) if rest else tally
        fit = _converged(
            maximise(logistic(inner.design(), inner.outcomes, inner.counts), inner.counts, *[len(core)] * 2)
        )
        covariance, units = fit.covariance(inner), inner.units
        strengths = strength_intervals(inner, fit, covariance, confidence)
    places = {arm: place for place, arm in enumerate(strengths)}

    with_prior: dict[Any, float] = {}
    if rest:
        shrunk = _fit_with_prior(tally)
        shrunk -= shrunk[core].mean() if strengths else shrunk.mean()
        with_prior = dict(zip(tally.arms, shrunk.tolist(), strict=True))
        opponents = np.array([strengths[arm].estimate if arm in places else with_prior[arm] for arm in tally.arms])
        for code, (arm, seen) in enumerate(zip(tally.arms, tally.units_by_arm().tolist(), strict=True)):
            if arm not in places:
                strengths[arm] = _unbounded(tally, code, seen, opponents, confidence)

    records = zip(tally.arms, *(tally.totals(outcome).tolist() for outcome in (1, 0, -1)), strict=True)
    arms = {
        arm: Standing(strengths[arm], wins, ties, losses, with_prior.get(arm)) for arm, wins, ties, losses in records
    }
    order = sorted(arms, key=lambda arm: -round(_sort_value(arms[arm]), 9))
    reason = "some arms won or lost every battle with the others, so they have no finite strength" if rest else None
    battles = int(tally.counts.sum())
    return Board({arm: arms[arm] for arm in order}, battles, units, confidence, reason, (), places, covariance)


def _sort_value(standing: Standing) -> float:
    return (standing.with_prior or 0) if standing.strength.estimate is None else standing.strength.estimate


def _converged(fit: Fit | None) -> Fit:
    if fit is None:
        raise StatsError("The strengths did not converge. Add battles between the strongest and the weakest arms.")
    return fit


def _fit_with_prior(tally: Tally) -> Floats:
    size = len(tally.arms)
    design = sparse.vstack([tally.design(), sparse.eye_array(size)], format="csr")
    counts = np.concatenate([tally.counts, np.ones(size)])
    likelihood = logistic(design, np.concatenate([tally.outcomes, np.zeros(size)]), counts)
    return _converged(maximise(likelihood, counts, size, 0)).parameters


def _unbounded(tally: Tally, code: int, units: int, strengths: Floats, confidence: float) -> Interval:
    """The bound is the strength at which so clean a record has a chance of 1 - confidence, one try for each unit."""
    from scipy.optimize import brentq  # Slow to import, and rarely needed.

    cells: Codes = np.flatnonzero((tally.first == code) | (tally.second == code))
    results = np.where(tally.first[cells] == code, 1, -1) * tally.outcomes[cells]
    if np.ptp(results) or not results[0]:
        return Interval(units, reason="no chain of wins or ties links it both ways with the other arms")
    sign = results[0]
    opponents = strengths[tally.first[cells] + tally.second[cells] - code]
    tries = tally.counts[cells] * units / tally.counts[cells].sum()
    bound = brentq(lambda s: tries @ special.log_expit(sign * (s - opponents)) - math.log(1 - confidence), -1e4, 1e4)
    if sign > 0:
        return Interval(units, low=bound, reason="it won every battle, so its strength has only a lower bound")
    return Interval(units, high=bound, reason="it lost every battle, so its strength has only an upper bound")


def side_advantage(
    first: Values, second: Values, outcomes: Values, *, clusters: Values | None = None, confidence: float = 0.95
) -> Interval:
    """Position bias: the log-odds that coming first adds, fitted together with the strengths."""
    tally = tally_battles(first, second, outcomes, clusters)
    if not tally.arms or len(tally.components("strong")) > 1:
        return Interval(tally.units, reason="the strengths have no finite estimate")
    size = len(tally.arms)
    design = sparse.hstack([tally.design(), np.ones((len(tally.counts), 1))], format="csr")
    if np.linalg.matrix_rank((design.T @ design).toarray(), hermitian=True) < size:
        return Interval(tally.units, reason="the arms never changed sides, so side and strength cannot be told apart")
    fit = maximise(logistic(design, tally.outcomes, tally.counts), tally.counts, size + 1, size)
    if fit is None:
        return Interval(tally.units, reason="the side decides too many battles for a finite estimate")
    error = math.sqrt(max(fit.covariance(tally)[-1, -1], 0))
    return t_interval(fit.parameters[-1], error, tally.units, confidence, "battle" if clusters is None else "cluster")


@dataclass(frozen=True)
class Leaders:
    """Each arm's share of the usable draws in which it is strongest. It shows stability, and is no p-value."""

    shares: dict[Any, float]
    draws: int
    seed: int
    reason: str | None = None


def first_in_draws(
    first: Values, second: Values, outcomes: Values, *, clusters: Values | None = None, draws: int = 200, seed: int = 0
) -> Leaders:
    """Resample clusters and refit. The weak prior keeps each draw finite; one whose arms do not all meet is dropped."""
    tally = tally_battles(first, second, outcomes, clusters)
    if tally.units < 2:
        return Leaders({}, 0, seed, "resampling needs two clusters")
    generator = np.random.default_rng(seed)
    credit = []
    for _ in range(draws):
        drawn = tally.resampled(generator)
        if len(drawn.components("weak")) == 1:
            strengths = _fit_with_prior(drawn)
            leading = strengths > strengths.max() - 1e-7
            credit.append(leading / leading.sum())
    if not credit:
        return Leaders({}, 0, seed, "in no draw did all the arms meet")
    return Leaders(dict(zip(tally.arms, np.mean(credit, axis=0).tolist(), strict=True)), len(credit), seed)
