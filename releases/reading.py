"""Reads parts of a published archive, in place."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from releases.archive import layout
from releases.archive.tables import TASK_TABLES, Rows
from releases.downloads import open_stored
from releases.models import Release, ReleasedTask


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
