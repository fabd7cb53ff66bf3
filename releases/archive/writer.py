"""Writes the ZIP. Tables grow side by side in a work folder, since a ZIP takes one file at a time."""

import hashlib
import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import orjson
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from releases.archive import layout, signing
from releases.archive.growing import GrowingFile
from releases.archive.tables import Row

CHUNK_BYTES = 256 * 1024
TRACE_PART_BYTES = 200_000_000

_LINE_BREAKS = [(mark.encode(), json.dumps(mark).strip('"').encode()) for mark in "\x85\u2028\u2029"]
_PLAIN_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def json_lines(rows: list[Row]) -> bytes:
    try:
        lines = b"\n".join([*map(orjson.dumps, rows), b""])
    except orjson.JSONEncodeError:  # a tool's arguments may hold an integer beyond 64 bits, or nest very deep
        lines = "".join(f"{_PLAIN_ENCODER.encode(row)}\n" for row in rows).encode()
    if not lines.isascii():
        # Legal in JSON, but str.splitlines and some editors would break the row at them.
        for mark, escaped in _LINE_BREAKS:
            lines = lines.replace(mark, escaped)
    return lines


def json_document(content: Any) -> bytes:
    return (json.dumps(content, ensure_ascii=False, indent=2, allow_nan=False) + "\n").encode()


class ArchiveWriter:
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self.path = folder / "release.zip"
        self.files: dict[str, dict[str, Any]] = {}  # those in the ZIP, as the manifest lists them
        self.row_counts: dict[str, int] = {}
        self._folder = folder
        self._cleanup = cleanup
        self._zip = cleanup.enter_context(zipfile.ZipFile(self.path, "w", zipfile.ZIP_DEFLATED))
        self._growing: dict[str, GrowingFile] = {}
        self._trace_part = 0

    def growing_file(self, path: str) -> GrowingFile:
        if path not in self._growing:
            draft = self._folder / path.replace("/", "_")
            self._growing[path] = self._cleanup.enter_context(GrowingFile(draft))
        return self._growing[path]

    def before_closing(self, action: Callable[[], None]) -> None:
        """Run it while the files opened so far are still open, even if the build fails."""
        self._cleanup.callback(action)

    def append(self, path: str, lines: bytes, rows: int) -> int:
        """Return the offset at which they start."""
        file = self.growing_file(path)
        start = file.size
        file.write(lines)
        self.row_counts[path] = self.row_counts.get(path, 0) + rows
        return start

    def append_traces(self, lines: bytes, rows: int) -> None:
        path = layout.traces_path(self._trace_part)
        if rows and self.append(path, lines, rows) + len(lines) >= TRACE_PART_BYTES:
            self._pack(path)
            self._trace_part += 1

    def pack_growing_files(self) -> None:
        for path in sorted(self._growing):
            self._pack(path)

    def _pack(self, path: str) -> None:
        file = self._growing.pop(path)
        file.move_into(self._zip, path)
        rows = {"rows": self.row_counts[path]} if path in self.row_counts else {}
        self.files[path] = {"sha256": file.digest.hexdigest(), "size": file.size, **rows}

    def add_packed(self, path: str, source: IO[bytes]) -> None:
        """Copy a file that is already compressed."""
        digest, size = hashlib.sha256(), 0
        with self._zip.open(zipfile.ZipInfo(path), "w", force_zip64=True) as member:
            while chunk := source.read(CHUNK_BYTES):
                digest.update(chunk)
                size += member.write(chunk)
        self.files[path] = {"sha256": digest.hexdigest(), "size": size}

    def add(self, path: str, content: bytes) -> None:
        self.growing_file(path).write(content)
        self._pack(path)

    def sign_and_close(self, facts: dict[str, Any], key: Ed25519PrivateKey) -> dict[str, Any]:
        """Return the manifest, which holds `facts` and every file so far."""
        self.add(layout.PUBLIC_KEY, signing.public_pem(key).encode())
        sums = [f"{file['sha256']}  {path}\n" for path, file in sorted(self.files.items())]
        self.add(layout.CHECKSUMS, "".join(sums).encode())
        manifest = {
            "format": layout.FORMAT,
            "format_version": layout.FORMAT_VERSION,
            **facts,
            "key_fingerprint": signing.fingerprint(key.public_key()),
            "files": dict(sorted(self.files.items())),
        }
        content = json_document(manifest)
        self.add(layout.MANIFEST, content)
        self.add(layout.SIGNATURE, key.sign(content))
        self._zip.comment = bytes(layout.SEAL_LENGTH)
        self._zip.close()
        with self.path.open("r+b") as file:
            seal = seal_of(file)
            file.write(seal)
        return manifest


def seal_of(file: IO[bytes]) -> bytes:
    """What the comment of this ZIP should be. It leaves the file at the comment's start."""
    remaining, digest = file.seek(0, 2) - layout.SEAL_LENGTH, hashlib.sha256()
    file.seek(0)
    while remaining > 0 and (chunk := file.read(min(CHUNK_BYTES, remaining))):
        digest.update(chunk)
        remaining -= len(chunk)
    return layout.SEAL_PREFIX + digest.hexdigest().encode()


@contextmanager
def writing_archive(folder: Path) -> Iterator[ArchiveWriter]:
    with ExitStack() as cleanup:
        yield ArchiveWriter(folder, cleanup)
