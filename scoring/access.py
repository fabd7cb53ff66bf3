from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from compliance.access import visible_projects
from compliance.models import Role, User
from core.prepared import prepared
from scoring.models import Judgment, Rework, Rubric
from tasks.access import reopened_assignments, visible_assignments
from tasks.models import Assignment, Round, Task


def visible_judgments(user: User, *roles: Role) -> QuerySet[Judgment]:
    """For a manager, unless other roles are named."""
    return Judgment.objects.filter(task__project__in=visible_projects(user, *roles or [Role.MANAGER]))


def access_judgment(user: User, judgment_id: int, *roles: Role) -> Judgment:
    judgments = visible_judgments(user, *roles).select_related("assignment", "task__round", "expert__user")
    return get_object_or_404(judgments, pk=judgment_id)


def access_rubric(user: User, rubric_id: int, *, lock: bool = False) -> Rubric:
    rubrics = Rubric.objects.filter(project__in=visible_projects(user, Role.MANAGER))
    return get_object_or_404(rubrics.select_for_update(no_key=True) if lock else rubrics, pk=rubric_id)


@prepared
def _with_task(judgment_id: int) -> QuerySet[Judgment]:
    heavy = [f"task__{name}" for name in Task.HEAVY_FIELDS]
    return Judgment.objects.filter(pk=judgment_id).select_related("task__project", "assignment").defer(*heavy)


def submitted_judgment(judgment_id: int) -> Judgment:
    """For the jobs that follow a submit, which act for nobody. It comes with its assignment, task and project."""
    judgment = _with_task.get(judgment_id)
    judgment.assignment.task = judgment.task
    return judgment


def open_reworks() -> QuerySet[Rework]:
    """Those that can still be answered. A released round never changes."""
    reworks = Rework.objects.filter(
        judgment__superseded_by=None, judgment__assignment__status=Assignment.Status.COUNTED
    )
    return reworks.exclude(judgment__task__round__status=Round.Status.RELEASED)


reopened_assignments.append(lambda: open_reworks().values("judgment__assignment"))


def own_reworks(user: User) -> QuerySet[Rework]:
    """What an expert has been asked to revise."""
    return open_reworks().filter(judgment__assignment__in=visible_assignments(user)).select_related("judgment")
