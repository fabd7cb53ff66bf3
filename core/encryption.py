"""Secrets at rest, such as an arm's key. The keys derive from the secret key and those that it replaced."""

import base64

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.utils.crypto import salted_hmac

from core.errors import RuleError


def secret_keys() -> list[str]:
    """The current one first."""
    return [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]


def _cipher() -> MultiFernet:
    secrets = secret_keys()
    keys = (salted_hmac("jurybox.encryption", "", secret, algorithm="sha256").digest() for secret in secrets)
    return MultiFernet([Fernet(base64.urlsafe_b64encode(key)) for key in keys])


def encrypt(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode()


def decrypt(stored: str) -> str:
    try:
        return _cipher().decrypt(stored).decode()
    except InvalidToken:
        raise RuleError("This secret was stored under another secret key. A manager must enter it again.") from None
