from datetime import datetime

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from compliance import audit
from compliance.access import STAFF_ROLES, access_project, mirror_grant, project_members, visible_projects
from compliance.models import Grant, Invitation, Project, Role, User
from core.errors import RuleError
from core.events import publish
from core.validation import refuse_field


@transaction.atomic
def grant_role(*, actor: User, project_id: int, user: User, role: Role, expires_at: datetime | None = None) -> Grant:
    project = access_project(actor, project_id, Role.MANAGER)
    if user == actor:
        raise RuleError("Nobody changes their own role. Ask another manager of this project.")
    if expires_at and expires_at <= timezone.now():
        raise refuse_field("expires_at", "The expiry must be in the future.")
    held = set(Grant.objects.live().filter(project=project, user=user).values_list("role", flat=True))
    if Role.EXPERT in held | {role} and len(held | {role}) > 1:
        raise RuleError(f"{user} cannot be an expert and hold another role on one project: their work must stay blind.")
    # Whoever sent an open invitation can still use its link, so it must not lead into a project that they cannot see.
    open_invitation = Invitation.objects.filter(user=user, accepted_at=None)
    managers = project_members(project.pk, Role.MANAGER)
    if not user.has_usable_password() and open_invitation.exclude(invited_by__in=managers).exists():
        raise RuleError(f"{user} was invited by a manager of another project. Add them once they have accepted.")
    return store_grant(actor=actor, project=project, user=user, role=role, expires_at=expires_at)


def store_grant(
    *, actor: User | None, project: Project, user: User, role: Role, expires_at: datetime | None = None
) -> Grant:
    """For callers that have checked the actor's right themselves."""
    grant, _ = Grant.objects.update_or_create(
        project=project, user=user, role=role, revoked_at=None, defaults={"granted_by": actor, "expires_at": expires_at}
    )
    mirror_grant(grant)
    if role in STAFF_ROLES:
        user.is_staff = True
        user.is_manager = user.is_manager or role == Role.MANAGER
        user.save(update_fields=["is_staff", "is_manager"])
    audit.record("grant.given", actor=actor, target=grant, user=user.pk, role=role, expires_at=expires_at)
    return grant


@transaction.atomic
def revoke_grant(*, actor: User, grant_id: int) -> None:
    grants = Grant.objects.filter(project__in=visible_projects(actor, Role.MANAGER))
    grant = get_object_or_404(grants.select_for_update(of=["self"]), pk=grant_id)
    if grant.user == actor:
        raise RuleError("Nobody changes their own role. Ask another manager of this project.")
    if grant.revoked_at is None:
        _end(grant, actor, "grant.revoked")


@transaction.atomic
def end_expired_grants() -> None:
    """Access already stopped at the expiry; this tidies guardian's rows and tells the apps above."""
    for grant in Grant.objects.select_for_update().filter(revoked_at=None, expires_at__lte=timezone.now()):
        _end(grant, None, "grant.expired")


def _end(grant: Grant, actor: User | None, action: str) -> None:
    grant.revoked_at = timezone.now()
    grant.save(update_fields=["revoked_at"])
    mirror_grant(grant)
    audit.record(action, actor=actor, target=grant, user=grant.user_id, role=grant.role)
    publish("grant.ended", user_id=grant.user_id, project_id=grant.project_id, role=grant.role)
