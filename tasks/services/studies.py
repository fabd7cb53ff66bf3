"""Studies and their pools."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse

from compliance import audit
from compliance.access import access_project
from compliance.grants import grant_role, revoke_grant
from compliance.models import Grant, Role, User
from core import mail
from core.errors import RuleError
from core.validation import refuse_field, save_valid
from experts.access import access_expert
from tasks.access import access_study
from tasks.models import PoolMember, Round, Study, Workload
from tasks.services.assignments import return_lost_seats
from tasks.services.rounds import prepare_routing

WRITABLE = [
    "name",
    "question",
    "mode",
    "is_shadow_test",
    "reviewers",
    "review_percent",
    "anchor_percent",
    "max_share_percent",
    "owner_lease_hours",
    "review_lease_hours",
    "start_before_grading",
    "cadence_days",
]


@transaction.atomic
def create_study(*, actor: User, project_id: int, **values: Any) -> Study:
    study = Study(project=access_project(actor, project_id, Role.MANAGER))
    save_valid(study, WRITABLE, **values)
    audit.record("study.created", actor=actor, target=study, mode=study.mode)
    return study


@transaction.atomic
def update_study(*, actor: User, study_id: int, **changes: Any) -> Study:
    study = access_study(actor, study_id)
    if changes.get("mode", study.mode) != study.mode and study.rounds.exists():
        raise refuse_field("mode", "A study that has rounds keeps its mode. Start another study instead.")
    if changes.get("is_shadow_test", study.is_shadow_test) != study.is_shadow_test and study.rounds.exists():
        raise refuse_field("is_shadow_test", "This cannot change once a study has rounds. Start another study instead.")
    audit.record("study.updated", actor=actor, target=study, fields=save_valid(study, WRITABLE, **changes))
    for round in study.rounds.filter(status=Round.Status.OPEN):
        prepare_routing(round)
    return study


@transaction.atomic
def add_to_pool(*, actor: User, study_id: int, expert_ids: Iterable[int], quota: int | None = None) -> None:
    """Joining a pool also brings the expert grant on its project."""
    study = access_study(actor, study_id)
    open_rounds = list(study.rounds.filter(status=Round.Status.OPEN))
    for expert_id in expert_ids:
        expert = access_expert(actor, expert_id)
        if expert.conflicts.filter(projects=study.project_id).exists():
            raise RuleError(f"{expert} has declared a conflict with this client.")
        if not Grant.objects.live().filter(project=study.project, user=expert.user, role=Role.EXPERT).exists():
            grant_role(actor=actor, project_id=study.project_id, user=expert.user, role=Role.EXPERT)
        _, is_new = PoolMember.objects.update_or_create(study=study, expert=expert, defaults={"quota": quota})
        if is_new and expert.status in expert.WORKING:
            body = "Its work, and any NDA that you still have to sign, are here:"
            mail.send(to=expert.user.email, subject="You were added to a study", body=body, path=reverse("expert_home"))
        Workload.objects.bulk_create([Workload(round=r, expert=expert) for r in open_rounds], ignore_conflicts=True)
        audit.record("pool.joined", actor=actor, target=study, expert=expert.pk, quota=quota)


@transaction.atomic
def remove_from_pool(*, actor: User, study_id: int, expert_id: int) -> None:
    """Leaving a project's last pool also ends the grant."""
    study = access_study(actor, study_id)
    member = get_object_or_404(study.pool, expert=expert_id)
    expert = member.expert
    member.delete()
    audit.record("pool.left", actor=actor, target=study, expert=expert.pk)
    if not expert.pools.filter(study__project=study.project).exists():
        for grant in Grant.objects.live().filter(project=study.project, user=expert.user, role=Role.EXPERT):
            revoke_grant(actor=actor, grant_id=grant.pk)
    return_lost_seats(expert)
