"""Backs up a running installation."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from django.utils import timezone

from compliance import audit
from core.encryption import secret_keys
from core.errors import RuleError
from jurybox import __version__
from jurybox.backup import rows
from jurybox.backup.archive import Manifest, Table, Writer, file_member, table_member
from jurybox.data_folder import DEMO_MARKER

SNAPSHOT_ATTEMPTS = 10


@contextmanager
def new_file(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it, and it gets its name only once it is whole and on the disk."""
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".partial")
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def write_backup(output: IO[bytes]) -> Manifest:
    loader = MigrationLoader(connection)
    applied = sorted(set(loader.applied_migrations) & set(loader.graph.nodes))
    if not applied:
        raise RuleError(f"There is no installation in {settings.DATA_DIR}. Name yours with --data-dir.")
    tables = rows.tables_of(loader.project_state(applied))
    _require_known_tables(tables)
    if len(applied) == len(loader.graph.nodes):  # otherwise the log's table may not fit today's code
        audit.record("backup.started", actor=None, target=None)
    return write_archive(output, tables, applied)


def write_archive(output: IO[bytes], tables: dict[str, type[Model]], applied: list[tuple[str, str]]) -> Manifest:
    with zipfile.ZipFile(output, "w") as archive:
        writer = Writer(archive)
        files = _Files(writer)
        files.copy(rows.named_files(tables.values()))  # the bulk of them, so that the snapshot is held only briefly
        for _ in range(SNAPSHOT_ATTEMPTS):
            with rows.snapshot():
                started = timezone.now().isoformat(timespec="seconds")
                # A file that has gone may have been deleted since the snapshot began. A later one no longer names it.
                if files.copy(named := rows.named_files(tables.values())):
                    written = {name: _write_table(writer, model) for name, model in tables.items()}
                    break
        else:
            raise RuleError("Files kept being deleted while the backup ran. Try again when the deleting has ended.")
        manifest = Manifest(
            created_at=started,
            jurybox=__version__,
            migrations=[list(migration) for migration in applied],
            tables=written,
            files=sorted(named & files.copied),
            missing_files=sorted(named & files.missing),
            demo=(settings.DATA_DIR / DEMO_MARKER).read_text() if settings.IS_DEMO else None,
        )
        writer.finish(manifest, secret_keys())
    return manifest


def _require_known_tables(tables: dict[str, type[Model]]) -> None:
    """An older Jurybox would silently leave out what a newer one added."""
    present = connection.introspection.table_names()
    with connection.cursor() as cursor:
        for name, model in tables.items():
            described = connection.introspection.get_table_description(cursor, name) if name in present else []
            if {column.name for column in described} != {field.column for field in model._meta.local_fields}:
                raise RuleError(f"The table {name} is from another version of Jurybox. Back up with that version.")
    apps = tuple(f"{model._meta.app_label}_" for model in tables.values())
    if unknown := [name for name in present if name.startswith(apps) and name not in tables]:
        raise RuleError(f"The table {unknown[0]} is from another version of Jurybox. Back up with that version.")


class _Files:
    """A stored file never changes, so one that was copied before the snapshot is as good as one copied in it."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self.copied: set[str] = set()
        self.missing: set[str] = set()

    def copy(self, names: set[str]) -> bool:
        """False if one was found missing for the first time."""
        known_missing = set(self.missing)
        for name in sorted(names - self.copied):
            try:
                file = default_storage.open(name)
            except FileNotFoundError:
                self.missing.add(name)
                continue
            with file:
                self._writer.add(file_member(name), file.chunks(1 << 20), compress=False)
            self.copied.add(name)
            self.missing.discard(name)
        return self.missing <= known_missing


def _write_table(writer: Writer, model: type[Model]) -> Table:
    table = Table(columns=list(rows.fields_of(model)), rows=0, last_id=rows.last_id(model))

    def chunks() -> Iterator[bytes]:
        for lines in rows.dump(model):
            table.rows += len(lines)
            yield b"".join(lines)

    writer.add(table_member(model._meta.db_table), chunks())
    return table
