"""Reads parts of a published archive, in place."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from compliance.audit import KnownHead
from releases.archive import layout
from releases.archive.tables import TASK_TABLES, Rows
from releases.downloads import open_stored
from releases.models import Archive, Release, ReleasedTask


@contextmanager
def _opened(release: Release) -> Iterator[zipfile.ZipFile]:
    with open_stored(release.archive) as file, zipfile.ZipFile(file) as archive:
        yield archive


def _read_span(archive: zipfile.ZipFile, path: str, offset: int, length: int) -> bytes:
    with archive.open(path) as member:
        member.seek(offset)
        return member.read(length)


def read_file(release: Release, path: str) -> bytes:
    with _opened(release) as archive:
        return archive.read(path)


def read_quality(release: Release) -> dict[str, Any]:
    return json.loads(read_file(release, layout.QUALITY))


def read_task(release: Release, entry: ReleasedTask, *only: str) -> Rows:
    rows: Rows = {table.name: [] for table in TASK_TABLES}
    with _opened(release) as archive:
        for table, (offset, length, _) in entry.parts.items():
            if only and table not in only:
                continue
            lines = _read_span(archive, layout.table_path(table), offset, length)
            rows[table] = [json.loads(line) for line in lines.splitlines()]
    return rows


def stored_audit_heads() -> list[KnownHead]:
    """The head in each release: from its file, which the database cannot rewrite, or else from its row."""
    heads = []
    for archive in Archive.objects.order_by("pk").iterator(20):
        manifest = archive.manifest
        if archive.file and archive.file.storage.exists(archive.file.name):
            with open_stored(archive) as file, suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as opened:
                manifest = json.loads(opened.read(layout.MANIFEST))
        heads.append(KnownHead(f"release {archive.pk}", **manifest["audit_head"]))
    return heads
