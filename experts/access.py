"""Which projects an expert may work on. Seeing a task also takes a seat on it, which `tasks.access` adds."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db.models import Exists, OuterRef, QuerySet
from django.shortcuts import get_object_or_404

from compliance.access import current_nda_signatures, effective_grants, require_manager
from compliance.models import Grant, Project, Role, User
from core.errors import RuleError
from core.prepared import prepared
from experts.models import Expert

_projects_read: ContextVar[tuple[User, list[int]] | None] = ContextVar("projects_read", default=None)


@prepared
def _expert_of(user: User, lock: bool) -> QuerySet[Expert]:
    experts = Expert.objects.filter(user=user)
    return experts.select_for_update(no_key=True) if lock else experts


def own_expert(user: User, *, lock: bool = False) -> Expert:
    expert = _expert_of.get_or_404(user, lock)
    expert.user = user
    return expert


def access_expert(user: User, expert_id: int, *, lock: bool = False) -> Expert:
    """For managers, who share one workforce."""
    require_manager(user)
    experts = Expert.objects.select_related("user")
    return get_object_or_404(experts.select_for_update(of=["self"], no_key=True) if lock else experts, pk=expert_id)


def access_other_expert(user: User, expert_id: int) -> Expert:
    """Lock an expert for a manager's decision, which is never about that manager."""
    expert = access_expert(user, expert_id, lock=True)
    if expert.user == user:
        raise RuleError("Nobody decides their own status, tier or clearance. Ask another manager.")
    return expert


def lock_expert(expert_id: int) -> Expert:
    """For jobs, which act for nobody."""
    return Expert.objects.select_related("user").select_for_update(of=["self"], no_key=True).get(pk=expert_id)


def may_read_nda(user: User, project: Project) -> bool:
    """A manager may place an applicant in a pool ahead of time. They learn of the project once admitted and cleared."""
    cleared = Expert.objects.filter(user=user, status__in=Expert.WORKING, clearance__gte=project.sensitivity)
    return project.is_builtin or cleared.exists()


def working_grants() -> QuerySet[Grant]:
    """Expert grants that can be used today: admitted, cleared, with the current NDA and no conflict."""
    cleared = Expert.objects.filter(
        user=OuterRef("user"), status__in=Expert.WORKING, clearance__gte=OuterRef("project__sensitivity")
    )
    signed = current_nda_signatures().filter(user=OuterRef("user"), nda__project=OuterRef("project"))
    conflict = Expert.conflicts.through.objects.filter(
        expert__user=OuterRef("user"), client=OuterRef("project__client")
    )
    return effective_grants().filter(Exists(cleared), Exists(signed), ~Exists(conflict), role=Role.EXPERT)


def workable_projects(user: User) -> QuerySet[Project]:
    if (read := _projects_read.get()) and read[0] == user:
        return Project.objects.filter(pk__among=read[1])
    return Project.objects.filter(pk__in=working_grants().filter(user=user).values("project"))


@prepared
def _workable_ids(user: User) -> QuerySet[Grant, int]:
    return working_grants().filter(user=user).values_list("project", flat=True)


@contextmanager
def workable_read_once(user: User) -> Iterator[None]:
    """For a page that changes nothing and asks for `workable_projects` many times."""
    earlier = _projects_read.set((user, list(_workable_ids(user))))
    try:
        yield
    finally:
        _projects_read.reset(earlier)
