"""An installation of a benchmark's own, so that it never touches real data."""

import os
from pathlib import Path

from jurybox.cli.installation import start_django


def start_throwaway(folder: Path, database_url: str = "") -> None:
    """On SQLite in the folder, unless a database is named."""
    for name in [name for name in os.environ if name.startswith("JURYBOX_")]:
        del os.environ[name]
    if database_url:
        os.environ["JURYBOX_DATABASE_URL"] = database_url
    start_django(folder)


def join_stack(environment: dict[str, str]) -> None:
    """Become one more process of a throw-away production stack."""
    os.environ.clear()
    os.environ.update(environment)
    start_django(None)
