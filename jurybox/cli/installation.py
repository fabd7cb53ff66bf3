"""What the commands on stored data share: finding the data folder, and starting Django on it."""

import gc
import os
from pathlib import Path

import click

from core.errors import RuleError

data_dir_option = click.option(
    "--data-dir",
    envvar="JURYBOX_DATA_DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the database, files and key. Also JURYBOX_DATA_DIR.",
)
port_option = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)


def use_folder(data_dir: Path | None) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "jurybox.settings"
    if data_dir:
        os.environ["JURYBOX_DATA_DIR"] = str(data_dir)


def start_django(data_dir: Path | None) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    use_folder(data_dir)
    try:
        django.setup()
    except (ImproperlyConfigured, OSError, ValueError) as error:
        raise RuleError(f"Jurybox cannot start with these settings. {error}") from None
    # By default the collector walks all of Django every few thousand rows, for a tenth of a large job's time.
    gc.freeze()
    gc.set_threshold(50_000)


def start_service(data_dir: Path | None) -> None:
    """As `start_django`, for a process that stays: its settings must be safe, and its output is a log."""
    start_django(data_dir)
    from jurybox.logs import log_everything
    from jurybox.safety import require_safe_settings

    require_safe_settings()
    require_storage()
    log_everything()


def require_storage() -> None:
    from django.core.files.storage import storages

    from core.files import storage_problem

    if problem := storage_problem(storages["default"]) or storage_problem(storages["inbox"]):
        raise RuleError(problem)


def require_database() -> None:
    from django.db import OperationalError, connection

    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise RuleError(f"The database does not answer. {str(error).splitlines()[0]}") from None


def migrate() -> None:
    from core import schema

    require_database()
    schema.migrate()
