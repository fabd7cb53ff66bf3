"""Battles totalled by pair and outcome, and the likelihood machinery that the pairwise models share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components

from stats.inputs import Codes, Floats, StatsError, Values, as_outcomes, cross_count, encode, same_length

MAX_ARMS = 1_000
_MAX_STEPS = 60

Derivatives = tuple[float, sparse.csr_array, Floats]
"""The log-likelihood, the gradient that one battle of each cell adds, and the information matrix."""


@dataclass(frozen=True)
class Tally:
    """One cell for each first arm, second arm and outcome that occurred. `by_cluster` counts clusters by cells.

    `by_task` counts tasks by cells, and then each cluster's part of a task by cells.
    """

    arms: list[Any]
    first: Codes
    second: Codes
    outcomes: Floats
    counts: Floats
    by_cluster: sparse.csr_array | None
    by_task: tuple[sparse.csr_array, ...] = ()

    @property
    def units(self) -> int:
        """How many independent units there are: clusters, or else battles."""
        if self.by_cluster is None:
            return int(self.counts.sum())
        return int(np.count_nonzero(np.diff(self.by_cluster.indptr)))

    def among(self, members: Codes) -> "Tally":
        """Only the battles between these arms, whose codes must be in order."""
        cells = np.flatnonzero(np.isin(self.first, members) & np.isin(self.second, members))
        return Tally(
            [self.arms[code] for code in members],
            np.searchsorted(members, self.first[cells]),
            np.searchsorted(members, self.second[cells]),
            self.outcomes[cells],
            self.counts[cells],
            None if self.by_cluster is None else self.by_cluster[:, cells],
            tuple(counts[:, cells] for counts in self.by_task),
        )

    def resampled(self, generator: np.random.Generator) -> "Tally":
        if self.by_cluster is None:
            counts = generator.multinomial(self.units, self.counts / self.units).astype(float)
        else:
            size = self.by_cluster.shape[0]
            counts = np.bincount(generator.integers(size, size=size), minlength=size) @ self.by_cluster
        return replace(self, counts=counts, by_cluster=None, by_task=())

    def design(self) -> sparse.csr_array:
        """Cells by arms, so that `design @ strengths` is the first arm's lead."""
        cells = len(self.counts)
        columns = np.column_stack([self.first, self.second]).ravel()
        signs = np.tile([1.0, -1.0], cells)
        return sparse.csr_array((signs, columns, np.arange(0, 2 * cells + 1, 2)), shape=(cells, len(self.arms)))

    def totals(self, outcome: int) -> NDArray[np.int64]:
        """Each arm's wins (1), ties (0) or losses (-1)."""
        as_first = np.bincount(self.first, self.counts * (self.outcomes == outcome), len(self.arms))
        as_second = np.bincount(self.second, self.counts * (self.outcomes == -outcome), len(self.arms))
        return (as_first + as_second).astype(np.int64)

    def units_by_arm(self) -> NDArray[np.int64]:
        if self.by_cluster is None:
            return (self.counts @ abs(self.design())).astype(np.int64)
        return (self.by_cluster @ abs(self.design())).sign().sum(axis=0).astype(np.int64)

    def components(self, connection: str) -> list[Codes]:
        """Largest first. "weak" joins arms that met; "strong" needs a chain of wins or ties both ways (Ford 1957)."""
        forward, backward = (self.outcomes >= 0) & (self.counts > 0), (self.outcomes <= 0) & (self.counts > 0)
        winners = np.concatenate([self.first[forward], self.second[backward]])
        losers = np.concatenate([self.second[forward], self.first[backward]])
        count, codes = connected_components(cross_count(winners, losers, (len(self.arms),) * 2), connection=connection)
        groups = [np.flatnonzero(codes == code) for code in range(count)]
        return sorted(groups, key=lambda members: (-len(members), members[0]))


def encode_arms(first: Values, second: Values) -> tuple[Codes, Codes, list[Any]]:
    """Arms are numbered in the order of their names, so that no result depends on the order of the battles."""
    sides = encode(first), encode(second)
    arms = sorted({*sides[0][1], *sides[1][1]}, key=str)
    if len(arms) > MAX_ARMS:
        raise StatsError(f"A ranking takes up to {MAX_ARMS:,} arms, and there are {len(arms):,}.")
    places = {arm: place for place, arm in enumerate(arms)}
    first_codes, second_codes = (np.array([places[arm] for arm in ids], dtype=np.intp)[codes] for codes, ids in sides)
    if (alone := first_codes == second_codes).any():
        raise StatsError(f"The arm {arms[first_codes[alone][0]]!r} cannot be compared with itself.")
    return first_codes, second_codes, arms


def tally_battles(
    first: Values, second: Values, outcomes: Values, clusters: Values | None = None, tasks: Values | None = None
) -> Tally:
    same_length(first, second, outcomes, clusters, tasks)
    first_codes, second_codes, arms = encode_arms(first, second)
    keys = (first_codes * len(arms) + second_codes) * 3 + as_outcomes(outcomes).astype(np.intp) + 1
    counts = np.bincount(keys)
    cells = np.flatnonzero(counts)

    def by(codes: Codes, ids: list[Any]) -> sparse.csr_array:
        return cross_count(codes, (np.cumsum(counts > 0) - 1)[keys], (len(ids), len(cells)))

    by_cluster = None
    by_task: tuple[sparse.csr_array, ...] = ()
    if clusters is not None:
        cluster_codes, cluster_ids = encode(clusters)
        by_cluster = by(cluster_codes, cluster_ids)
        if tasks is not None:
            task_codes, task_ids = encode(tasks)
            by_task = by(task_codes, task_ids), by(*encode(task_codes * len(cluster_ids) + cluster_codes))
    pairs, results = np.divmod(cells, 3)
    first_codes, second_codes = np.divmod(pairs, max(len(arms), 1))
    return Tally(arms, first_codes, second_codes, results - 1.0, counts[cells].astype(float), by_cluster, by_task)


def scale_rows(matrix: sparse.csr_array, factors: Floats) -> sparse.csr_array:
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def logistic(design: sparse.csr_array, outcomes: Floats, counts: Floats) -> Callable[[Floats], Derivatives]:
    """The Bradley-Terry likelihood, with a tie as half a win for each side."""
    wins = (outcomes + 1) / 2

    def derivatives(parameters: Floats) -> Derivatives:
        lead = design @ parameters
        chance = special.expit(lead)
        information = (design.T @ scale_rows(design, counts * chance * (1 - chance))).toarray()
        return float(counts @ (wins * lead - np.logaddexp(0, lead))), scale_rows(design, wins - chance), information

    return derivatives


@dataclass(frozen=True)
class Fit:
    parameters: Floats
    gradients: sparse.csr_array
    inverse_information: Floats

    def covariance(self, tally: Tally) -> Floats:
        """The sandwich estimate (Liang and Zeger 1986), times G / (G - 1) for G independent units.

        Clusters that share a task covary, and the positive part of that is added (Cameron, Gelbach and Miller 2011).
        """
        if tally.by_cluster is None:
            meat = self.gradients.T @ scale_rows(self.gradients, tally.counts)
        else:
            summed = tally.by_cluster @ self.gradients
            meat = summed.T @ summed
        filling = meat.toarray() * tally.units / max(tally.units - 1, 1)
        if tally.by_task:
            by_task, by_both = (counts @ self.gradients for counts in tally.by_task)
            sizes, directions = np.linalg.eigh((by_task.T @ by_task - by_both.T @ by_both).toarray())
            filling += directions * np.maximum(sizes, 0) @ directions.T
        return self.inverse_information @ filling @ self.inverse_information


def maximise(derivatives: Callable[[Floats], Derivatives], counts: Floats, size: int, centred: int) -> Fit | None:
    """Newton's method with step halving. The first `centred` parameters sum to 0. None if there is no finite peak."""
    centring = np.zeros((size, size))
    centring[:centred, :centred] = 1 / max(centred, 1)
    parameters = np.zeros(size)
    likelihood, gradients, information = derivatives(parameters)
    for _ in range(_MAX_STEPS):
        try:
            inverse = np.linalg.inv(information + centring) - centring
        except np.linalg.LinAlgError:
            return None
        step = inverse @ (counts @ gradients)
        if np.abs(step).max() < 1e-9:
            # Far enough out, a slope that never ends also rounds to zero.
            return Fit(parameters + step, gradients, inverse) if np.abs(inverse).max() < 1e8 else None
        step *= min(1, 5 / np.abs(step).max())
        while (trial := derivatives(parameters + step))[0] < likelihood - 1e-10 * (1 + abs(likelihood)):
            step /= 2
        parameters = parameters + step
        likelihood, gradients, information = trial
    return None
