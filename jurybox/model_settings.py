"""The settings for models. They stand apart because commands on files need them, and must not make a data folder."""

from ipaddress import ip_network
from typing import Any

import environ
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from core.errors import RuleError


def read_model_settings(env: environ.Env) -> dict[str, Any]:
    model = {
        "url": env.str("MODEL_URL", default="").strip(),
        "name": env.str("MODEL_NAME", default="").strip(),
        "key": env.str("MODEL_KEY", default="").strip(),
        "seconds": env.int("MODEL_TIMEOUT", default=120),
    }
    if model["url"] and not model["name"]:
        raise ImproperlyConfigured("JURYBOX_MODEL_URL needs JURYBOX_MODEL_NAME, the model to ask for.")
    if not (model["key"].isascii() and model["key"].isprintable()):
        raise ImproperlyConfigured("JURYBOX_MODEL_KEY holds a character that no key has. Copy it again.")
    backend = env.str("REACTION_BACKEND", default="") or "offline"
    if backend not in ("offline", "encoder"):
        raise ImproperlyConfigured(
            "JURYBOX_REACTION_BACKEND is offline or encoder. A manager allows the endpoint on a project's page."
        )
    return {
        # Private networks that webhooks and the outside model may reach, such as 10.20.0.0/16.
        "OUTBOUND_NETWORKS": [
            ip_network(name.strip(), strict=False) for name in env.list("OUTBOUND_NETWORKS", default=[])
        ],
        "OUTSIDE_MODEL": model if model["url"] else None,
        "REACTION_BACKEND": backend,
        "REACTION_ENCODER": env.str("REACTION_ENCODER", default=""),
    }


def use_model_settings() -> None:
    """Let a command that has no database call `core.chat.configured_client`."""
    if not settings.configured:
        env = environ.Env()
        env.prefix = "JURYBOX_"
        try:
            settings.configure(**read_model_settings(env))
        except (ImproperlyConfigured, ValueError) as error:
            raise RuleError(f"A setting is wrong: {error}") from None
