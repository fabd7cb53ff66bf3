"""Settings with which Jurybox refuses to start. `check --deploy` reports the same."""

from collections.abc import Iterator
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core import checks

from core.errors import RuleError

MAKE_A_SECRET = "python -c 'import secrets; print(secrets.token_urlsafe(50))'"


def is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def unsafe_settings() -> Iterator[str]:
    address, engine = urlsplit(settings.BASE_URL), settings.DATABASES["default"]["ENGINE"]
    is_public = not is_loopback(address.hostname)
    if address.scheme not in ("http", "https") or not address.hostname or address.path or address.query:
        yield "Set JURYBOX_BASE_URL to a scheme and a host with no path, such as https://jurybox.example.com."
    elif is_public and address.scheme == "http":
        yield "Passwords and traces would cross the network in the clear. Set JURYBOX_BASE_URL to an https address."
    if address.scheme == "https" and settings.PROXY_COUNT < 1:
        yield "Jurybox speaks plain HTTP, so https needs a proxy. Set JURYBOX_PROXY_COUNT to the number in front of it."
    if not engine.endswith(("postgresql", "sqlite3") if settings.EMBEDDED else "postgresql"):
        yield "Set JURYBOX_DATABASE_URL to a PostgreSQL address, such as postgres://user:password@host/jurybox."
    if is_public or not settings.EMBEDDED:
        if settings.DEBUG:
            yield "Debug pages show settings and data. Unset JURYBOX_DEBUG."
        if _is_weak(settings.SECRET_KEY, 50):
            yield (
                f"Set JURYBOX_SECRET_KEY to 50 or more random characters: {MAKE_A_SECRET}. "
                "If the old key has been in use, add it to JURYBOX_OLD_SECRET_KEYS."
            )
    if settings.METRICS_TOKEN and _is_weak(settings.METRICS_TOKEN, 20):
        yield f"Set JURYBOX_METRICS_TOKEN to 20 or more random characters: {MAKE_A_SECRET}"
    redis = urlsplit(settings.REDIS_URL)
    if settings.REDIS_URL and not redis.password and (is_public or not is_loopback(redis.hostname)):
        yield (
            "Whoever can write to Redis can run code in Jurybox. "
            "Give it a password, and set JURYBOX_REDIS_URL to redis://:password@host:6379/0."
        )
    if is_public and settings.EMAIL_BACKEND.split(".")[-2] in ("console", "filebased"):
        yield "Mail holds sign-in links, which would reach logs or files. Set JURYBOX_EMAIL_URL to an SMTP server."


def _is_weak(secret: str, length: int) -> bool:
    return len(secret) < length or len(set(secret)) < 10 or secret.startswith("django-insecure-")


def require_safe_settings() -> None:
    if problems := list(unsafe_settings()):
        raise RuleError("\n  ".join(["Jurybox will not start with these settings.", *problems]))


@checks.register(checks.Tags.security, deploy=True)
def check_settings(**_: Any) -> list[checks.Error]:
    return [checks.Error(problem, id="jurybox.E001") for problem in unsafe_settings()]
