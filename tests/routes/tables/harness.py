"""The harness has several subjects, each with a `harness_*` table beside this one."""

import pkgutil
from importlib import import_module
from pathlib import Path

_NAMES = [module.name for module in pkgutil.iter_modules([Path(__file__).parent]) if module.name.startswith("harness_")]
_TABLES = [import_module(f"tests.routes.tables.{name}") for name in sorted(_NAMES)]


def build(world):
    for table in _TABLES:
        table.build(world)


ROUTES = {name: route for table in _TABLES for name, route in getattr(table, "ROUTES", {}).items()}
ROWS = {model: row for table in _TABLES for model, row in getattr(table, "ROWS", {}).items()}
