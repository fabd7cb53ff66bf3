"""The backup's format. It is promised for good: a change raises VERSION, and every earlier version stays readable.

tables/TABLE.jsonl   one JSON list for each row, in the order of the manifest's columns
files/NAME           each stored file that a row names
keys.json            {"secret_key", "old_secret_keys"}
manifest.json        written last: the migrations that the rows fit, and the SHA-256 of every other member

A restore finds those migrations by name, so a released migration is never renamed, edited or squashed.
"""

import hashlib
import json
import shutil
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO

from core.errors import RuleError

FORMAT, VERSION = "jurybox-backup", 1
MANIFEST, KEYS = "manifest.json", "keys.json"


@dataclass
class Table:
    columns: list[str]
    rows: int
    # The highest id ever given out. Audit events name deleted rows by id, so none may be given out again.
    last_id: int | None


@dataclass
class Manifest:
    created_at: str
    jurybox: str
    migrations: list[list[str]] = field(default_factory=list)
    tables: dict[str, Table] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    missing_files: list[str] = field(default_factory=list)
    demo: str | None = None
    sha256: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        rows = sum(table.rows for table in self.tables.values())
        return f"{rows:,} rows and {len(self.files):,} files, as of {self.created_at}"


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_member(name: str) -> str:
    return f"files/{name}"


class Writer:
    """Without `finish`, what was written has no manifest, and so is never taken for a backup."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._sha256: dict[str, str] = {}

    def add(self, name: str, chunks: Iterable[bytes], *, compress: bool = True) -> None:
        entry, digest = zipfile.ZipInfo(name, time.gmtime()[:6]), hashlib.sha256()
        entry.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
        entry._compresslevel = 1  # type: ignore[attr-defined]
        with self._archive.open(entry, "w", force_zip64=True) as member:
            for chunk in chunks:
                digest.update(chunk)
                member.write(chunk)
        self._sha256[name] = digest.hexdigest()

    def finish(self, manifest: Manifest, keys: list[str]) -> None:
        self.add(KEYS, [json.dumps({"secret_key": keys[0], "old_secret_keys": keys[1:]}, indent=1).encode()])
        manifest.sha256 = dict(self._sha256)
        self.add(MANIFEST, [json.dumps({"format": FORMAT, "version": VERSION, **asdict(manifest)}).encode()])


@dataclass
class Backup:
    archive: zipfile.ZipFile
    manifest: Manifest
    keys: list[str]

    def open(self, member: str) -> IO[bytes]:
        return self.archive.open(member)


class DamagedError(RuleError):
    pass


@contextmanager
def open_backup(path: Path) -> Iterator[Backup]:
    """Every byte is checked before anything is handed out."""
    try:
        file = _piped_in() if str(path) == "-" else path.open("rb")
    except OSError as error:
        raise RuleError(f"Cannot read {path}. {error.strerror}.") from None
    with file:
        try:
            backup = _checked(zipfile.ZipFile(file))
        except _DAMAGE:
            raise DamagedError("The file is damaged, cut short, or not a Jurybox backup.") from None
        yield backup


def _piped_in() -> IO[bytes]:
    """A ZIP is read from its end, so a pipe is first copied to a file that has no name."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (its caller closes it)
    shutil.copyfileobj(sys.stdin.buffer, copy)
    return copy


# Besides its own error, zipfile raises all of these for one changed byte or another.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, LookupError, TypeError, ValueError)


def _checked(archive: zipfile.ZipFile) -> Backup:
    facts = dict(json.loads(archive.read(MANIFEST)))
    if facts.pop("format") != FORMAT:
        raise ValueError
    if facts.pop("version") > VERSION:
        raise RuleError("This backup was made by a newer Jurybox. Restore it with that version, or a later one.")
    facts["tables"] = {name: Table(**table) for name, table in dict(facts["tables"]).items()}
    manifest = Manifest(**facts)
    for name in (KEYS, *map(table_member, manifest.tables), *map(file_member, manifest.files)):
        with archive.open(name) as member:
            if hashlib.file_digest(member, "sha256").hexdigest() != manifest.sha256[name]:  # type: ignore[call-overload]
                raise ValueError
    keys = json.loads(archive.read(KEYS))
    return Backup(archive, manifest, [keys["secret_key"], *keys["old_secret_keys"]])
