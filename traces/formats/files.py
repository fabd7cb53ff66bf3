"""The files inside an upload, be it one file, a folder or a ZIP. Nothing is unpacked to disk."""

import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO

from traces.formats.limits import Budget, TraceError

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

ARCHIVE_DEPTH = 2  # a ZIP of Inspect logs holds further ZIPs
ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, ZstdError, EOFError, NotImplementedError)
DAMAGED_ARCHIVE = "The ZIP archive is damaged or incomplete. Create it again and upload the new one."


@dataclass(frozen=True)
class File:
    path: PurePosixPath  # within the upload
    open: Callable[[], IO[bytes]]


def list_files(path: Path, budget: Budget, open_archives: ExitStack) -> list[File]:
    if not path.is_dir():
        budget.check_upload(path.stat().st_size)
        return expand(single_file(path), budget, open_archives)
    files, total = [], 0
    for file, size in folder_files(path):
        total += size
        budget.check_upload(total)
        budget.spend_file()
        files += expand(file, budget, open_archives)
    return sorted(files, key=lambda file: file.path)


def single_file(path: Path) -> File:
    return File(PurePosixPath(path.name), partial(_open_file, path))


def folder_files(folder: Path) -> Iterator[tuple[File, int]]:
    """Each with its size."""
    for member in folder.rglob("*"):
        name = PurePosixPath(member.relative_to(folder).as_posix())
        if not member.is_symlink() and member.is_file() and not _is_clutter(name):
            yield File(name, partial(_open_file, member)), member.stat().st_size


def _is_clutter(path: PurePosixPath) -> bool:
    return bool({"__MACOSX", ".git", ".DS_Store"}.intersection(path.parts)) or path.name.startswith("._")


def expand(
    file: File, budget: Budget, open_archives: ExitStack, depth: int = 0, deepest: int = ARCHIVE_DEPTH
) -> list[File]:
    """The file itself, or the members of an archive."""
    with file.open() as stream:
        if depth == deepest or stream.read(4) not in (b"PK\3\4", b"PK\5\6"):
            return [file]
    stream = open_archives.enter_context(file.open())
    try:
        # Seeking inside a compressed member would unpack it again for each of its own members.
        archive = open_archives.enter_context(zipfile.ZipFile(BytesIO(stream.read()) if depth else stream))
    except ValueError:
        raise TraceError(DAMAGED_ARCHIVE) from None
    # An appended archive repeats a name, and the last copy holds.
    members = {member.filename: member for member in archive.infolist() if not member.filename.endswith("/")}
    for member in members.values():
        budget.spend_file()
        budget.spend_unpacked(member.file_size)  # zipfile never returns more than this stated size
        if member.flag_bits & 1:
            raise TraceError("The ZIP archive has a password. Upload one without.")
    files = []
    for name, member in sorted(members.items()):
        path = file.path / name.replace("\\", "/").lstrip("/")
        if not _is_clutter(path):
            files += expand(
                File(path, partial(_open_member, archive, member)), budget, open_archives, depth + 1, deepest
            )
    return files


def _open_file(path: Path) -> IO[bytes]:
    return path.open("rb")


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except (ValueError, OverflowError):
        raise TraceError(DAMAGED_ARCHIVE) from None
