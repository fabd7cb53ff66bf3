"""What one assignment asks. Its task's runs, its role and its round's rubric decide that."""

import hashlib
from dataclasses import dataclass
from string import ascii_uppercase

from django.db.models import QuerySet

from core.prepared import prepared
from scoring.models import Dimension, RoundRubric
from scoring.rubrics import rubric_of
from tasks.access import shown_runs
from tasks.models import Assignment, Run, SeatRole

OVERALL = "overall"  # stands beside the dimensions' keys in preferences
WITH_RUBRIC = "task__round__rubric_pin"  # for `access_assignment`, to save a query


@dataclass(frozen=True)
class Form:
    assignment: Assignment
    pin: RoundRubric
    dimensions: list[Dimension]
    sides: dict[str, Run]  # by letter, in the order shown

    @property
    def is_owner(self) -> bool:
        return self.assignment.role == SeatRole.OWNER

    @property
    def is_adjudicator(self) -> bool:
        return self.assignment.role == SeatRole.ADJUDICATOR

    @property
    def needs_run_reason(self) -> bool:
        return self.pin.reason_for_each_run and not self.is_adjudicator

    @property
    def needs_extreme_reason(self) -> bool:
        return self.pin.reason_for_extreme_scores and not self.is_adjudicator

    @property
    def preference_keys(self) -> list[str]:
        """Two runs are compared overall and on each dimension. Three are ranked overall."""
        if len(self.sides) == 2:
            return [OVERALL, *(dimension.key for dimension in self.dimensions)]
        return [OVERALL] if len(self.sides) > 2 else []

    def scored_turns(self, side: str) -> range:
        """A trace of one turn has nothing to add to the scores for the whole run."""
        trace = self.sides[side].trace
        if self.pin.scores_each_turn and not self.is_adjudicator and trace and trace.turn_count > 1:
            return range(1, trace.turn_count + 1)
        return range(0)

    def step_count(self, side: str) -> int:
        trace = self.sides[side].trace
        return trace.step_count if trace else 0

    def trace_stamp(self, side: str) -> str:
        """Changes when the side's trace is replaced. It differs for each assignment, so it identifies nothing."""
        return hashlib.sha256(f"{self.assignment.pk}{self.sides[side].trace_id}".encode()).hexdigest()[:12]


@prepared
def _asked(version_id: int, is_owner: bool) -> QuerySet[Dimension]:
    dimensions = Dimension.objects.filter(version=version_id)
    return dimensions if is_owner else dimensions.filter(owner_only=False)


def form_of(assignment: Assignment) -> Form:
    pin = rubric_of(assignment.task.round)
    dimensions = list(_asked(pin.version_id, assignment.role == SeatRole.OWNER))
    return Form(assignment, pin, dimensions, dict(zip(ascii_uppercase, shown_runs(assignment), strict=False)))
