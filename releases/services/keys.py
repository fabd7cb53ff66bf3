"""The installation's Ed25519 key, which is made on first use and stored encrypted."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.db import transaction

from compliance import audit
from core.encryption import decrypt, encrypt
from core.errors import RuleError
from releases.archive import signing
from releases.models import SigningKey


@transaction.atomic
def _key_numbered(number: int) -> SigningKey:
    private = Ed25519PrivateKey.generate()
    values = {
        "encrypted_private_key": encrypt(private.private_bytes_raw().hex()),
        "public_pem": signing.public_pem(private),
        "fingerprint": signing.fingerprint(private.public_key()),
    }
    key, is_new = SigningKey.objects.get_or_create(number=number, defaults=values)
    if is_new:
        audit.record("signing_key.created", actor=None, target=key, fingerprint=key.fingerprint)
    return key


def current_key() -> SigningKey:
    return SigningKey.objects.order_by("number").last() or _key_numbered(1)


@transaction.atomic
def replace_key() -> SigningKey:
    """Later releases get a new key. The old one can still verify, but never sign again."""
    old = current_key()
    SigningKey.objects.filter(pk=old.pk).update(encrypted_private_key="")
    return _key_numbered(old.number + 1)


def private_half(key: SigningKey) -> Ed25519PrivateKey:
    try:
        return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(decrypt(key.encrypted_private_key)))
    except RuleError:
        raise RuleError(
            "The signing key was stored under another secret key. The operator can add that to "
            "JURYBOX_OLD_SECRET_KEYS, or run `jurybox manage replace_signing_key`."
        ) from None
