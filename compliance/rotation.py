"""Encrypt every stored secret again under the current secret key, so that the old keys can be dropped."""

from collections import Counter
from dataclasses import dataclass, field

from allauth.mfa.models import Authenticator
from django.apps import apps
from django.db import transaction
from django.db.models import Model

from compliance import audit
from core.encryption import decrypt, encrypt
from core.errors import RuleError

FIELD_PREFIX = "encrypted_"  # how a model marks a field that holds `core.encryption`'s output
AUTHENTICATOR_SECRETS = {"secret", "seed"}


@dataclass
class Rotation:
    rotated: Counter[str] = field(default_factory=Counter)  # by model
    unreadable: list[str] = field(default_factory=list)

    def renew(self, row: Model, stored: str) -> str:
        try:
            renewed = encrypt(decrypt(stored))
        except RuleError:
            self.unreadable.append(f"{row._meta.label} {row.pk}")
            return stored
        self.rotated[row._meta.label] += 1
        return renewed


@transaction.atomic
def rotate_secrets() -> Rotation:
    """A secret that no known key opens is left as it is, and named."""
    rotation = Rotation()
    for model in apps.get_models():
        for name in [column.name for column in model._meta.local_fields if column.name.startswith(FIELD_PREFIX)]:
            rows = model._default_manager
            for row in rows.select_for_update(no_key=True).exclude(**{name: ""}).only(name):
                rows.filter(pk=row.pk).update(**{name: rotation.renew(row, getattr(row, name))})
    for authenticator in Authenticator.objects.select_for_update():
        for name in AUTHENTICATOR_SECRETS & authenticator.data.keys():
            authenticator.data[name] = rotation.renew(authenticator, authenticator.data[name])
        authenticator.save(update_fields=["data"])
    counts = {"rotated": rotation.rotated.total(), "unreadable": len(rotation.unreadable)}
    audit.record("secrets.rotated", actor=None, target=None, **counts)
    return rotation
