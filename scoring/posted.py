"""The body of a save or a submit, which the workbench and the API send alike."""

from typing import Any
from uuid import UUID

from compliance.models import User
from core.errors import RuleError
from core.validation import refuse_field
from scoring.answers import storable_path
from tasks.access import access_seat


def posted_draft(user: User, assignment_id: UUID, body: object) -> dict[str, Any]:
    return _fields(user, assignment_id, body, "revision", int, "answers")


def posted_judgment(user: User, assignment_id: UUID, body: object) -> dict[str, Any]:
    return _fields(user, assignment_id, body, "answers", dict)


def _fields(user: User, assignment_id: UUID, body: object, required: str, kind: type, *more: str) -> dict[str, Any]:
    if not isinstance(body, dict):
        refusal = RuleError("The body must be a JSON object.", code="invalid")
    elif type(body.get(required)) is not kind:
        refusal = refuse_field(required, f'Give "{required}" as a {"whole number" if kind is int else "JSON object"}.')
    elif unknown := body.keys() - {required, "active_seconds", *more}:
        refusal = refuse_field(storable_path(min(unknown)), "There is no such field.")
    else:
        return body
    access_seat(user, assignment_id)  # a stranger gets 404, whatever they send
    raise refusal
