"""Turns stored rows into the sessions that the statistics take. No trace is opened."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analytics.improvement.draws import MOST_ARMS
from analytics.improvement.question import Question
from analytics.models import Allocation
from analytics.signals.definitions import Signal
from stats.improvement import Sessions
from stats.inputs import Floats

KINDS = ["category", "language", "repository", "stack", "task_type"]
MOST_LEVELS = 6
FEWEST_LOGS_IN_LEVEL = 10
COLUMNS = ["arm", "user", "date", "draw__allocation", "prompt_length", "prompt_has_code", "difficulty", *KINDS, *Signal]


@dataclass(frozen=True)
class Selection:
    arms: list[int]  # ids, in the order that `sessions` numbers them
    allocations: list[int]  # those that could have drawn every one of the arms
    sessions: Sessions
    left_out: int  # logs of other arms, or drawn when a compared arm could not be


def select_sessions(project_id: int, question: Question) -> Selection:
    rows = question.logs(project_id).order_by("pk").values_list(*COLUMNS)
    found = pd.DataFrame.from_records(rows.iterator(chunk_size=5000), columns=COLUMNS)
    chances: dict[int, dict[int, float]] = {}
    if question.is_randomised:
        chances = {row.pk: row.probabilities for row in Allocation.objects.filter(project=project_id)}
        arms = list(question.arms or (chances[found.draw__allocation.max()] if len(found) else ()))
        chances = {allocation: each for allocation, each in chances.items() if each.keys() >= set(arms)}
        logs = found[found.arm.isin(arms) & found.draw__allocation.isin(chances)]
    else:
        arms = list(question.arms) or sorted(found.arm.value_counts().index[:MOST_ARMS].tolist())
        logs = found[found.arm.isin(arms)]
    days = np.array([day.toordinal() for day in logs.date], dtype=float)
    users = pd.factorize(logs.user.mask(logs.user == ""))[0]
    drawn_with = pd.DataFrame.from_dict(chances, orient="index").reindex(index=logs.draw__allocation, columns=arms)
    sessions = Sessions(
        arm_count=len(arms),
        arms=np.searchsorted(arms, logs.arm.to_numpy(int)),
        users=users,
        days=days,
        outcomes={signal.value: logs[signal].to_numpy(float) for signal in Signal},
        features=_features(logs, users, days) if len(logs) else {},
        probabilities=drawn_with.to_numpy(float) if question.is_randomised else None,
    )
    return Selection(arms, list(chances), sessions, len(found) - len(logs))


def _features(logs: pd.DataFrame, users: np.ndarray, days: Floats) -> dict[str, Floats]:
    """A user's earlier outcomes stay out: the arm that they keep to shaped those too."""
    earlier = pd.Series(days).groupby(users).rank(method="min").to_numpy() - 1
    difficulty = logs.difficulty.astype(float)
    features = {
        "difficulty": difficulty.fillna(difficulty.mean()).fillna(0),
        "difficulty: not given": difficulty.isna(),
        "prompt length": np.log1p(logs.prompt_length),
        "code in the prompt": logs.prompt_has_code,
        "date": days,
        "the user's earlier logs": np.log1p(np.where(users >= 0, earlier, 0)),
    }
    for kind in KINDS:
        counts = logs[kind].value_counts().drop("", errors="ignore")
        for level in counts[counts >= FEWEST_LOGS_IN_LEVEL].index[:MOST_LEVELS]:
            features[f"{kind.replace('_', ' ')}: {level}"] = logs[kind] == level
    return {name: np.asarray(values, dtype=float) for name, values in features.items()}
