"""Whether an arm's sessions, once weighted, can stand for all sessions."""

from dataclasses import dataclass

import numpy as np

from stats.improvement.estimators import probability_floor
from stats.improvement.sessions import Sample
from stats.inputs import Floats

FEWEST_EFFECTIVE_SESSIONS = 30
FEWEST_USERS = 10
MOST_UNSUPPORTED = 0.05
MOST_IMBALANCE = 0.1
MOST_DOMINANCE = 0.25
MOST_SCORED_GAP = 0.1


@dataclass(frozen=True)
class Overlap:
    sessions: int
    users: int
    effective_sessions: float = 0  # Kish 1965
    unsupported: float | None = None  # the share of all sessions that had almost no chance of this arm
    imbalance: float | None = None  # of the least balanced feature, in standard deviations
    least_balanced: str | None = None
    dominance: float | None = None  # the heaviest user's share of the arm's weight

    @property
    def failed(self) -> list[str]:
        failing = {
            "effective_sessions": round(self.effective_sessions, 6) < FEWEST_EFFECTIVE_SESSIONS,
            "support": (self.unsupported or 0) > MOST_UNSUPPORTED,
            "users": self.users < FEWEST_USERS,
            "balance": abs(self.imbalance or 0) > MOST_IMBALANCE,
            "dominance": (self.dominance or 0) > MOST_DOMINANCE,
        }
        return [check for check, fails in failing.items() if fails]

    @property
    def can_rank(self) -> bool:
        return not {"effective_sessions", "support"} & set(self.failed)


def check_overlap(sample: Sample, probabilities: Floats) -> list[Overlap]:
    if not len(sample.arms):
        return [Overlap(0, 0)] * sample.arm_count
    floor, shares = probability_floor(sample.arm_count), sample.recency / sample.recency.sum()
    centred = sample.features - (sample.features @ shares)[:, None]
    spreads = np.maximum(np.sqrt(centred**2 @ shares), 1e-6)

    def check(took: np.ndarray, chances: Floats) -> Overlap:
        if not took.any():
            return Overlap(0, 0)
        # The weights that the estimator uses, which floors only modelled probabilities.
        weights = shares[took] / (np.maximum(chances[took], floor) if sample.probabilities is None else chances[took])
        weights /= weights.sum()
        users, gaps = sample.users[took], centred[:, took] @ weights / spreads
        by_user = np.bincount(users[users >= 0], weights[users >= 0])
        worst = int(np.abs(gaps).argmax()) if len(gaps) else None
        return Overlap(
            sessions=len(weights),
            users=int(np.count_nonzero(by_user)),
            effective_sessions=float(1 / (weights @ weights)),
            unsupported=float(shares[chances < floor].sum()),
            imbalance=None if worst is None else float(gaps[worst]),
            least_balanced=None if worst is None else sample.feature_names[worst],
            dominance=float(by_user.max()) if len(by_user) else None,
        )

    return [check(took, chances) for took, chances in zip(sample.took, probabilities, strict=True)]


def overlapping_arms(sample: Sample, probabilities: Floats) -> list[int]:
    """Arms that would support each other if compared on their own sessions alone. Found by dropping one at a time."""

    def unsupported(arms: list[int]) -> float:
        theirs = np.isin(sample.arms, arms)
        chances = probabilities[arms][:, theirs]
        is_rare = chances < probability_floor(len(arms)) * chances.sum(axis=0)
        return float((is_rare @ sample.recency[theirs]).max() / sample.recency[theirs].sum())

    arms = np.flatnonzero(sample.took.sum(axis=1) >= FEWEST_EFFECTIVE_SESSIONS).tolist()
    while len(arms) > 2 and unsupported(arms) > MOST_UNSUPPORTED:
        arms = min(([arm for arm in arms if arm != dropped] for dropped in arms), key=unsupported)
    return arms if len(arms) >= 2 and unsupported(arms) <= MOST_UNSUPPORTED else []
