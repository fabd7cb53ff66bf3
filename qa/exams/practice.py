"""Practice items are unpaid and go on no record. Once submitted, they show their answer and the reasons for it."""

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string

from compliance.models import User
from core.errors import RuleError
from experts.access import own_expert
from experts.models import Expert
from qa.exams.items import items_in_use
from qa.references import grade
from scoring.judgments import latest_judgment
from scoring.panels import Panel
from tasks.access import visible_assignments
from tasks.models import Assignment, Run, Task
from tasks.services.seats import seat_directly


def may_practise(expert: Expert) -> bool:
    """Anyone can apply, so a manager's screening comes first."""
    return expert.status not in (Expert.Status.SCREENING, *Expert.GONE)


@transaction.atomic
def open_practice(*, actor: User, task_id: int) -> Assignment:
    """The expert's assignment on this item, which is made if they have none."""
    expert = own_expert(actor, lock=True)
    task = get_object_or_404(items_in_use(Task.Purpose.PRACTICE), pk=task_id)
    if not may_practise(expert):
        raise RuleError("Practice opens once a manager has accepted your application.")
    return visible_assignments(actor).filter(task=task).first() or seat_directly(task, expert, actor=actor)


def answer_panel(assignment: Assignment, runs: list[Run]) -> Panel | None:
    if assignment.task.purpose != Task.Purpose.PRACTICE or not (judgment := latest_judgment(assignment)):
        return None
    reference = assignment.task.reference
    graded, dimensions = grade(judgment, reference), {d.key: d for d in reference.rubric_version.dimensions.all()}
    lines = [
        (mark, dimension.name, dimension.levels[mark.expected.value - 1]["label"])
        for mark in graded.marks
        for dimension in [dimensions[mark.expected.dimension]]
    ]
    html = render_to_string("qa/practice_answer.html", {"lines": lines, "reference": reference})
    return Panel(f"The reference answer: you matched {graded.right} of {graded.total}", html)
