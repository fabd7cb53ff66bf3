"""What the finders report, and how it is cut out of a text."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple


class RemovalKind(StrEnum):
    TOKEN = "token"
    PRIVATE_KEY = "private-key"
    PASSWORD = "password"
    EMAIL = "email"
    USER_NAME = "user-name"
    MARKED = "marked"

    @property
    def marker(self) -> str:
        return f"[REDACTED:{self}]"


class Finding(NamedTuple):
    start: int
    end: int
    kind: RemovalKind
    hint: str


MARKER_START = "[REDACTED:"
MARKER = re.compile("|".join(re.escape(kind.marker) for kind in RemovalKind))
_DIFF_SYNTAX = re.compile(r"^(?:@@ [-+\d, ]{5,60} @@|(?:---|\+\+\+) (?:/dev/null|[ab]/)?|[-+ ]|\\ No newline.*)", re.M)
_LINE = re.compile(r"[^\r\n]+")


def cut_out(text: str, findings: Iterable[Finding]) -> tuple[str, list[Finding]]:
    """Return the text with markers in it, and the findings that changed it.

    Line breaks, earlier markers and the syntax of a diff always stay.
    """
    kept = [match.span() for match in MARKER.finditer(text)] if MARKER_START in text else []
    if "@@ -" in text:
        kept = sorted(kept + [match.span() for match in _DIFF_SYNTAX.finditer(text)])
    parts: list[str] = []
    applied = []
    copied = 0
    for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        before = len(parts)
        for start, end in _outside(kept, max(finding.start, copied), finding.end):
            for line in _LINE.finditer(text, start, end):
                parts += text[copied : line.start()], finding.kind.marker
                copied = line.end()
        if len(parts) > before:
            applied.append(finding)
    return "".join(parts) + text[copied:], applied


def _outside(kept: list[tuple[int, int]], start: int, end: int) -> Iterator[tuple[int, int]]:
    index = bisect_right(kept, start, key=lambda span: span[1])
    while index < len(kept) and kept[index][0] < end:
        yield start, kept[index][0]
        start = max(start, kept[index][1])
        index += 1
    yield start, end
