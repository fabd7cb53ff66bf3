"""A secret in the forms that it takes in stored text and in files."""

import gzip
import json
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from typing import IO, Any
from urllib.parse import quote

from traces.formats.terminal import without_escapes
from traces.redaction.findings import Finding, RemovalKind, cut_out

SHORTEST, LONGEST = 8, 5000
CHUNK_BYTES, OVERLAP_BYTES = 4_000_000, 200_000
DEEPEST = 3  # a bundle holds releases, and an export holds archives of code
MOST_NESTED_BYTES = 20_000_000_000
# White space, also escaped, and the sign that a diff puts at the start of a line.
_GAP = r"(?:\s|\\++[rnt]|%20|(?<=[\nn])[-+])+"
_COLOUR = re.compile(rb"(?:\x1b|\\{1,4}u001b)\[[0-9;]*[mK]")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


class UnreadableError(Exception):
    """The file may or may not hold the secret."""


def _spellings(word: str) -> str:
    """As typed, in an address, in a CSV cell, and in JSON inside JSON."""
    forms = {word, quote(word, safe="")}
    for _ in range(3):
        forms |= {json.dumps(form, ensure_ascii=is_ascii)[1:-1] for form in forms for is_ascii in (False, True)}
    forms |= {form.replace('"', '""') for form in forms}
    return f"(?:{'|'.join(map(re.escape, sorted(forms, key=lambda form: (-len(form), form))))})"


class Secret:
    def __init__(self, text: str) -> None:
        source = _GAP.join(map(_spellings, text.split()))
        self._line, self._in_text, self._in_bytes = (
            " ".join(text.split()),
            re.compile(source),
            re.compile(source.encode()),
        )

    def removed_from(self, text: str) -> str:
        """A colour code can split it, as grep's do. A text that holds it loses its colours."""
        plain = without_escapes(text) if "\x1b" in text else text
        spans = [match.span() for match in self._in_text.finditer(plain)] + self._cut_short(plain)
        return cut_out(plain, [Finding(*span, RemovalKind.MARKED, "") for span in spans])[0] if spans else text

    def _cut_short(self, text: str) -> list[tuple[int, int]]:
        """A title that was cut from its prompt may end in the first part of the secret."""
        if not text.endswith("…"):
            return []
        end = len(text) - 1
        lengths = range(min(len(self._line), end), SHORTEST - 1, -1)
        return [(end - length, end) for length in lengths if text.endswith(self._line[:length], 0, end)][:1]

    def is_in(self, data: bytes) -> bool:
        has_colours = b"\x1b" in data or b"u001b" in data
        return bool(self._in_bytes.search(_COLOUR.sub(b"", data) if has_colours else data))

    def is_in_file(self, file: IO[bytes]) -> bool:
        """Looks inside ZIP and tar.gz archives, and those within them. Nothing is extracted by its name."""
        if re.match(rb"# v\d git bundle", file.read(16)):
            raise UnreadableError  # git stores a file as differences from others
        file.seek(0)
        try:
            return _FileSearch(self).holds(file, 0)
        except _DAMAGE:
            raise UnreadableError from None


class _FileSearch:
    def __init__(self, secret: Secret) -> None:
        self._secret, self._nested_bytes = secret, 0

    def holds(self, file: Any, depth: int) -> bool:
        chunk = self._read(file, depth)
        if depth < DEEPEST and chunk.startswith((b"PK\3\4", b"\x1f\x8b")):
            with tempfile.TemporaryFile() as copy:
                is_zip = chunk.startswith(b"PK")
                copy.write(chunk)
                shutil.copyfileobj(file, copy)
                copy.seek(0)
                try:
                    return self._zip_holds(copy, depth + 1) if is_zip else self._gzip_holds(copy, depth + 1)
                except _DAMAGE:
                    if not depth:
                        raise
                    return self._secret.is_in(chunk)  # it only looked like an archive, as a test's fixture may
        before = b""
        while chunk:
            if self._secret.is_in(before + chunk):
                return True
            before, chunk = chunk[-OVERLAP_BYTES:], self._read(file, depth)
        return False

    def _read(self, file: Any, depth: int) -> bytes:
        chunk = file.read(CHUNK_BYTES)
        self._nested_bytes += len(chunk) * (depth > 1)
        if self._nested_bytes > MOST_NESTED_BYTES:
            raise UnreadableError
        return chunk

    def _zip_holds(self, file: IO[bytes], depth: int) -> bool:
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                with archive.open(member) as content:
                    if self._secret.is_in(member.filename.encode()) or self.holds(content, depth):
                        return True
        return False

    def _gzip_holds(self, file: IO[bytes], depth: int) -> bool:
        is_tar = tarfile.is_tarfile(file)
        file.seek(0)
        if not is_tar:
            return self.holds(gzip.GzipFile(fileobj=file, mode="rb"), depth)
        with tarfile.open(fileobj=file) as archive:
            for member in archive:
                names = f"{member.name} {member.linkname}".encode(errors="surrogateescape")
                if self._secret.is_in(names) or (member.isfile() and self.holds(archive.extractfile(member), depth)):
                    return True
        return False
