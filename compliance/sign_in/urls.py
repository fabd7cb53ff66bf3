from allauth.account import views as account
from allauth.mfa.base import views as mfa
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from django.urls import path

from compliance.sign_in import views

PROVIDER = {"provider_id": "oidc"}

urlpatterns = [
    path("login/code/", mfa.authenticate, name="mfa_authenticate"),
    path("confirm/password/", account.reauthenticate, name="account_reauthenticate"),
    path("confirm/code/", mfa.reauthenticate, name="mfa_reauthenticate"),
    path("confirm/oidc/", views.oidc_reauthenticate, name="oidc_reauthenticate"),
    path("password/set/", views.no_password, name="account_set_password"),
    path("two-factor/", mfa.index, name="mfa_index"),
    path("two-factor/on/", views.Enrol.as_view(), name="mfa_activate_totp"),
    path("two-factor/off/", totp.deactivate_totp, name="mfa_deactivate_totp"),
    path("two-factor/codes/", codes.view_recovery_codes, name="mfa_view_recovery_codes"),
    path("two-factor/codes/new/", codes.generate_recovery_codes, name="mfa_generate_recovery_codes"),
    path("oidc/", views.oidc_login, PROVIDER, name="openid_connect_login"),
    path("oidc/callback/", views.oidc_callback, PROVIDER, name="openid_connect_callback"),
]
