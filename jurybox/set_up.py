"""From a client to a first round, all or nothing."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db import transaction

from compliance import accounts, projects
from compliance.access import visible_clients, visible_projects
from compliance.models import Project, Role, User
from experts.models import Expert
from tasks.models import Arm, Round
from tasks.services import arms, rounds, studies


def _project(actor: User, client_name: str, name: str, sensitivity: int) -> Project:
    """A name that the manager already has means that client or project."""
    client = visible_clients(actor, Role.MANAGER).filter(name__iexact=client_name).first()
    client = client or projects.create_client(actor=actor, name=client_name)
    known = visible_projects(actor, Role.MANAGER).filter(client=client, name__iexact=name).first()
    return known or projects.create_project(actor=actor, client_id=client.pk, name=name, sensitivity=sensitivity)


def _arm(actor: User, project: Project, values: dict[str, Any]) -> Arm:
    known = project.arms.filter(name__iexact=values["name"]).first()
    return known or arms.create_arm(actor=actor, project_id=project.pk, **values)


@transaction.atomic
def set_up_study(
    *,
    actor: User,
    client: str,
    project: str,
    sensitivity: int,
    client_email: str,
    study: dict[str, Any],
    candidates: Sequence[dict[str, Any]],
    anchor: dict[str, Any] | None,
    experts: Sequence[Expert],
    deadline: datetime,
    target_tasks: int,
) -> Round:
    """Return the first round as a draft, whose board warns of a pool that is too small before it is opened."""
    home = _project(actor, client, project, sensitivity)
    if client_email:
        accounts.invite_to_project(actor=actor, project_id=home.pk, email=client_email, role=Role.CLIENT)
    created = studies.create_study(actor=actor, project_id=home.pk, **study)
    studies.add_to_pool(actor=actor, study_id=created.pk, expert_ids=[expert.pk for expert in experts])
    return rounds.create_round(
        actor=actor,
        study_id=created.pk,
        candidates=[_arm(actor, home, values) for values in candidates],
        anchor=_arm(actor, home, anchor) if anchor else None,
        deadline=deadline,
        target_tasks=target_tasks,
    )
