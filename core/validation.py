"""Checks that services share, so that a script gets the same refusals as a form."""

from collections.abc import Callable, Collection
from typing import Any

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db.models import Model

from core.errors import RuleError


def refuse_field(name: str, message: str) -> RuleError:
    return RuleError(message, code="invalid", fields={name: message})


def require_reason(reason: str) -> str:
    if not reason.strip():
        raise refuse_field("reason", "Give a reason.")
    if len(reason) > settings.MAX_REASON_CHARACTERS:
        raise refuse_field("reason", f"A reason holds at most {settings.MAX_REASON_CHARACTERS:,} characters.")
    return reason.strip()


def _check(validate: Callable[[], None]) -> None:
    try:
        validate()
    except ValidationError as error:
        fields = {name: " ".join(messages) for name, messages in error.message_dict.items()}
        whole = fields.pop(NON_FIELD_ERRORS, None)
        summary = " ".join(f"{name.replace('_', ' ').capitalize()}: {message}" for name, message in fields.items())
        raise RuleError(whole or summary, code="invalid", fields=fields) from None


def require_valid_fields(row: Model) -> None:
    """The checks that take no query, for rows that are saved in bulk."""
    _check(lambda: row.clean_fields(exclude=[field.name for field in row._meta.fields if field.is_relation]))


def save_valid(row: Model, /, allowed: Collection[str] = (), **changes: Any) -> list[str]:
    """Set the `allowed` fields, save the row if its validators and constraints pass, and name what changed."""
    if unknown := changes.keys() - set(allowed):
        raise TypeError(f"{type(row).__name__} has no writable field {sorted(unknown)}")
    changed = [name for name, value in changes.items() if getattr(row, name, None) != value]
    for name in changed:
        setattr(row, name, changes[name])
    _check(row.full_clean)
    row.save(update_fields=None if row._state.adding else changed)
    return changed
