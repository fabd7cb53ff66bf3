"""Changes the text in stored rows, whatever the type of their fields."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from django.db.models import Model, QuerySet

from compliance.models import IdempotencyKey, User
from core.mail import deliver_mail
from core.models import Job
from traces.services.rewriting import Change

BATCH_ROWS = 200
_OUR_KEY = re.compile(r"[a-z_]+")
# For each field, what becomes of its value.
Edits = Mapping[str, Callable[[Any], Any]]


def in_batches(items: Iterable[Any], size: int = BATCH_ROWS) -> Iterator[list[Any]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def values_of(rows: QuerySet, *names: str) -> Iterator[tuple[Any, ...]]:
    """Each row's id and values. No cursor stays open, so the caller may write meanwhile."""
    remaining = rows = rows.order_by("pk")
    while batch := list(remaining.values_list("pk", *names)[:BATCH_ROWS]):
        yield from batch
        if len(batch) < BATCH_ROWS:
            return
        remaining = rows.filter(pk__gt=batch[-1][0])


def everywhere(change: Change) -> Callable[[Any], Any]:
    """Apply the change to a text, to bytes, or to every text inside a JSON value but the keys that we gave it."""

    def edit(value: Any) -> Any:
        if isinstance(value, str):
            return change(value)
        if isinstance(value, bytes | memoryview):
            return change(bytes(value).decode(errors="surrogateescape")).encode(errors="surrogateescape")
        if isinstance(value, list):
            return [edit(item) for item in value]
        if isinstance(value, dict):
            return {key if _OUR_KEY.fullmatch(key) else change(key): edit(item) for key, item in value.items()}
        return value

    return edit


def blank(value: Any, *, tombstone: str, only_under: Collection[str] = ()) -> Any:
    """What was empty stays empty, and a list of texts keeps its length, since pages count them."""
    if only_under and isinstance(value, dict):
        return {key: blank(item, tombstone=tombstone) if key in only_under else item for key, item in value.items()}
    if only_under and isinstance(value, list):
        return [blank(item, tombstone=tombstone, only_under=only_under) for item in value]
    if isinstance(value, str):
        return value and tombstone
    if isinstance(value, list):
        return [tombstone for item in value if isinstance(item, str)]
    return {} if isinstance(value, dict) else b"" if isinstance(value, bytes | memoryview) else value


def _changes(edits: Edits, values: Sequence[Any]) -> dict[str, Any]:
    pairs = ((name, value, edit(value)) for (name, edit), value in zip(edits.items(), values, strict=True) if value)
    return {name: after for name, before, after in pairs if after != before}


def rows_to_change(rows: QuerySet, edits: Edits) -> Iterator[tuple[Any, list[str]]]:
    """The id of each row that the edits would change, and which of its fields."""
    for pk, *values in values_of(rows, *edits) if edits else ():
        if changes := _changes(edits, values):
            yield pk, list(changes)


def change_rows(rows: QuerySet, edits: Edits) -> list[Any]:
    """Inside `holds.blanking`. Returns the ids of the rows that changed."""
    model, changed = rows.model, []
    locked = rows.order_by("pk").select_for_update(of=["self"], no_key=True)
    for pk, *values in locked.values_list("pk", *edits) if edits else ():
        if changes := _changes(edits, values):
            fitting = {name: _fitted(model, name, value) for name, value in changes.items()}
            model._default_manager.filter(pk=pk).update(**fitting)
            changed.append(pk)
    return changed


def change_matching(rows: QuerySet, edits: Edits) -> None:
    """The same, locking only the rows that need it."""
    change_rows(rows.filter(pk__in=[pk for pk, _ in rows_to_change(rows, edits)]), edits)


def _fitted(model: type[Model], name: str, value: Any) -> Any:
    """A marker may be longer than the text that it replaces."""
    return value[: getattr(model._meta.get_field(name), "max_length", None)] if isinstance(value, str) else value


def rewrite_in_transit(people: QuerySet[User], change: Change) -> None:
    """Inside a transaction: mail to these people, queued or just sent, and the answers kept for their retries."""
    edit = everywhere(change)

    def edit_answer(body: str) -> str:
        answer = json.loads(body)
        return body if edit(answer) == answer else json.dumps(edit(answer))

    addresses = set(people.values_list("email", flat=True))
    mail = Job.objects.filter(name=deliver_mail.name)

    def edit_mail(message: dict[str, str]) -> dict[str, str]:
        return edit(message) | {"to": message["to"]} if message["to"] in addresses else message

    change_matching(mail, {"arguments": edit_mail})
    change_matching(IdempotencyKey.objects.filter(user__in=people), {"body": edit_answer})
