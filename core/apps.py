import sqlite3
from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate, pre_migrate

from core import frozen


def use_real_parameter_limit(*, connection: Any, **_: Any) -> None:
    """Django 5.2 assumes old SQLite's 999 parameters, and so splits a bulk insert every hundred rows or so."""
    if connection.vendor == "sqlite":
        connection.features.max_query_params = connection.connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER)


class CoreConfig(AppConfig):
    name = "core"
    verbose_name = "System"

    def ready(self) -> None:
        connection_created.connect(use_real_parameter_limit)
        pre_migrate.connect(frozen.drop_triggers, sender=self)
        post_migrate.connect(frozen.create_triggers, sender=self)
