"""The sessions to compare, and the arrays that the estimators share."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stats.inputs import Codes, Floats, StatsError, same_length

FEWEST_USERS_TO_CLUSTER = 5
FOLDS = 5
FEATURE_REACH = 5
"""In standard deviations. One freak session must not decide a model's slope."""


@dataclass(frozen=True)
class Sessions:
    """Parallel arrays, with one entry for each session."""

    arm_count: int
    arms: Codes  # from 0
    users: Codes  # from 0, and -1 where the user is unknown
    days: Floats  # since any midnight
    outcomes: Mapping[str, Floats]  # for each signal, from 0 to 1, and NaN where it is unscored
    features: Mapping[str, Floats] = field(default_factory=dict)  # only what was known before the agent acted
    probabilities: Floats | None = None  # of drawing each arm, a row for each session; None where people chose

    def __post_init__(self) -> None:
        same_length(self.arms, self.users, self.days, *self.outcomes.values(), *self.features.values())
        if ((self.arms < 0) | (self.arms >= self.arm_count)).any():
            raise StatsError("A session's arm is not among those compared.")
        if any(((values < 0) | (values > 1)).any() for values in self.outcomes.values()):
            raise StatsError("An outcome must be between 0 and 1.")
        if not all(np.isfinite(values).all() for values in (self.days, *self.features.values())):
            raise StatsError("Every session needs a date, and a number for each feature.")
        if self.probabilities is None:
            return
        if self.probabilities.shape != (len(self.arms), self.arm_count):
            raise StatsError("Give each session's probability for each arm.")
        if not ((self.probabilities > 0) & (self.probabilities <= 1)).all():
            raise StatsError("Use only sessions in which every compared arm could have been drawn.")


@dataclass(frozen=True)
class Sample:
    """Sessions as the estimators take them. In a table, each column is a session."""

    arm_count: int
    arms: Codes
    users: Codes
    clusters: Codes
    cluster_count: int
    is_clustered_by_day: bool
    folds: Codes
    recency: Floats
    features: Floats  # a standardised row for each of `feature_names`
    feature_names: list[str]
    probabilities: Floats | None  # a row for each arm

    @classmethod
    def of(cls, sessions: Sessions, *, half_life: float | None, seed: int) -> "Sample":
        users, days = sessions.users, np.unique(np.floor(sessions.days), return_inverse=True)[1]
        by_day = len(np.unique(users[users >= 0])) < FEWEST_USERS_TO_CLUSTER
        found, clusters = np.unique(days if by_day else np.where(users >= 0, users, -1 - days), return_inverse=True)
        units = clusters if len(found) >= FOLDS else np.arange(len(users))
        varying = {name: values for name, values in sessions.features.items() if len(values) and np.ptp(values)}
        standardised = np.array([(values - values.mean()) / values.std() for values in varying.values()])
        return cls(
            arm_count=sessions.arm_count,
            arms=sessions.arms,
            users=users,
            clusters=clusters,
            cluster_count=len(found),
            is_clustered_by_day=by_day,
            folds=np.random.default_rng(seed).permutation(units.max(initial=0) + 1)[units] % FOLDS,
            recency=recency_weights(sessions.days, half_life),
            features=standardised.reshape(len(varying), len(users)).clip(-FEATURE_REACH, FEATURE_REACH),
            feature_names=list(varying),
            probabilities=None if sessions.probabilities is None else sessions.probabilities.T,
        )

    def only(self, keep: NDArray[np.bool_]) -> "Sample":
        """Clusters keep their numbers, so that the errors of several signals can be added up."""
        parts: dict[str, Any] = {
            name: part.compress(keep, axis=-1) for name, part in vars(self).items() if isinstance(part, np.ndarray)
        }
        return replace(self, **parts)

    @property
    def took(self) -> NDArray[np.bool_]:
        """For each arm, which sessions went to it."""
        return self.arms == np.arange(self.arm_count)[:, None]


def recency_weights(days: Floats, half_life: float | None) -> Floats:
    """Age is counted from the newest session: every estimate is a ratio, so today's date would cancel out."""
    if half_life is None:
        return np.ones(len(days))
    if not half_life > 0:
        raise StatsError("The half-life must be above 0.")
    halvings = (days.max(initial=-np.inf) - days) / half_life
    return 2.0 ** -np.minimum(halvings, 200)  # squares of smaller weights would be zero
