"""Database triggers for rows that must never change.

A model opts in with `changeable_fields`, the names that may still be updated (often none). Its rows cannot be deleted.
With `sealed_by`, even those stop changing once that field is set. Text can be taken out of a row only under `blanking`.
The triggers are made after every `migrate`, not inside a migration, because SQLite drops them when it alters a table.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.db import connections, transaction
from django.db.models import Model

REFUSAL = "these rows never change; a correction is a new row"
_IS_THAWED = "EXISTS (SELECT 1 FROM core_thaw)"
_blankable: defaultdict[type[Model], set[str]] = defaultdict(set)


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
    is_postgresql = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        if is_postgresql:
            # A condition on a PostgreSQL trigger may hold no subquery, so the function looks for the thaw.
            cursor.execute(
                "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
                f"IF TG_NARGS > 0 THEN IF {_IS_THAWED} THEN RETURN NEW; END IF; END IF; "
                f"RAISE integrity_constraint_violation USING MESSAGE = '{REFUSAL}'; END $$"
            )
            refuse, unless_thawed = "EXECUTE FUNCTION refuse_change()", "EXECUTE FUNCTION refuse_change('blankable')"
        else:
            refuse = f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
            unless_thawed = f"WHEN NOT {_IS_THAWED} {refuse}"
        for model in _frozen_models(using):
            table = model._meta.db_table
            present = {column.name for column in connection.introspection.get_table_description(cursor, table)}
            changeable = _columns(model, model.changeable_fields) & present  # type: ignore[attr-defined]
            blankable = (_columns(model, _blankable[model]) & present) - changeable
            updates = {"update": (present - changeable - blankable, refuse), "blank": (blankable, unless_thawed)}
            if seal := getattr(model, "sealed_by", None):
                updates["sealed"] = changeable, f"WHEN (OLD.{seal} IS NOT NULL) {refuse}"
            triggers = {"delete": f"DELETE ON {table} FOR EACH ROW {refuse}"}
            for name, (columns, action) in updates.items():
                if listed := ", ".join(map(connection.ops.quote_name, sorted(columns))):
                    triggers[name] = f"UPDATE OF {listed} ON {table} FOR EACH ROW {action}"
            if is_postgresql:
                triggers["truncate"] = f"TRUNCATE ON {table} {refuse}"
            for name, definition in triggers.items():
                cursor.execute(f"CREATE TRIGGER frozen_{name}_{table} BEFORE {definition}")


def _columns(model: type[Model], names: Collection[str]) -> set[str | None]:
    return {field.column for field in model._meta.fields if field.name in names}


def allow_blanking(model: type[Model], names: Collection[str]) -> None:
    _blankable[model].update(names)


@contextmanager
def blanking() -> Iterator[None]:
    """A transaction in which the fields named to `allow_blanking` can be written. `compliance.holds` alone uses it."""
    thaws = apps.get_model("core", "Thaw").objects
    with transaction.atomic():
        thaw = thaws.create()
        yield
        thaw.delete()
