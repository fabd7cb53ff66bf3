"""How good a simulated run is, and what a simulated expert makes of it. No database is involved."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from random import Random

from scoring.default_rubric import DIMENSIONS

KEYS = [dimension["key"] for dimension in DIMENSIONS]
RATING_NOISE = 0.3
Quality = dict[str, float]  # by dimension, on the scale of the scores


class Habit(StrEnum):
    HONEST = "honest"
    RANDOM = "random"
    ALWAYS_FIVE = "always_five"


@dataclass(frozen=True)
class Rater:
    severity: float = 0  # added to every score, so a harsh rater's is negative
    habit: Habit = Habit.HONEST

    def score(self, chance: Random, quality: float) -> int:
        if self.habit == Habit.RANDOM:
            return chance.randint(1, 5)
        if self.habit == Habit.ALWAYS_FIVE:
            return 5
        return level(quality + self.severity + chance.gauss(0, RATING_NOISE))


def level(quality: float) -> int:
    return min(5, max(1, round(quality)))


def draw_task(chance: Random, hardness: float = 0, spread: float = 0.8) -> Quality:
    """What a task does to every arm alike."""
    overall = chance.gauss(-hardness, spread / 2)
    return {key: overall + chance.gauss(0, spread) for key in KEYS}


def draw_run(chance: Random, task: Quality, strength: Mapping[str, float], luck: float) -> Quality:
    """`luck` is how far two runs of one arm on one task differ."""
    overall = chance.gauss(0, luck)
    return {key: strength[key] + task[key] + overall + chance.gauss(0, luck / 2) for key in KEYS}


def strength(overall: float, **exceptions: float) -> dict[str, float]:
    return dict.fromkeys(KEYS, overall) | exceptions
