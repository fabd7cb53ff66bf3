"""Each arm's mean outcome, with each cluster's share of its error."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stats.improvement.sessions import Sample
from stats.inputs import Floats
from stats.intervals import Interval, t_interval


@dataclass(frozen=True)
class ArmMeans:
    means: Floats  # NaN for an arm with no session
    errors: Floats  # a row for each arm, a column for each cluster
    counted: NDArray[np.bool_]  # shaped as `errors`: whether the cluster had a part in the arm's mean
    unit: str

    def contrast(self, weights: Floats) -> Interval:
        """A weighted sum of the means. Errors are added within a cluster before squaring, which keeps covariances."""
        used = weights != 0
        clusters = int(self.counted[used].any(axis=0).sum())
        if np.isnan(self.means[used]).any():
            return Interval(clusters, reason="nothing was scored")
        totals = weights[used] @ self.errors[used]
        error = np.sqrt(totals @ totals * clusters / max(clusters - 1, 1))
        return t_interval(weights[used] @ self.means[used], error, clusters, unit=self.unit)


def average(parts: Sequence[ArmMeans]) -> ArmMeans:
    """Several signals as one, with equal weights."""
    return ArmMeans(
        np.mean([part.means for part in parts], axis=0),
        np.mean([part.errors for part in parts], axis=0),
        np.logical_or.reduce([part.counted for part in parts]),
        parts[0].unit,
    )


def raw_means(sample: Sample, outcomes: Floats) -> ArmMeans:
    return _weighted_means(sample, outcomes, sample.recency * sample.took)


def randomised_means(sample: Sample, outcomes: Floats, probabilities: Floats) -> ArmMeans:
    """Self-normalised inverse-probability weighting (Hájek 1971)."""
    return _weighted_means(sample, outcomes, sample.recency * sample.took / probabilities)


def doubly_robust_means(sample: Sample, outcomes: Floats, probabilities: Floats, expected: Floats) -> ArmMeans:
    """Augmented inverse-probability weighting (Robins, Rotnitzky and Zhao 1994): right if either model is."""
    floored = np.maximum(probabilities, probability_floor(sample.arm_count))
    corrected = expected + sample.took * (outcomes - expected) / floored
    return _weighted_means(sample, corrected, sample.recency * sample.took.any(axis=1, keepdims=True))


def probability_floor(arm_count: int) -> float:
    return 0.2 / max(arm_count, 10)


def _weighted_means(sample: Sample, values: Floats, weights: Floats) -> ArmMeans:
    totals = weights.sum(axis=1, keepdims=True)
    shares = weights / np.where(totals > 0, totals, 1)
    means = (shares * values).sum(axis=1, keepdims=True)

    def by_cluster(table: Floats) -> Floats:
        return np.array([np.bincount(sample.clusters, row, sample.cluster_count) for row in table])

    return ArmMeans(
        np.where(totals > 0, means, np.nan).ravel(),
        by_cluster(shares * (values - means)),
        by_cluster(shares) > 0,
        "day" if sample.is_clustered_by_day else "user",
    )
