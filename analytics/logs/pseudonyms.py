"""A user's id is never stored. The same id gives the same pseudonym within a project, and another elsewhere."""

import hmac
import secrets
import unicodedata
from collections.abc import Callable

from analytics.models import PseudonymKey
from core.encryption import decrypt, encrypt

LENGTH = 16


def pseudonymiser(project_id: int) -> Callable[[str], str]:
    """Case and outer spaces do not matter. An empty id stays empty."""
    row, _ = PseudonymKey.objects.get_or_create(
        project_id=project_id, defaults={"encrypted_key": encrypt(secrets.token_hex(32))}
    )
    key = decrypt(row.encrypted_key).encode()

    def pseudonym(user_id: str) -> str:
        plain = unicodedata.normalize("NFKC", user_id).strip().casefold()
        return plain and hmac.digest(key, plain.encode(errors="replace"), "sha256").hex()[:LENGTH]

    return pseudonym
