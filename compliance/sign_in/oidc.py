"""Which account an identity from the operator's provider opens. It never makes one."""

import hashlib
import logging
from typing import Any

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialAccount, SocialLogin
from allauth.socialaccount.providers.base import AuthProcess
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest

from compliance import accounts, audit
from compliance.models import User
from core.errors import RuleError

logger = logging.getLogger(__name__)


def _issuer_mark(login: SocialLogin) -> str:
    return hashlib.sha256(login.provider.app.settings["server_url"].encode()).hexdigest()[:12]


class OidcAdapter(DefaultSocialAccountAdapter):
    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> User:
        # A subject is unique only at its issuer, and the operator may move to another.
        sociallogin.account.uid = f"{_issuer_mark(sociallogin)}:{sociallogin.account.uid}"
        sociallogin.account.extra_data = {}  # the other claims are personal data that nothing here needs
        sociallogin.user.name = str(data.get("name") or "").replace("\0", "")[:200]
        return sociallogin.user

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.state.get("process", AuthProcess.LOGIN) != AuthProcess.LOGIN:
            raise RuleError("Start again from the sign-in page.")
        if not sociallogin.is_existing:
            _link(request, sociallogin)

    def on_authentication_error(self, request: HttpRequest, provider: Any, **details: Any) -> None:
        if request.GET.get("error") == "access_denied":
            raise RuleError(f"The sign-in was cancelled or refused at {settings.OIDC_NAME}.")
        raise failed(details.get("exception"))


def failed(cause: Exception | None) -> RuleError:
    if cause:  # its text can quote a token
        logger.warning("OIDC sign-in failed with %s. Check the JURYBOX_OIDC_ settings.", type(cause).__name__)
    return RuleError(f"Signing in with {settings.OIDC_NAME} failed. Try again, and tell the operator if it goes on.")


@transaction.atomic
def _link(request: HttpRequest, login: SocialLogin) -> None:
    """The first sign-in finds the account by a verified address. From then on only that subject opens it."""
    emails = [address.email.lower() for address in login.email_addresses if address.verified]
    if not emails:
        raise RuleError(f"Your account at {settings.OIDC_NAME} has no verified e-mail address.")
    user = User.objects.select_for_update(no_key=True).filter(email=emails[0], is_active=True).first()
    if user is None:
        raise RuleError(f"{emails[0]} has no active account here. Ask a manager to invite that address.")
    if not user.email_is_trusted:  # whoever applied with it knows the password, and may be someone else
        raise RuleError("Someone applied with this address. If it was you, sign in with your password and confirm it.")
    if SocialAccount.objects.filter(user=user, uid__startswith=f"{_issuer_mark(login)}:").exists():
        raise RuleError(f"{user.email} is linked to another account at {settings.OIDC_NAME}. Tell the operator.")
    if not user.has_joined:
        accounts.accept_invitation_without_password(user, name=login.user.name)
    login.connect(request, user)
    audit.record("account.oidc_linked", actor=user, target=user)


@transaction.atomic
def unlink(user: User) -> None:
    """For the operator, when the provider has given someone a new subject."""
    removed, _ = SocialAccount.objects.filter(user=user).delete()
    if not removed:
        raise RuleError(f"{user} has never signed in through OIDC.")
    accounts.end_sessions_and_tokens(user)
    audit.record("account.oidc_unlinked", actor=None, target=user)
