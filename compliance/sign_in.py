from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.signals import password_changed, password_reset
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest

from compliance import audit
from compliance.models import User


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kw: Any) -> None:
        if not message_template.endswith("logged_in.txt"):  # the page that follows says as much
            super().add_message(request, level, message_template, *args, **kw)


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
