"""One judgment laid out for the manager who checks it, beside what the task's other experts gave."""

from collections import defaultdict
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from qa.models import Reference
from qa.references import Expected, expected_scores
from scoring.models import Judgment, Preference, RunAnswer, Score, StepLabel
from tasks.models import Run, Task


@dataclass(frozen=True)
class ScoreLine:
    score: Score
    others: list[int]
    expected: Expected | None  # on gold

    @property
    def is_far(self) -> bool:
        """Outside the gold's tolerance, or else two levels or more from every other expert."""
        value = self.score.value
        if value is None:
            return False
        if self.expected:
            return abs(value - self.expected.value) > self.expected.tolerance
        return bool(self.others) and min(abs(value - other) for other in self.others) >= 2


@dataclass(frozen=True)
class RunSheet:
    run: Run
    answer: RunAnswer
    lines: list[ScoreLine]
    labels: list[StepLabel]

    @property
    def side(self) -> str:
        """The letter under which the expert saw the run, and which their reasons use."""
        return ascii_uppercase[self.answer.side - 1]


def describe_ranks(ranks: dict[int, int]) -> str:
    """From ranks by run position, as in "Run 2 > Run 1 = Run 3"."""
    places = [[f"Run {at}" for at in sorted(ranks) if ranks[at] == rank] for rank in sorted(set(ranks.values()))]
    return " > ".join(" = ".join(place) for place in places)


def judgment_sheet(judgment: Judgment) -> dict[str, Any]:
    task = judgment.task
    peers = Judgment.objects.counted().filter(task=task).exclude(assignment=judgment.assignment_id)
    others: dict[tuple[int, int], list[Any]] = defaultdict(list)
    given = Score.objects.filter(judgment__in=peers, turn=None, value__isnull=False).order_by("value")
    for run_id, dimension_id, value in given.values_list("run", "dimension", "value"):
        others[run_id, dimension_id].append(value)
    reference = Reference.objects.filter(task=task.source_id).first() if task.purpose == Task.Purpose.GOLD else None
    expected = {(score.position, score.dimension): score for score in expected_scores(reference)} if reference else {}

    scores = list(judgment.scores.filter(turn=None).select_related("dimension").order_by("dimension__position"))
    labels = list(judgment.step_labels.order_by("step"))
    answers = judgment.run_answers.select_related("run__trace").defer("run__diff", "run__test_output")
    runs = [
        RunSheet(
            answer.run,
            answer,
            [
                ScoreLine(s, others[s.run_id, s.dimension_id], expected.get((answer.run.position, s.dimension.key)))
                for s in scores
                if s.run_id == answer.run_id
            ],
            [label for label in labels if label.run_id == answer.run_id],
        )
        for answer in answers.order_by("run__position")
    ]
    positions = {str(sheet.run.pk): sheet.run.position for sheet in runs}

    def preferences(judgments: Any) -> list[str]:
        ranked = Preference.objects.filter(judgment__in=judgments, dimension=None).values_list("ranks", flat=True)
        return [describe_ranks({at: ranks[pk] for pk, at in positions.items() if pk in ranks}) for ranks in ranked]

    return {
        "judgment": judgment,
        "runs": runs,
        "is_gold": reference is not None,
        "preference": "".join(preferences([judgment])),
        "other_preferences": preferences(peers),
        "flags": judgment.flags.order_by("pk"),
    }
