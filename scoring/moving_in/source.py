"""What a file of judgments holds, whichever tool wrote it."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from scoring.rating_columns import usual_spellings

MOST_ERRORS = 100


class Rating(NamedTuple):
    place: str  # where it stands in the file, for errors
    task: str
    rater: str
    arm: str | None  # None if the file does not say which of two outputs it is about
    question: str
    value: str
    reason: str = ""


@dataclass(slots=True)
class SourceTask:
    prompt: str = ""
    outputs: dict[str, str] = field(default_factory=dict)  # by arm, in the order shown; empty text if there is none


@dataclass(slots=True)
class Remarks:
    """What one rater said about one task, besides ratings."""

    comment: str = ""
    winner: str = ""  # an arm
    seconds: int | None = None
    at: datetime | None = None


@dataclass
class Source:
    kind: str  # a `Round.Source`
    tasks: dict[str, SourceTask] = field(default_factory=dict)
    ratings: list[Rating] = field(default_factory=list)
    remarks: dict[tuple[str, str], Remarks] = field(default_factory=dict)  # by task and rater
    notes: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)
    error_count: int = 0

    def refuse(self, message: str) -> None:
        self.error_count += 1
        if len(self.errors) < MOST_ERRORS:
            self.errors.append(message)

    def tidy_names(self) -> None:
        """Names that differ only in case or spacing are one rater, question or arm."""
        raters = usual_spellings([*(r.rater for r in self.ratings), *(rater for _, rater in self.remarks)], self.notes)
        questions = usual_spellings((rating.question for rating in self.ratings), self.notes)
        arms = usual_spellings((arm for task in self.tasks.values() for arm in task.outputs), self.notes)
        self.ratings = [
            r._replace(rater=raters[r.rater], arm=r.arm and arms[r.arm], question=questions[r.question])
            for r in self.ratings
        ]
        self.remarks = {(task, raters[rater]): remarks for (task, rater), remarks in self.remarks.items()}
        for remarks in self.remarks.values():
            remarks.winner = remarks.winner and arms[remarks.winner]
        for task in self.tasks.values():
            typed, task.outputs = task.outputs, {}
            for arm, output in typed.items():
                task.outputs[arms[arm]] = task.outputs.get(arms[arm]) or output
