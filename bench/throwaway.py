"""An installation of a benchmark's own, so that it never touches real data."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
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


def add_database_option(parser: ArgumentParser) -> None:
    parser.add_argument("--database", default="", help="A superuser's URL of an empty PostgreSQL database")


@contextmanager
def postgresql(database_url: str = "") -> Iterator[tuple[Path, str]]:
    """The arguments of `start_throwaway`. Unless a database is named, a server is started and then thrown away."""
    sys.path.append(str(Path(__file__).parents[1]))
    from deploy.stack import Stack

    given = {"REDIS_URL": ""} | ({"DATABASE_URL": database_url} if database_url else {})
    with Stack(web=0, workers=0, durable=False, settings=given) as stack:
        (folder := stack.folder / "data").mkdir()
        yield folder, stack.settings["DATABASE_URL"]
