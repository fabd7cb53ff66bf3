import sqlite3
from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models import ForeignKey, IntegerField
from django.db.models.signals import post_migrate, pre_migrate

from core import frozen
from core.bulk import Among


def use_real_parameter_limit(*, connection: Any, **_: Any) -> None:
    """Django 5.2 assumes old SQLite's 999 parameters, and so splits a bulk insert every hundred rows or so."""
    if connection.vendor == "sqlite":
        connection.features.max_query_params = connection.connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER)


def plan_for_short_queries(*, connection: Any, **_: Any) -> None:
    """PostgreSQL's defaults suit spinning disks and long reports. They make it scan a table for a batch of ids."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET random_page_cost = 1.1; SET jit = off")


class CoreConfig(AppConfig):
    name = "core"
    verbose_name = "System"

    def ready(self) -> None:
        IntegerField.register_lookup(Among)
        ForeignKey.register_lookup(Among)
        connection_created.connect(use_real_parameter_limit)
        connection_created.connect(plan_for_short_queries)
        pre_migrate.connect(frozen.drop_triggers, sender=self)
        post_migrate.connect(frozen.create_triggers, sender=self)
