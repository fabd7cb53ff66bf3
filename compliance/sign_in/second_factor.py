"""What follows from gaining or losing a second factor. allauth keeps the authenticators and checks the codes."""

from allauth.mfa.models import Authenticator
from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse

from compliance import audit
from compliance.accounts import end_sessions_and_tokens
from compliance.models import User
from core import mail
from core.errors import RuleError


def finish_enrolment(user: User) -> None:
    """Whatever was opened with the password alone ends, so an account with a second factor has always used it."""
    tokens = end_sessions_and_tokens(user)
    audit.record("account.second_factor_added", actor=user, target=user, tokens=tokens)
    body = "If you did not do this, someone has your password. Tell a manager at once."
    mail.send(to=user.email, subject="Two-factor sign-in is on", body=body)


@transaction.atomic
def reset_second_factor(*, actor: User | None, user_id: int) -> User:
    """For someone who lost both the app and the codes. `actor` is None for the operator's command."""
    if actor and not actor.is_superuser:
        raise Http404
    user = get_object_or_404(User, pk=user_id)
    if user == actor:
        raise RuleError("Change your own second factor on your account page.")
    removed, _ = Authenticator.objects.filter(user=user).delete()
    if not removed:
        raise RuleError(f"{user} has no second factor.")
    tokens = end_sessions_and_tokens(user)
    audit.record("account.second_factor_reset", actor=actor, target=user, tokens=tokens)
    body = "If you did not ask for this, tell a manager at once. Otherwise sign in and set it up again:"
    mail.send(to=user.email, subject="Your second factor was reset", body=body, path=reverse("mfa_index"))
    return user
