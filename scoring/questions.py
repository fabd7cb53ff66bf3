"""The workbench's questions. Each is named by its path in the answers, and each option's value is JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from scoring.form import OVERALL
from scoring.models import Dimension, Preference, RunAnswer, Score

PLACES = ("1st", "2nd", "3rd")


@dataclass(frozen=True)
class Option:
    key: str  # the key that picks it
    text: str  # on the button
    meaning: str  # its full name
    answer: Any

    @property
    def value(self) -> str:
        return json.dumps(self.answer, sort_keys=True, separators=(",", ":"))


@dataclass(frozen=True)
class Question:
    kind: str
    name: str
    label: str
    options: Sequence[Option]
    side: str = ""


def score_options(dimension: Dimension) -> list[Option]:
    levels = [Option(str(n), str(n), f"{n} {level['label']}", n) for n, level in enumerate(dimension.levels, 1)]
    absent, unsure = Score.Abstention.NOT_APPLICABLE, Score.Abstention.CANNOT_JUDGE
    return [*levels, Option("0", "N/A", absent.label, absent.value), Option("u", "Can't", unsure.label, unsure.value)]


def _on(label: str, side: str, sides: Sequence[str]) -> str:
    return f"{label}, {side}" if len(sides) > 1 else label


def _comparison(key: str, label: str) -> Question:
    def option(key: str, text: str, a: int, b: int, tie: str = "") -> Option:
        return Option(key, text, text, {"ranks": {"A": a, "B": b}, "tie": tie})

    options = [
        option("1", "A better", 1, 2),
        option("2", "B better", 2, 1),
        *(option(str(n), tie.label, 1, 1, tie.value) for n, tie in enumerate(Preference.Tie, 3)),
    ]
    return Question("comparison", f"preferences.{key}", label, options)


def dimension_questions(dimensions: Sequence[Dimension], sides: Sequence[str]) -> list[dict[str, Any]]:
    def block(dimension: Dimension) -> dict[str, Any]:
        options, key = score_options(dimension), dimension.key
        scores = [
            Question("score", f"runs.{side}.scores.{key}.value", _on(dimension.name, side, sides), options, side)
            for side in sides
        ]
        return {
            "dimension": dimension,
            "options": options,
            "scores": [(question, question.name.removesuffix(".value")) for question in scores],
            "comparison": _comparison(key, f"{dimension.name}, compared") if len(sides) == 2 else None,
        }

    return [block(dimension) for dimension in dimensions]


def overall_questions(sides: Sequence[str]) -> list[Question]:
    if len(sides) < 3:
        return [_comparison(OVERALL, "Overall")] if len(sides) == 2 else []
    options = [Option(str(place), text, text, place) for place, text in enumerate(PLACES, 1)]
    return [
        Question("place", f"preferences.{OVERALL}.ranks.{side}", f"Place of {side}", options, side) for side in sides
    ]


def result_question(side: str, sides: Sequence[str]) -> Question:
    short = ("As it is", "After edits", "Not usable")
    options = [
        Option(str(n), text, f"{text}: {result.label.lower()}" if text != result.label else text, result.value)
        for n, (text, result) in enumerate(zip(short, RunAnswer.Result, strict=True), 1)
    ]
    return Question("result", f"runs.{side}.result", _on("Could you use the result", side, sides), options, side)
