from collections.abc import Callable
from typing import Any

from allauth.mfa.totp.views import ActivateTOTPView
from allauth.socialaccount.providers.openid_connect import views as openid_connect
from django.conf import settings
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from requests import RequestException

from compliance.access import acting_user
from compliance.sign_in import oidc
from compliance.sign_in.second_factor import finish_enrolment
from compliance.tokens import live_tokens
from core.errors import RuleError


class Enrol(ActivateTOTPView):
    def get_context_data(self, **values: Any) -> dict[str, Any]:
        return super().get_context_data(**values, tokens=live_tokens().filter(user=self.request.user).count())

    @transaction.atomic
    def form_valid(self, form: Any) -> HttpResponse:
        response, user = super().form_valid(form), acting_user(self.request)
        finish_enrolment(user)
        update_session_auth_hash(self.request, user)
        return response


def _with_provider(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @login_not_required
    def guarded(request: HttpRequest, provider_id: str) -> HttpResponse:
        if not settings.OIDC_NAME:
            raise RuleError("This installation has no single sign-on. Sign in with your password.")
        try:
            return view(request, provider_id)
        except RequestException as error:
            raise oidc.failed(error) from None

    return guarded


oidc_login = _with_provider(openid_connect.login)
oidc_callback = _with_provider(openid_connect.callback)


def oidc_reauthenticate(request: HttpRequest) -> HttpResponse:
    return render(request, "account/oidc_reauthenticate.html")


def no_password(request: HttpRequest) -> HttpResponse:
    raise RuleError("You sign in through your organisation, so you have no password here.")
