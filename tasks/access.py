from collections.abc import Callable
from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from compliance.access import visible_projects
from compliance.models import Role, Sensitivity, User
from core.middleware import HeldBack
from core.prepared import prepared
from experts.access import workable_projects
from tasks.models import Arm, Assignment, PoolMember, Round, Run, SeatRole, Study, Task

ARM_NAMES = ("name", "codename", "model", "harness", "model_alias", "endpoint")
# From apps above: the ids of assignments that are open again after their submit, such as for rework.
reopened_assignments: list[Callable[[], QuerySet]] = []
CLOSED = "In a restricted project, a task opens only while your assignment, a rework or an appeal is open."


def visible_rounds(user: User, *roles: Role) -> QuerySet[Round]:
    return Round.objects.filter(project__in=visible_projects(user, *roles)).select_related("study")


def access_round(user: User, round_id: int, *roles: Role, lock: bool = False) -> Round:
    """For a manager, unless other roles are named."""
    rounds = visible_rounds(user, *roles or [Role.MANAGER])
    return get_object_or_404(rounds.select_for_update(of=["self"], no_key=True) if lock else rounds, pk=round_id)


def access_task(user: User, task_id: int, *roles: Role, lock: bool = False) -> Task:
    """For a manager, unless other roles are named."""
    tasks = Task.objects.filter(project__in=visible_projects(user, *roles or [Role.MANAGER]))
    tasks = tasks.select_related("round__study")
    return get_object_or_404(tasks.select_for_update(of=["self"], no_key=True) if lock else tasks, pk=task_id)


def access_study(user: User, study_id: int) -> Study:
    return get_object_or_404(Study, pk=study_id, project__in=visible_projects(user, Role.MANAGER))


def access_arm(user: User, arm_id: int) -> Arm:
    return get_object_or_404(Arm, pk=arm_id, project__in=visible_projects(user, Role.MANAGER))


def pooled_rounds(user: User) -> QuerySet[Round]:
    """The open rounds in which an expert may work."""
    studies = PoolMember.objects.filter(expert__user=user).values("study")
    rounds = Round.objects.filter(status=Round.Status.OPEN, imported_from="")
    return rounds.filter(study__in=studies, project__in=workable_projects(user))


def authored_tasks(user: User) -> QuerySet[Task]:
    return Task.objects.filter(author__user=user, purpose=Task.Purpose.WORK, project__in=workable_projects(user))


def own_assignments(user: User) -> QuerySet[Assignment]:
    """Every assignment that the expert may know about. In the built-in project, the assignment alone is enough."""
    allowed = Q(task__project__in=workable_projects(user)) | Q(task__project__is_builtin=True)
    return Assignment.objects.filter(allowed, expert__user=user, expert__user__is_active=True)


def seated_assignments(user: User) -> QuerySet[Assignment]:
    """Those that take the expert's answers. An expired one still does, so that typed work can be handed in."""
    given_up = [Assignment.Status.SKIPPED, Assignment.Status.EXCLUDED]
    return own_assignments(user).exclude(status__in=given_up).exclude(task__station=Task.Station.WITHDRAWN)


def visible_assignments(user: User) -> QuerySet[Assignment]:
    """Those that open their task to the expert. In a restricted project, that ends with the work."""
    is_open = Q(task__project__sensitivity__lt=Sensitivity.RESTRICTED) | Q(status=Assignment.Status.HELD)
    for reopened in reopened_assignments:
        is_open |= Q(pk__in=reopened())
    return seated_assignments(user).filter(is_open)


def access_assignment(user: User, assignment_id: UUID, *related: str, lock: bool = False) -> Assignment:
    """Raise the same 404 whether it is missing or hidden. `related` names more rows to fetch in the same query."""
    assignment = access_seat(user, assignment_id, "task__project", *related, lock=lock)
    may_be_closed = assignment.task.project.is_restricted and assignment.status != Assignment.Status.HELD
    if may_be_closed and not visible_assignments(user).filter(pk=assignment_id).exists():
        if assignment.status == Assignment.Status.EXPIRED:
            raise HeldBack(f"{CLOSED} Your lease ran out. If the seat is still free, take it back under My work.")
        raise HeldBack(f"{CLOSED} Your part in this one has ended.")
    return assignment


@prepared
def _seat(user: User, assignment_id: UUID, related: tuple[str, ...], lock: bool) -> QuerySet[Assignment]:
    found = seated_assignments(user).filter(pk=assignment_id).select_related("task__round__study", "expert", *related)
    return found.select_for_update(of=["self"], no_key=True) if lock else found


def access_seat(user: User, assignment_id: UUID, *related: str, lock: bool = False) -> Assignment:
    """For handing work in, which shows nothing of the task. To show any of it, use `access_assignment`."""
    return _seat.get_or_404(user, UUID(str(assignment_id)), related, lock)


def access_run(user: User, assignment_id: UUID, position: int) -> Run:
    """An owner's current attempt at that place in their order."""
    runs = _with_arm_and_trace(access_assignment(user, assignment_id).runs.all())
    return get_object_or_404(runs, position=position, is_retried=False)


def _with_arm_and_trace(runs: QuerySet[Run]) -> QuerySet[Run]:
    return runs.select_related("arm", "trace").defer("diff", "test_output")


@prepared
def _own_runs(assignment: Assignment) -> QuerySet[Run]:
    return _with_arm_and_trace(Run.objects.filter(assignment=assignment, is_retried=False))


@prepared
def _counted_runs(task_id: int) -> QuerySet[Run]:
    return _with_arm_and_trace(Run.objects.filter(task=task_id, is_counted=True))


def shown_runs(assignment: Assignment) -> list[Run]:
    """The runs that this expert judges, in the order that they see them: sides A, B and C.

    Each comes with its arm and trace. Its diff and test output load on demand.
    """
    runs = _own_runs(assignment) if assignment.role == SeatRole.OWNER else _counted_runs(assignment.task_id)
    return sorted(runs, key=lambda run: assignment.side_order.index(run.position))


def names_to_mask(task: Task) -> list[str]:
    """What a reviewer must not read anywhere in this task: its project's arms, and whoever wrote or ran it."""
    arms = Arm.objects.filter(project=task.project_id).values_list(*ARM_NAMES)
    tasks = [task.pk, task.source_id]
    owners = Assignment.objects.filter(task__in=tasks, role=SeatRole.OWNER)
    people = owners.values_list("expert__user__name", "expert__user__email")
    return sorted({name for row in [*arms, *people] for name in row if name})
