"""Ending everything through which a person can reach the installation, in one transaction."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse

from compliance import audit
from compliance.access import project_members, require_manager
from compliance.accounts import end_sessions_and_tokens
from compliance.grants import end_grant
from compliance.models import Grant, Invitation, Project, Role, User
from compliance.tokens import live_tokens
from core import mail
from core.errors import RuleError
from experts.access import lock_expert
from experts.models import Expert
from experts.services.admission import record_move
from jurybox.access.keys import SeenKey, seen_keys
from tasks.models import Assignment
from tasks.services import seats


@dataclass(frozen=True)
class Holdings:
    """What offboarding would end, or has just ended."""

    tokens: int
    grants: int
    leases: int
    webhooks: int
    invitations: int  # sent by them, and not yet accepted
    orphaned: list[Project]  # those that they alone manage
    keys: list[SeenKey]


def people_to_offboard(actor: User) -> QuerySet[User]:
    """Managers share the workforce. Anyone else may belong to projects that the actor cannot see."""
    if actor.is_active and actor.is_superuser:
        return User.objects.exclude(pk=actor.pk)
    require_manager(actor)
    other_roles = Grant.objects.live().exclude(role=Role.EXPERT).values("user")
    experts = User.objects.filter(expert__isnull=False, is_manager=False, is_superuser=False)
    return experts.exclude(pk__in=other_roles)


def _held(user: User) -> QuerySet[Assignment]:
    return Assignment.objects.filter(expert__user=user, status=Assignment.Status.HELD)


def _open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(accepted_at=None, user__last_login=None, user__password__startswith="!")


def holdings_of(user: User) -> Holdings:
    managers = Grant.objects.live().filter(role=Role.MANAGER, user__is_active=True)
    managed = Project.objects.filter(pk__in=managers.filter(user=user).values("project"))
    return Holdings(
        tokens=live_tokens().filter(user=user).count(),
        grants=user.grants.live().count(),
        leases=_held(user).count(),
        webhooks=user.webhooks.filter(is_active=True).count(),
        invitations=_open_invitations().filter(invited_by=user).count(),
        orphaned=list(managed.exclude(pk__in=managers.exclude(user=user).values("project")).order_by("pk")),
        keys=seen_keys(User.objects.filter(pk=user.pk)),
    )


@transaction.atomic
def offboard(*, actor: User | None, user_id: int) -> Holdings:
    """`actor` is None for the operator's command. The person's submitted work and their pay stay."""
    if actor and actor.pk == user_id:
        raise RuleError("Nobody offboards themselves.")
    people = people_to_offboard(actor) if actor else User.objects.all()
    user = get_object_or_404(people.select_for_update(of=["self"], no_key=True), pk=user_id)
    # A claim locks the expert too, so no lease can appear behind this.
    experts = [lock_expert(pk) for pk in Expert.objects.filter(user=user).values_list("pk", flat=True)]
    ended = holdings_of(user)

    User.objects.filter(pk=user.pk).update(is_active=False, is_staff=False, is_manager=False, is_superuser=False)
    end_sessions_and_tokens(user)
    user.webhooks.update(is_active=False)
    # Whoever sent an invitation may have kept its link, which would open the invitee's projects.
    invitations = _open_invitations().filter(Q(user=user) | Q(invited_by=user))
    losing = [user.pk, *invitations.values_list("user", flat=True)]
    invitations.delete()
    for grant in Grant.objects.select_for_update().filter(user__in=losing, revoked_at=None):
        end_grant(grant, actor, "grant.revoked")
    for assignment in seats.locked(_held(user)):
        seats.free_seat(assignment, Assignment.Status.EXPIRED, actor=actor)
    for expert in experts:
        if expert.status not in (*Expert.GONE, Expert.Status.IMPORTED):
            record_move(expert, Expert.Status.RETIRED, reason="The account was closed.", actor=actor)

    counts = {name: count for name, count in vars(ended).items() if isinstance(count, int)}
    audit.record("account.offboarded", actor=actor, target=user, **counts)
    _ask_for_new_keys(user, ended.keys)
    return ended


def _ask_for_new_keys(user: User, keys: list[SeenKey]) -> None:
    for project_id in sorted({key.arm.project_id for key in keys if key.is_current}):
        path = reverse("access_review", args=[project_id])
        for manager in project_members(project_id, Role.MANAGER):
            body = f"{user} was offboarded, and saw an arm's key that is still in use. The access review names it:"
            mail.send(to=manager.email, subject="Replace an arm's key", body=body, path=path)
