"""Local storage, and the little that differs between it and S3."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage

ABANDONED_SECONDS = 4 * 3600  # no job runs so long


class LocalStorage(FileSystemStorage):
    """A file is whole and on the disk before any row can name it. One that does not fit is removed."""

    def _save(self, name: str, content: File) -> str:
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            with Path(self.path(name)).open("r+b") as file:
                os.fsync(file.fileno())
        except BaseException:
            with suppress(OSError):
                self.delete(name)
            raise
        return name


@contextmanager
def local_path(storage: Storage, name: str) -> Iterator[Path]:
    """For readers that need a path. If the file is missing from storage, nothing is at the path."""
    if isinstance(storage, FileSystemStorage):
        yield Path(storage.path(name))
        return
    with tempfile.TemporaryDirectory(dir=_copies()) as folder:
        path = Path(folder) / Path(name).name
        with suppress(FileNotFoundError), storage.open(name) as source, path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        yield path


def _copies() -> Path:
    """A copy may be of an unredacted upload, so whatever a killed worker left here goes."""
    root = settings.DATA_DIR / "copies"
    root.mkdir(mode=0o700, exist_ok=True)
    for folder in root.iterdir():
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)
    return root


def file_names(storage: Storage) -> list[str]:
    """Those at the top. A local folder exists only once something was saved, and a bucket has no folders."""
    try:
        return storage.listdir("")[1]
    except FileNotFoundError:
        return []


def storage_problem(storage: Storage) -> str | None:
    return None if isinstance(storage, FileSystemStorage) else storage.problem()  # type: ignore[attr-defined]
