"""The operator's OpenID Connect provider, in the form that allauth takes."""

from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

LOOPBACK = ("localhost", "127.0.0.1", "::1")
AUTH_METHODS = ("client_secret_basic", "client_secret_post")


def read_oidc_settings(env: environ.Env) -> dict[str, Any]:
    issuer = env.str("OIDC_ISSUER", default="").strip().rstrip("/")
    domains = [name.strip().lstrip("@").lower() for name in env.list("OIDC_ONLY_DOMAINS", default=[]) if name.strip()]
    if not issuer:
        if domains:
            raise ImproperlyConfigured("JURYBOX_OIDC_ONLY_DOMAINS needs JURYBOX_OIDC_ISSUER.")
        return {"SOCIALACCOUNT_PROVIDERS": {}, "OIDC_NAME": "", "OIDC_ONLY_DOMAINS": []}
    address = urlsplit(issuer)
    # The ID token is believed because it comes straight from the provider, so that connection must be TLS.
    if not (address.scheme == "https" or (address.scheme == "http" and address.hostname in LOOPBACK)):
        raise ImproperlyConfigured("JURYBOX_OIDC_ISSUER must start with https://.")
    client_id, secret = env.str("OIDC_CLIENT_ID", default=""), env.str("OIDC_CLIENT_SECRET", default="")
    if not (client_id and secret):
        raise ImproperlyConfigured("JURYBOX_OIDC_ISSUER needs JURYBOX_OIDC_CLIENT_ID and JURYBOX_OIDC_CLIENT_SECRET.")
    # A provider often takes only the method that the client was registered with, whatever it lists as supported.
    method = env.str("OIDC_AUTH_METHOD", default="") or AUTH_METHODS[0]
    if method not in AUTH_METHODS:
        raise ImproperlyConfigured(f"JURYBOX_OIDC_AUTH_METHOD is {' or '.join(AUTH_METHODS)}.")
    name = env.str("OIDC_NAME", default="") or "your organisation"
    options = {
        "server_url": issuer,
        "token_auth_method": method,
        "oauth_pkce_enabled": True,
        "verified_email": env.bool("OIDC_TRUST_EMAIL", default=False),
    }
    app = {"provider_id": "oidc", "name": name, "client_id": client_id, "secret": secret, "settings": options}
    providers = {"openid_connect": {"APPS": [app]}}
    return {"SOCIALACCOUNT_PROVIDERS": providers, "OIDC_NAME": name, "OIDC_ONLY_DOMAINS": domains}
