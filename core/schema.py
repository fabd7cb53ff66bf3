"""Brings a database up to date."""

from collections.abc import Iterable
from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model


def migrate() -> None:
    if connection.vendor != "postgresql":
        _migrate()
        return
    # Servers that start together take turns. One that joins a running service leaves the tables alone, since even
    # an empty migration locks them to renew the triggers.
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(hashtext('jurybox.migrate'))")
        cursor.execute("SELECT to_regproc('refuse_change')")
        has_triggers, executor = cursor.fetchone()[0], MigrationExecutor(connection)
        if not has_triggers or executor.migration_plan(executor.loader.graph.leaf_nodes()):
            _migrate()
        cursor.execute("SELECT pg_advisory_unlock(hashtext('jurybox.migrate'))")


def _migrate() -> None:
    if not connection.introspection.table_names():
        create_tables(apps.get_models(), MigrationLoader(None).disk_migrations)
    call_command("migrate", verbosity=0, skip_checks=True)


def create_tables(models: Iterable[type[Model]], migrations: Iterable[tuple[str, str]]) -> None:
    """Straight from the models, in a tenth of the time of replaying the migrations that lead to them.

    So whatever a new installation needs beyond its tables belongs in a `post_migrate` hook, not in a migration.
    """
    applied: Any = MigrationRecorder.Migration
    with connection.schema_editor() as editor:
        for model in [applied, *models]:
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        applied.objects.bulk_create(applied(app=app, name=name) for app, name in migrations)
