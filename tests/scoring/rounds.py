"""Rounds and tasks of the shapes that only the workbench's tests need."""

from datetime import timedelta

from django.utils import timezone

from scoring.rubric_editing import choose_rubric
from scoring.rubrics import default_rubric, rubric_of
from tasks.models import Assignment
from tasks.services import assignments, intake, rounds
from tests.factories import make_round, make_trace, manager_of, stack
from traces.formats.model import Origin, Step, StepKind


def round_asking(project, mode="single", *, rubric=None, **rules):
    draft, actor = make_round(project, mode, is_open=False), manager_of(project)
    choose_rubric(actor=actor, study_id=draft.study_id, rubric_id=(rubric or default_rubric(project)).pk, **rules)
    round = rounds.open_round(actor=actor, round_id=draft.pk)
    rubric_of(round)
    return round


def turns(count):
    """A message and a reply for each."""
    return [
        step
        for turn in range(1, count + 1)
        for step in (
            Step(2 * turn - 1, turn, StepKind.USER, f"Request {turn}", Origin.HUMAN),
            Step(2 * turn, turn, StepKind.AGENT, f"Reply {turn}"),
        )
    ]


def task_of(round, steps):
    runs = [intake.FinishedRun(pin.arm, make_trace(round.project, steps=steps)) for pin in round.pinned_arms.all()]
    values = {"prompt": "Talk it through.", "stack": stack(), "difficulty": 2}
    return intake.add_task(actor=manager_of(round.project), round_id=round.pk, runs=runs, **values)


def expire(assignment):
    Assignment.objects.filter(pk=assignment.pk).update(lease_expires_at=timezone.now() - timedelta(minutes=1))
    assignments.expire_leases()
