"""A workflow folder as a ZIP."""

import shutil
import stat
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from core.errors import RuleError
from harness.workflows.definition import LITTER, MANIFEST, check_size, workflow_files

DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)
DEEPEST = 50


def pack(folder: Path, target: Path) -> None:
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in workflow_files(folder):
            archive.write(path, path.relative_to(folder))


def unpack(file: IO[bytes], folder: Path) -> None:
    """Into an empty folder. People zip a folder as often as its contents, so the outermost manifest marks the top."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = _members(archive)
            tops = sorted((path.parent for path, _ in members if path.name == MANIFEST), key=lambda top: len(top.parts))
            if not tops:
                raise RuleError(f"The ZIP has no {MANIFEST}, so it is not a workflow.", code="invalid")
            if not all(top.is_relative_to(tops[0]) for top in tops):
                raise RuleError("The ZIP holds several workflows. Add them one at a time.", code="invalid")
            for path, member in members:
                if path.is_relative_to(tops[0]):
                    _write(archive, member, folder / path.relative_to(tops[0]))
    except DAMAGED:
        raise RuleError("The file is not a ZIP, or it is damaged or encrypted.", code="invalid") from None
    except (FileExistsError, NotADirectoryError):
        raise RuleError("The ZIP holds two files under one name.", code="invalid") from None
    except OSError as error:
        raise RuleError(f"The ZIP cannot be unpacked. {error.strerror or 'It is damaged'}.", code="invalid") from None


def _members(archive: zipfile.ZipFile) -> list[tuple[PurePosixPath, zipfile.ZipInfo]]:
    named = [(member.filename.replace("\\", "/"), member) for member in archive.infolist()]
    paths = [(PurePosixPath(name), member) for name, member in named if not name.endswith("/")]
    members = [(path, member) for path, member in paths if not LITTER.intersection(path.parts)]
    check_size(len(members), sum(member.file_size for _, member in members))
    for path, member in members:
        is_link = stat.S_ISLNK(member.external_attr >> 16)
        if is_link or path.is_absolute() or ".." in path.parts or not 0 < len(path.parts) <= DEEPEST:
            raise RuleError(f"{str(path)[:100]!r} in the ZIP is not a plain file inside its folder.", code="invalid")
    return members


def _write(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as source, path.open("xb") as copy:
        shutil.copyfileobj(source, copy)
    path.chmod(0o755 if member.external_attr >> 16 & stat.S_IXUSR else 0o644)
