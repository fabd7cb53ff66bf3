"""Accounts, and the links through which people first sign in."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core import signing
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from compliance import audit
from compliance.access import require_manager
from compliance.grants import grant_role
from compliance.models import AuditHead, Grant, Invitation, Role, Token, User
from core import mail
from core.errors import RuleError
from core.validation import refuse_field, require_valid_fields, save_valid

INVITATION_LIFETIME = timedelta(days=14)
_first_account_signer = signing.TimestampSigner(salt="first-account")


def _set_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise refuse_field("password", " ".join(error.messages)) from None
    user.set_password(password)


@transaction.atomic
def open_account(*, email: str, name: str, password: str, **fields: Any) -> User:
    """Make an account for someone who chose their own password. It gives no access by itself."""
    user = User(email=email.strip().lower(), name=name, **fields)
    if user.must_use_oidc and not user.email_is_trusted:
        raise refuse_field("email", f"This address signs in with {settings.OIDC_NAME}. Ask a manager to invite it.")
    _set_password(user, password)
    save_valid(user)
    audit.record("account.created", actor=user, target=user)
    return user


def first_account_path() -> str | None:
    """The one-time link that sets up an empty installation."""
    return None if User.objects.exists() else reverse("first_account", args=[_first_account_signer.sign("first")])


def check_first_account_token(token: str) -> None:
    if User.objects.exists():
        raise RuleError("This installation already has an account. Sign in, or ask a manager to invite you.")
    try:
        _first_account_signer.unsign(token, max_age=timedelta(days=1))
    except signing.BadSignature:
        raise RuleError("This link has expired. Start the server again to get a new one.") from None


@transaction.atomic
def create_first_account(*, token: str, email: str, name: str, password: str) -> User:
    AuditHead.objects.select_for_update().get_or_create(pk=1)  # any one row will do, to make two tries queue
    check_first_account_token(token)
    return open_account(email=email, name=name, password=password, is_superuser=True, is_manager=True, is_staff=True)


@transaction.atomic
def invite_many(*, actor: User, people: Sequence[User]) -> list[User]:
    """Return the account for each unsaved one's address, making it and its invitation if there is none."""
    require_manager(actor)
    known = User.objects.in_bulk([person.email for person in people], field_name="email")
    for user in known.values():
        if not user.email_is_trusted:
            problem = f"Someone applied with {user.email} and has not proved that it is theirs. See them under Experts."
            raise refuse_field("email", problem)
    new = [person for person in people if person.email not in known]
    for user in new:
        user.set_unusable_password()
        require_valid_fields(user)
    waiting = [user.pk for user in known.values() if user.is_active and not user.has_joined]
    cancelled = list(User.objects.filter(pk__in=waiting, invitation=None))
    for user in [*cancelled, *User.objects.bulk_create(new)]:
        _send_invitation(actor, user)
    return [known.get(person.email, person) for person in people]


def invite(*, actor: User, email: str, name: str = "") -> User:
    return invite_many(actor=actor, people=[User(email=email.strip().lower(), name=name)])[0]


@transaction.atomic
def invite_to_project(
    *, actor: User, project_id: int, email: str, role: Role, name: str = "", expires_at: datetime | None = None
) -> Grant:
    user = invite(actor=actor, email=email, name=name)
    return grant_role(actor=actor, project_id=project_id, user=user, role=role, expires_at=expires_at)


def _send_invitation(actor: User, user: User) -> Invitation:
    invitation = Invitation.objects.create(user=user, invited_by=actor, expires_at=timezone.now() + INVITATION_LIFETIME)
    audit.record("invitation.sent", actor=actor, target=user)
    body = f"{actor} invites you to Jurybox. Choose your password within {INVITATION_LIFETIME.days} days:"
    mail.send(to=user.email, subject="Your invitation", body=body, path=invitation_path(invitation))
    return invitation


def sent_invitations(user: User) -> QuerySet[Invitation]:
    return Invitation.objects.filter(invited_by=user)


@transaction.atomic
def renew_invitation(*, actor: User, invitation_id: UUID) -> Invitation:
    """Replace the link, so that the old one stops working."""
    old = get_object_or_404(sent_invitations(actor), pk=invitation_id)
    if old.accepted_at:
        raise RuleError(f"{old.user} has already accepted.")
    old.delete()
    return _send_invitation(actor, old.user)


def invitation_path(invitation: Invitation) -> str:
    return reverse("invitation", args=[signing.Signer(salt="invitation").sign(str(invitation.pk))])


def invitation_link(invitation: Invitation) -> str:
    return settings.BASE_URL + invitation_path(invitation)


def access_invitation(token: str, *, lock: bool = False) -> Invitation:
    try:
        invitation_id = signing.Signer(salt="invitation").unsign(token)
    except signing.BadSignature:
        raise Http404 from None
    invitations = Invitation.objects.select_for_update() if lock else Invitation.objects.all()
    return _require_open(get_object_or_404(invitations, pk=invitation_id))


def _require_open(invitation: Invitation) -> Invitation:
    if invitation.accepted_at or invitation.user.has_joined:
        raise RuleError("This invitation has been used. Sign in with your e-mail address and password.")
    if invitation.expires_at <= timezone.now() or not invitation.user.is_active:
        raise RuleError(f"This invitation has expired. Ask {invitation.invited_by} for a new link.")
    return invitation


@transaction.atomic
def accept_invitation(*, token: str, name: str, password: str) -> User:
    invitation = access_invitation(token, lock=True)
    user = invitation.user
    if user.must_use_oidc:
        raise RuleError(f"Your address signs in with {settings.OIDC_NAME}, not with a password.")
    user.name = name
    _set_password(user, password)
    return _accept(invitation, user)


def accept_invitation_without_password(user: User, *, name: str) -> None:
    """For an invitee whose address the OIDC provider vouches for."""
    invitation = Invitation.objects.select_for_update().filter(user=user).first()
    if invitation is None:
        raise RuleError("Your invitation was cancelled. Ask a manager to invite you again.")
    user.name = user.name or name
    _accept(_require_open(invitation), user)


def _accept(invitation: Invitation, user: User) -> User:
    user.save(update_fields=["name", "password"])
    invitation.accepted_at = timezone.now()
    invitation.save(update_fields=["accepted_at"])
    audit.record("invitation.accepted", actor=user, target=user)
    return user


@transaction.atomic
def update_own_account(*, actor: User, **changes: Any) -> None:
    changed = save_valid(actor, ["name", "time_zone"], **changes)
    audit.record("account.updated", actor=actor, target=actor, fields=changed)


@transaction.atomic
def administer_account(*, actor: User, user_id: int, is_active: bool, is_manager: bool) -> User:
    if not actor.is_superuser:
        raise Http404
    user = get_object_or_404(User, pk=user_id)
    if user == actor:
        raise RuleError("Nobody changes their own role.")
    if not is_manager and user.grants.live().filter(role=Role.MANAGER).exists():
        raise RuleError(f"{user} still manages a project. Revoke those grants first, or deactivate the account.")
    changes = {"is_active": is_active, "is_manager": is_manager, "is_staff": user.is_staff or is_manager}
    save_valid(user, changes, **changes)
    audit.record("account.administered", actor=actor, target=user, is_active=is_active, is_manager=is_manager)
    return user


def end_sessions_and_tokens(user: User) -> int:
    """For callers that have checked the right to, and that record why. Return how many tokens stopped working."""
    User.objects.filter(pk=user.pk).update(session_epoch=F("session_epoch") + 1)
    user.refresh_from_db(fields=["session_epoch"])
    now = timezone.now()
    return Token.objects.filter(user=user, revoked_at=None, expires_at__gt=now).update(revoked_at=now)
