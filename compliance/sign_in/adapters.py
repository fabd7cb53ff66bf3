from time import time
from typing import Any

from allauth.account import app_settings
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.signals import password_changed, password_reset
from allauth.core import context
from allauth.mfa import signals as mfa_signals
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from compliance import audit
from compliance.access import has_second_factor
from compliance.models import User
from core import encryption, mail
from core.errors import RuleError

SIGNED_IN_AT = "signed_in_at"
# The page that follows each of these says as much.
UNSAID_MESSAGES = ("logged_in.txt", "recovery_codes_generated.txt")


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kw: Any) -> None:
        if not message_template.endswith(UNSAID_MESSAGES):
            super().add_message(request, level, message_template, *args, **kw)

    def pre_login(self, request: HttpRequest, user: User, **options: Any) -> HttpResponse | None:
        """Passwords, invitations and OIDC all pass here, and then on to the second factor."""
        if user.must_use_oidc and "sociallogin" not in (options["signal_kwargs"] or {}):
            raise RuleError(f"Your address signs in with {settings.OIDC_NAME}, not with a password.")
        return super().pre_login(request, user, **options)

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        request.session[SIGNED_IN_AT] = time()

    def send_password_reset_mail(self, user: User, email: str, context: dict[str, Any]) -> None:
        """A reset makes no first password: that would revive an expired invitation, or be a way round OIDC."""
        if user.has_usable_password() and not user.must_use_oidc:
            super().send_password_reset_mail(user, email, context)

    def is_reauthentication_required(self, **_: Any) -> bool:
        """Someone who has just signed in has just proved who they are."""
        return time() - context.request.session.get(SIGNED_IN_AT, 0) > app_settings.REAUTHENTICATION_TIMEOUT

    def get_reauthentication_methods(self, user: User) -> list[dict[str, str]]:
        """Only the strongest that they have, so that a password cannot remove the second factor."""
        if has_second_factor(user):
            return [{"id": "mfa_reauthenticate", "url": reverse("mfa_reauthenticate")}]
        if user.has_usable_password() and not user.must_use_oidc:
            return [{"id": "reauthenticate", "url": reverse("account_reauthenticate")}]
        return [{"id": "oidc", "url": reverse("oidc_reauthenticate")}]


class SecondFactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return encryption.encrypt(text)

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return encryption.decrypt(encrypted_text)
        except RuleError:
            raise RuleError("Your second factor was stored under another secret key. Tell the operator.") from None


@receiver(user_logged_in)
def record_sign_in(user: User, **_: Any) -> None:
    audit.record("account.signed_in", actor=user, target=user)


@receiver([password_changed, password_reset])
def record_new_password(user: User, **_: Any) -> None:
    audit.record("account.password_changed", actor=user, target=user)


@receiver(user_logged_out)
def record_sign_out(user: User | None, **_: Any) -> None:
    if user:
        audit.record("account.signed_out", actor=user, target=user)


@receiver(user_login_failed)
def record_failed_sign_in(credentials: dict[str, Any], **_: Any) -> None:
    """What was typed is not kept: it is often a password in the wrong box."""
    account = User.objects.filter(email=str(credentials.get("email", "")).lower()).first()
    audit.record("account.sign_in_failed", actor=None, target=account)


@receiver(mfa_signals.authenticator_removed)
def record_removed_second_factor(user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        audit.record("account.second_factor_removed", actor=user, target=user)
        body = "If you did not do this, change your password and tell a manager."
        mail.send(to=user.email, subject="Two-factor sign-in is off", body=body, path=reverse("mfa_index"))


@receiver(mfa_signals.authenticator_reset)
def record_new_recovery_codes(user: User, **_: Any) -> None:
    audit.record("account.recovery_codes_replaced", actor=user, target=user)


@receiver(mfa_signals.authenticator_used)
def record_used_recovery_code(user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.RECOVERY_CODES:
        audit.record("account.recovery_code_used", actor=user, target=user)


@receiver(mfa_signals.authentication_failed)
def record_wrong_code(user: User, **_: Any) -> None:
    audit.record("account.second_factor_refused", actor=None, target=user)
