"""The ZIP that holds the files which a table of tasks names."""

import shutil
import zipfile
import zlib
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import IO

from django.conf import settings

from core.errors import RuleError
from core.tables import quoted

DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(name.replace("\\", "/").casefold()).parts


class Archive:
    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(file)
        except DAMAGED:
            raise RuleError("The file of traces is not a ZIP that we can read.") from None
        members = [m for m in self._zip.infolist() if not m.is_dir() and "__macosx" not in _parts(m.filename)]
        if sum(member.file_size for member in members) > settings.MAX_UNPACKED_BYTES:
            limit = settings.MAX_UNPACKED_BYTES // settings.MEGABYTE
            raise RuleError(f"The ZIP of traces is over the limit of {limit} MB unpacked. Import it in parts.")
        self._by_name: dict[tuple[str, ...], list[zipfile.ZipInfo]] = defaultdict(list)
        for member in members:
            self._by_name[_parts(member.filename)[-1:]].append(member)

    def copy_out(self, name: str, target: Path) -> None:
        """People zip a folder as often as its contents, so the end of a path is enough where only one file has it."""
        wanted = _parts(name)
        ending = [m for m in self._by_name.get(wanted[-1:], []) if _parts(m.filename)[-len(wanted) :] == wanted]
        found = [member for member in ending if _parts(member.filename) == wanted] or ending
        if len(found) != 1:
            raise RuleError(f"the ZIP has {'several files' if found else 'no file'} called {quoted(name)}")
        try:
            with self._zip.open(found[0]) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        except DAMAGED:
            raise RuleError(f"{quoted(name)} is damaged or encrypted in the ZIP") from None
