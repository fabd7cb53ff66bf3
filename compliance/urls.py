from allauth.account import views as allauth
from django.urls import include, path, re_path

from compliance import views
from compliance.webhooks import views as webhooks

# allauth's pages are named one by one: sign-up and changing one's own address stay out.
urlpatterns = [
    path("accounts/", views.account, name="account"),
    path("accounts/login/", allauth.login, name="account_login"),
    path("accounts/logout/", allauth.logout, name="account_logout"),
    path("accounts/inactive/", allauth.account_inactive, name="account_inactive"),
    path("accounts/password/change/", allauth.password_change, name="account_change_password"),
    path("accounts/password/reset/", allauth.password_reset, name="account_reset_password"),
    path("accounts/password/reset/done/", allauth.password_reset_done, name="account_reset_password_done"),
    path(
        "accounts/password/reset/key/done/",
        allauth.password_reset_from_key_done,
        name="account_reset_password_from_key_done",
    ),
    re_path(
        r"^accounts/password/reset/key/(?P<uidb36>[0-9A-Za-z]+)-(?P<key>.+)/$",
        allauth.password_reset_from_key,
        name="account_reset_password_from_key",
    ),
    path("accounts/", include("compliance.sign_in.urls")),
    path("accounts/first/<str:token>/", views.first_account, name="first_account"),
    path("accounts/invitation/<str:token>/", views.invitation, name="invitation"),
    path("accounts/tokens/", views.token_list, name="tokens"),
    path("accounts/tokens/<int:token_id>/revoke/", views.revoke_token, name="revoke_token"),
    path("accounts/webhooks/", webhooks.webhook_list, name="webhooks"),
    path("accounts/webhooks/<int:webhook_id>/", webhooks.webhook, name="webhook"),
    path("accounts/webhooks/<int:webhook_id>/<uuid:delivery_id>/", webhooks.send_again, name="webhook_send_again"),
    path("expert/nda/<int:project_id>/", views.nda, name="nda"),
]
