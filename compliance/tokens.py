"""API tokens. Only a digest is stored, so a token is shown once."""

import hashlib
import secrets
from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from compliance import audit
from compliance.models import Scope, Token, User
from core.prepared import now, prepared
from core.validation import refuse_field, save_valid

MAX_DAYS = 366


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def live_tokens() -> QuerySet[Token]:
    return Token.objects.filter(revoked_at=None, expires_at__gt=now(), user__is_active=True)


@transaction.atomic
def create_token(*, actor: User, name: str, scopes: Collection[str], days: int = 90) -> str:
    if not scopes or not set(scopes) <= set(Scope):
        raise refuse_field("scopes", f"Choose from {', '.join(Scope)}.")
    if not 1 <= days <= MAX_DAYS:
        raise refuse_field("days", f"A token lasts from 1 to {MAX_DAYS} days.")
    secret = f"jbx_{secrets.token_urlsafe(32)}"
    expires_at = timezone.now() + timedelta(days=days)
    token = Token(user=actor, name=name, digest=_digest(secret), scopes=sorted(scopes), expires_at=expires_at)
    save_valid(token)
    audit.record("token.created", actor=actor, target=token, scopes=token.scopes)
    return secret


@transaction.atomic
def revoke_token(*, actor: User, token_id: int) -> None:
    token = get_object_or_404(Token, pk=token_id, user=actor)
    save_valid(token, ["revoked_at"], revoked_at=token.revoked_at or timezone.now())
    audit.record("token.revoked", actor=actor, target=token)


@prepared
def _live_token(digest: str) -> QuerySet[Token]:
    return live_tokens().select_related("user").filter(digest=digest)


def find_token(secret: str) -> Token | None:
    token = _live_token.first(_digest(secret))
    today = timezone.now().date()
    if token and token.last_used_on != today:
        Token.objects.filter(pk=token.pk).update(last_used_on=today)
    return token
