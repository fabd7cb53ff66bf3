"""A real OpenID Connect provider on loopback."""

import base64
import hashlib
import os
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import environ
import flask
import oidc_provider_mock
import requests
from django.urls import reverse

from jurybox.oidc_settings import read_oidc_settings


def _require_pkce(app):
    """The package ignores PKCE, so this adds RFC 7636's check to its token endpoint."""
    challenges = {}

    @app.after_request
    def remember(response):
        asked = flask.request.args
        if asked.get("code_challenge_method") == "S256":
            for code in parse_qs(urlsplit(response.location or "").query).get("code", []):
                challenges[code] = asked["code_challenge"]
        return response

    @app.before_request
    def check():
        if code := flask.request.form.get("code"):
            digest = hashlib.sha256(flask.request.form.get("code_verifier", "").encode()).digest()
            if base64.urlsafe_b64encode(digest).decode().rstrip("=") != challenges.get(code):
                return {"error": "invalid_grant"}, 400


@contextmanager
def running_provider():
    """Yield its issuer's address."""
    os.environ["AUTHLIB_INSECURE_TRANSPORT"] = "1"
    with oidc_provider_mock.run_server_in_thread(require_client_registration=True) as server:
        _require_pkce(server.app)
        yield f"http://localhost:{server.server_port}"


def settings_from(**variables):
    env = environ.Env()
    env.ENVIRON = {f"OIDC_{name}": value for name, value in variables.items()}
    return read_oidc_settings(env)


def use_provider(settings, issuer, site="http://testserver", **variables):
    """Register as a client, and set Jurybox up as an operator would."""
    callback = site + reverse("openid_connect_callback")
    wanted = {
        "redirect_uris": [callback],
        "token_endpoint_auth_method": variables.get("AUTH_METHOD", "client_secret_basic"),
    }
    client = requests.post(f"{issuer}/oauth2/clients", json=wanted).json()
    given = {"ISSUER": issuer, "CLIENT_ID": client["client_id"], "CLIENT_SECRET": client["client_secret"]}
    for name, value in settings_from(**given | {"NAME": "Example SSO"} | variables).items():
        setattr(settings, name, value)


def add_identity(issuer, subject, email, **claims):
    claims = {"email": email, "email_verified": True} | claims
    requests.put(f"{issuer}/users/{subject}", json=claims).raise_for_status()
