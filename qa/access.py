from typing import TypeVar

from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404

from compliance.access import visible_projects
from compliance.models import Role, User
from core.errors import RuleError
from experts.models import Expert

Row = TypeVar("Row", bound=Model)


def managed(user: User, rows: QuerySet[Row], project_path: str = "project") -> QuerySet[Row]:
    """Those of the rows that lie in a project which the user manages."""
    return rows.filter(**{f"{project_path}__in": visible_projects(user, Role.MANAGER)})


def lock_managed(user: User, rows: QuerySet[Row], pk: int, project_path: str = "project") -> Row:
    """Raise the same 404 whether the row is missing or hidden."""
    return get_object_or_404(managed(user, rows, project_path).select_for_update(of=["self"], no_key=True), pk=pk)


def refuse_own_work(actor: User, expert: Expert) -> None:
    if expert.user_id == actor.pk:
        raise RuleError("This is about your own work, so another manager must decide it.")
