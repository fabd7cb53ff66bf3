"""Reference answers, and grading a judgment against one. Gold, the exam and practice all use them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import combinations

from django.conf import settings
from django.utils import timezone

from compliance.models import User
from core.errors import RuleError
from core.validation import refuse_field
from qa.models import Reference
from scoring.models import Judgment, RubricVersion
from tasks.models import Task

PASS_SHARE = 0.75


@dataclass(frozen=True)
class Expected:
    """The right score for the run at `position` on the dimension with this key, give or take `tolerance`."""

    position: int
    dimension: str
    value: int
    tolerance: int = 1


@dataclass(frozen=True)
class Mark:
    expected: Expected
    given: int | None  # None when the expert abstained

    @property
    def is_right(self) -> bool:
        return self.given is not None and abs(self.given - self.expected.value) <= self.expected.tolerance


@dataclass(frozen=True)
class Grade:
    """Each score is one answer, and so is the preference. `preference_right` is None when none was expected."""

    marks: tuple[Mark, ...]
    preference_right: bool | None
    preference_reversed: bool

    @property
    def right(self) -> int:
        return sum(mark.is_right for mark in self.marks) + bool(self.preference_right)

    @property
    def total(self) -> int:
        return len(self.marks) + (self.preference_right is not None)

    @property
    def is_right(self) -> bool:
        """Most answers are right, and the worse run was not preferred. One slip among many is no miss."""
        return self.right >= PASS_SHARE * self.total and not self.preference_reversed


def expected_scores(reference: Reference) -> list[Expected]:
    return [Expected(**score) for score in reference.scores]


def save_reference(
    task: Task,
    version: RubricVersion,
    scores: Sequence[Expected],
    *,
    ranks: Mapping[int, int] | None = None,
    explanation: str = "",
    written_by: User | None = None,
) -> Reference:
    """Store or replace the task's answer. `ranks` is by run position. The caller checks access and records it."""
    positions = set(task.runs.filter(is_counted=True).values_list("position", flat=True))
    dimensions = {dimension.key: dimension for dimension in version.dimensions.all() if not dimension.owner_only}
    if not scores and not ranks:
        raise RuleError("A reference answer needs at least one score, or a preference.")
    if len({(score.position, score.dimension) for score in scores}) < len(scores):
        raise RuleError("The reference answer scores one run twice on the same dimension.")
    for score in scores:
        if score.position not in positions or score.dimension not in dimensions:
            raise RuleError(f"Reviewers of this task give no score for run {score.position} on {score.dimension}.")
        name, top = dimensions[score.dimension].name, len(dimensions[score.dimension].levels)
        if not 1 <= score.value <= top:
            raise RuleError(f"{name} is scored from 1 to {top}.")
        if not 0 <= score.tolerance < max(score.value - 1, top - score.value):
            raise RuleError(f"The tolerance on {name} must be 0 or more, and small enough that some score is wrong.")
    if ranks and (len(positions) < 2 or set(ranks) != positions):
        raise RuleError("A preference ranks every run, of a task that has at least two.")
    if len(explanation) > settings.MAX_REASON_CHARACTERS:
        raise refuse_field("explanation", f"It holds at most {settings.MAX_REASON_CHARACTERS:,} characters.")
    values = {
        "rubric_version": version,
        "scores": [asdict(score) for score in scores],
        "ranks": {str(position): rank for position, rank in (ranks or {}).items()},
        "explanation": explanation.strip(),
        "written_by": written_by,
        "written_at": timezone.now(),
    }
    return Reference.objects.update_or_create(task=task, defaults=values)[0]


def _order(ranks: Mapping[str, int], first: str, second: str) -> int:
    return (ranks[first] > ranks[second]) - (ranks[first] < ranks[second])


def grade(judgment: Judgment, reference: Reference) -> Grade:
    """Compare a judgment of the reference's task, or of a copy of it, with the answer. At most three queries."""
    scores = judgment.scores.filter(turn=None).values_list("run__position", "dimension__key", "value")
    given = {(position, key): value for position, key, value in scores}
    marks = tuple(Mark(score, given.get((score.position, score.dimension))) for score in expected_scores(reference))
    if not reference.ranks:
        return Grade(marks, None, False)
    preference = judgment.preferences.filter(dimension=None).first()
    if preference is None:
        return Grade(marks, False, False)
    runs = judgment.task.runs.filter(is_counted=True).values_list("pk", "position")
    ranks = {str(position): preference.ranks[str(pk)] for pk, position in runs}
    orders = [(_order(ranks, *pair), _order(reference.ranks, *pair)) for pair in combinations(reference.ranks, 2)]
    return Grade(marks, all(own == right for own, right in orders), any(own * right < 0 for own, right in orders))
