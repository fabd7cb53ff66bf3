"""Database triggers for rows that must never change.

A model opts in with `changeable_fields`, the names that may still be updated (often none). Its rows cannot be deleted.
The triggers are made after every `migrate`, not inside a migration, because SQLite drops them when it alters a table.
"""

from typing import Any

from django.apps import apps
from django.db import connections
from django.db.models import Model

REFUSAL = "these rows never change; a correction is a new row"


def _frozen_models(using: str) -> list[type[Model]]:
    tables = connections[using].introspection.table_names()
    return [m for m in apps.get_models() if hasattr(m, "changeable_fields") and m._meta.db_table in tables]


def drop_triggers(*, using: str, **_: Any) -> None:
    connection = connections[using]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("DROP FUNCTION IF EXISTS refuse_change CASCADE")
            return
        cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger' AND name LIKE 'frozen%'")
        for (name,) in cursor.fetchall():
            cursor.execute(f"DROP TRIGGER {name}")


def create_triggers(*, using: str, **_: Any) -> None:
    drop_triggers(using=using)
    connection = connections[using]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
                f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}'; END $$"
            )
            action = "EXECUTE FUNCTION refuse_change()"
        else:
            action = f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
        for model in _frozen_models(using):
            table = model._meta.db_table
            present = {column.name for column in connection.introspection.get_table_description(cursor, table)}
            changeable = {model._meta.get_field(name).column for name in model.changeable_fields}  # type: ignore[attr-defined,union-attr]
            columns = ", ".join(connection.ops.quote_name(column) for column in sorted(present - changeable))
            for verb, event in (("update", f"UPDATE OF {columns}"), ("delete", "DELETE")):
                cursor.execute(f"CREATE TRIGGER frozen_{verb}_{table} BEFORE {event} ON {table} FOR EACH ROW {action}")
