"""`jurybox backup` and `restore`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import click

from core.errors import RuleError
from jurybox.cli.installation import data_dir_option, require_database, require_storage, start_django

if TYPE_CHECKING:
    from jurybox.backup.archive import Manifest


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@data_dir_option
def backup(file: Path, data_dir: Path | None) -> None:
    """Write the database, files and keys to FILE, or with - to standard output. The service may go on running."""
    to_pipe = str(file) == "-"
    if to_pipe and sys.stdout.isatty():
        raise RuleError("A backup is not text. Name a file, or pipe it into another program.")
    if not to_pipe and file.exists():
        raise RuleError(f"{file} exists, and a backup never overwrites. Choose another name.")
    if not os.getenv("JURYBOX_DATABASE_URL") and not (_folder(data_dir) / "jurybox.sqlite3").exists():
        raise RuleError(f"There is no installation in {_folder(data_dir)}. Name yours with --data-dir.")
    start_django(data_dir)
    from jurybox.backup.saving import new_file, write_backup

    require_database()
    require_storage()
    with _failures("No backup was made."), nullcontext(sys.stdout.buffer) if to_pipe else new_file(file) as output:
        manifest = write_backup(output)
    _warn_of_missing_files(manifest)
    click.echo(f"Backed up {manifest}. The backup holds the keys too, so keep it secret.", err=to_pipe)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@data_dir_option
@click.option("--check", is_flag=True, help="Only check that FILE is whole. Exit with 1 if it is not.")
def restore(file: Path, data_dir: Path | None, check: bool) -> None:
    """Restore FILE, or with - standard input, into a new data folder or an empty database."""
    from jurybox.backup.archive import DamagedError, open_backup
    from jurybox.data_folder import KEY_FILE

    if check:
        try:
            with open_backup(file) as stored:
                click.echo(f"The backup is whole: {stored.manifest}.")
        except DamagedError as damage:
            click.echo(damage.message)
            sys.exit(1)
        return

    with open_backup(file) as stored:
        has_own_key = os.getenv("JURYBOX_SECRET_KEY") or (_folder(data_dir) / KEY_FILE).exists()
        keep_keys = not has_own_key and not os.getenv("JURYBOX_REDIS_URL")
        if keep_keys:
            os.environ["JURYBOX_SECRET_KEY"] = stored.keys[0]  # or the settings would make a new one
        start_django(data_dir)
        from django.conf import settings

        from compliance.audit import verify_chain
        from jurybox.backup.restoring import restore_backup
        from jurybox.servers import sole_use_of_folder

        if keep_keys:
            settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS = stored.keys
        require_database()
        require_storage()
        with sole_use_of_folder(), _failures("The restore did not finish."):
            restore_backup(stored, keep_keys=keep_keys)
    _warn_of_missing_files(stored.manifest)
    click.echo(f"Restored {stored.manifest}.")
    if problem := verify_chain().problem:
        click.echo(f"The audit log is not intact. {problem}")
        sys.exit(1)
    click.echo("The audit log is intact.")


def _folder(data_dir: Path | None) -> Path:
    from jurybox.data_folder import default_folder

    return (data_dir or default_folder()).expanduser()


@contextmanager
def _failures(outcome: str) -> Iterator[None]:
    from django.db import OperationalError

    try:
        yield
    except OSError as error:
        raise RuleError(f"{outcome} {error.strerror or error}.") from None
    except OperationalError as error:
        raise RuleError(f"{outcome} The database says: {str(error).splitlines()[0]}") from None


def _warn_of_missing_files(manifest: "Manifest") -> None:
    if missing := manifest.missing_files:
        click.echo(f"Warning: storage lacked {len(missing):,} files that rows name, such as {missing[0]}.", err=True)
