"""Work folders for builds, and the step that moves a finished ZIP into storage."""

import hashlib
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

ABANDONED_SECONDS = 24 * 3600


def _work_root() -> Path:
    # Not the system's temporary folder, which may be small, in memory, or open to other users.
    root = settings.DATA_DIR / "builds"
    root.mkdir(mode=0o700, exist_ok=True)
    return root


@contextmanager
def work_folder(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=f"{name}-", dir=_work_root(), ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def clear_work_folders(name: str) -> None:
    """Remove what a killed worker left."""
    for folder in _work_root().glob(f"{name}-*"):
        shutil.rmtree(folder, ignore_errors=True)


def clear_abandoned_folders() -> None:
    for folder in _work_root().iterdir():
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


@dataclass(frozen=True)
class Stored:
    file: str
    size: int
    sha256: str


def store(path: Path, name: str) -> Stored:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        return Stored(default_storage.save(name, File(file)), path.stat().st_size, digest)
