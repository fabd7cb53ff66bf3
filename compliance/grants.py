from datetime import datetime, timedelta

from django.conf import settings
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
    if not user.is_active:
        raise RuleError(f"The account of {user} is closed. A superuser can open it again under Accounts.")
    if expires_at and expires_at <= timezone.now():
        raise refuse_field("expires_at", "The expiry must be in the future.")
    held = set(Grant.objects.live().filter(project=project, user=user).values_list("role", flat=True))
    if Role.EXPERT in held | {role} and len(held | {role}) > 1:
        raise RuleError(f"{user} cannot be an expert and hold another role on one project: their work must stay blind.")
    # Whoever sent an open invitation can still use its link, so it must not lead into a project that they cannot see.
    open_invitation = Invitation.objects.filter(user=user, accepted_at=None)
    managers = project_members(project.pk, Role.MANAGER)
    if not user.has_joined and open_invitation.exclude(invited_by__in=managers).exists():
        raise RuleError(f"{user} was invited by a manager of another project. Add them once they have accepted.")
    return store_grant(actor=actor, project=project, user=user, role=role, expires_at=expires_at)


def latest_restricted_expiry() -> datetime:
    return timezone.now() + timedelta(days=settings.RESTRICTED_GRANT_DAYS)


def store_grant(
    *, actor: User | None, project: Project, user: User, role: Role, expires_at: datetime | None = None
) -> Grant:
    """For callers that have checked the actor's right themselves."""
    # The lock keeps a grant with no end from slipping in while the project is being raised.
    if Project.objects.select_for_update(no_key=True).get(pk=project.pk).is_restricted:
        latest = latest_restricted_expiry()
        if expires_at and expires_at > latest:
            days = settings.RESTRICTED_GRANT_DAYS
            raise refuse_field("expires_at", f"A grant on a restricted project lasts at most {days} days.")
        expires_at = expires_at or latest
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
def renew_grant(*, actor: User, grant_id: int, expires_at: datetime | None = None) -> Grant:
    grant = get_object_or_404(Grant, pk=grant_id, project__in=visible_projects(actor, Role.MANAGER))
    if grant.was_revoked:
        raise RuleError("A revoked grant is not renewed. Give access again from the project's or the study's page.")
    role = Role(grant.role)
    return grant_role(actor=actor, project_id=grant.project_id, user=grant.user, role=role, expires_at=expires_at)


@transaction.atomic
def revoke_grant(*, actor: User, grant_id: int) -> None:
    grants = Grant.objects.filter(project__in=visible_projects(actor, Role.MANAGER))
    grant = get_object_or_404(grants.select_for_update(of=["self"]), pk=grant_id)
    if grant.user == actor:
        raise RuleError("Nobody changes their own role. Ask another manager of this project.")
    if grant.revoked_at is None:
        end_grant(grant, actor, "grant.revoked")


@transaction.atomic
def end_expired_grants() -> None:
    """Access already stopped at the expiry; this tidies guardian's rows and tells the apps above."""
    for grant in Grant.objects.select_for_update().filter(revoked_at=None, expires_at__lte=timezone.now()):
        end_grant(grant, None, "grant.expired")


def end_grant(grant: Grant, actor: User | None, action: str) -> None:
    """For callers that have locked the grant and checked the actor's right themselves."""
    grant.revoked_at = timezone.now()
    grant.save(update_fields=["revoked_at"])
    mirror_grant(grant)
    audit.record(action, actor=actor, target=grant, user=grant.user_id, role=grant.role)
    publish("grant.ended", user_id=grant.user_id, project_id=grant.project_id, role=grant.role)
