"""Rows in and out of either database, in a form that belongs to neither.

The models are those that a set of migrations describes, not today's. That lets a later version restore a backup.
"""

import base64
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import orjson
from django.db import connection, transaction
from django.db.migrations.state import ProjectState
from django.db.models import Field, FileField, Model, TextField
from django.db.models.functions import Cast

BATCH = 200  # a row can hold megabytes

# JSON has no form for these. Dates, times and UUIDs are written as text by orjson.
_WRITTEN_AS: dict[str, Callable[[Any], Any]] = {
    "BinaryField": lambda value: base64.b64encode(value).decode(),
    "DecimalField": str,
    "DurationField": str,
    "FloatField": lambda value: value if math.isfinite(value) else str(value),
}
_READ_FROM_TEXT = {*_WRITTEN_AS, "DateField", "DateTimeField", "TimeField", "UUIDField"}


def tables_of(state: ProjectState) -> dict[str, type[Model]]:
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def fields_of(model: type[Model]) -> dict[str, Field]:
    return {str(field.column): field for field in model._meta.local_fields if field.concrete and not field.generated}


def _typed(field: Any) -> Field:
    return _typed(field.target_field) if field.is_relation else field


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read sees one moment, and no writer waits."""
    if connection.vendor == "postgresql":
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    connection.cursor().execute("BEGIN DEFERRED")  # `atomic` would take the write lock
    try:
        yield
    finally:
        connection.cursor().execute("ROLLBACK")


def named_files(models: Iterable[type[Model]]) -> set[str]:
    fields = [(model, field) for model in models for field in fields_of(model).values() if isinstance(field, FileField)]
    return {name for model, field in fields for name in model._base_manager.values_list(field.name, flat=True) if name}


def dump(model: type[Model]) -> Iterator[list[bytes]]:
    """The table's lines, a batch at a time."""
    fields = list(fields_of(model).values())
    kinds = [_typed(field).get_internal_type() for field in fields]
    # A JSON column travels as its text, which keeps its null apart from SQL's and its numbers as they are.
    columns = [
        Cast(field.attname, TextField()) if kind == "JSONField" else field.attname
        for field, kind in zip(fields, kinds, strict=True)
    ]
    changes = {index: _WRITTEN_AS[kind] for index, kind in enumerate(kinds) if kind in _WRITTEN_AS}
    rows = model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH)
    while batch := list(islice(rows, BATCH)):
        yield [orjson.dumps(_changed(list(row), changes), option=orjson.OPT_APPEND_NEWLINE) for row in batch]


def load(model: type[Model], columns: list[str], lines: Iterable[bytes]) -> None:
    """It goes round the models, which would fill in times and defaults of their own."""
    fields, quote = fields_of(model), connection.ops.quote_name
    typed = [_typed(fields[column]) for column in columns]
    changes = {
        index: _reader(field) for index, field in enumerate(typed) if field.get_internal_type() in _READ_FROM_TEXT
    }
    rows = (_changed(orjson.loads(line), changes) for line in lines)
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            insert = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})"
            cursor.executemany(insert, rows)  # type: ignore[arg-type]


def _reader(field: Field) -> Callable[[Any], Any]:
    if connection.vendor == "postgresql":
        return field.to_python
    database = transaction.get_connection()
    return lambda value: field.get_db_prep_save(field.to_python(value), database)


def _changed(row: list[Any], changes: dict[int, Callable[[Any], Any]]) -> list[Any]:
    for index, change in changes.items():
        if row[index] is not None:
            row[index] = change(row[index])
    return row


def last_id(model: type[Model]) -> int | None:
    if not (counted := model._meta.auto_field):
        return None
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            ask = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            cursor.execute(ask, [connection.ops.quote_name(model._meta.db_table), counted.column])
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        given_out = cursor.fetchone()[0]
    # A row that was saved with an id of its own can lie beyond PostgreSQL's counter.
    highest = model._base_manager.order_by("-pk").values_list("pk", flat=True).first()
    return max(given_out or 0, highest or 0) or None


def set_last_id(model: type[Model], value: int) -> None:
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            ask = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(ask, [connection.ops.quote_name(table), model._meta.pk.column, value])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, value])
