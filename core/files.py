import os
from contextlib import suppress
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage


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
