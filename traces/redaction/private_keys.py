"""Armoured private keys. Only the encoded lines go, so line numbers, quotes and diff signs around them stay."""

import re
from collections.abc import Iterator

from traces.redaction.findings import MARKER_START, Finding, RemovalKind

_ARMOUR = re.compile(r"---- ?(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{0,5}")
_ENCODED = r"(?:[A-Za-z0-9+/=]|\\/)"
_BREAK = r"""[ "'`,+;\\]{0,8}?(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)"""
_MARGIN = r"""[ \t]{0,40}+(?:(?:[\w./-]{1,120}[:-])?\d{1,7}(?:[→\t:|-]|\\t| \|))?[-+>#]?[ \t]{0,40}+["'`]?"""
_NEXT_LINE = re.compile(rf"""(?:(?:{_BREAK}{_MARGIN}){{1,3}}| )({_ENCODED}++)(?=[ \t]{{0,8}}(?:[-\r\n"'`\\.…\[]|\Z))""")
_LAST_LINE_END = re.compile(r".{0,160}?---- ?END|[.…]|\s{0,4}\Z", re.S)
_FULL_LINE = re.compile(rf"(?:(?<=\\[nt])|(?<![A-Za-z0-9/\\])|(?<=\\)(?![nt]))(?!(?<![^\n])\+)({_ENCODED}{{40,}}+)")
_LONGEST_GAP = 200  # room for the headers of an encrypted key, or for a file name before each line
_LONGEST_KEY = 16_000


def find_private_keys(text: str) -> Iterator[Finding]:
    if "PRIVATE KEY" not in text:
        return
    armour = list(_ARMOUR.finditer(text))
    for index, line in enumerate(armour):
        previous = armour[index - 1] if index else None
        if line[1] == "BEGIN":
            start = line.end()
            end = armour[index + 1].end() if index + 1 < len(armour) else len(text)
        elif previous is None or previous[1] == "END":
            start = _start_of_headless_key(text, previous.end() if previous else 0, line.start())
            end = line.end()
        else:
            continue
        for span in _encoded_lines(text, start, end):
            yield Finding(*span, RemovalKind.PRIVATE_KEY, "private key")


def _encoded_lines(text: str, position: int, end: int) -> Iterator[tuple[int, int]]:
    while True:
        line = _NEXT_LINE.match(text, position, end)
        if line is None or (len(line[1]) < 16 and not _LAST_LINE_END.match(text, line.end(), end)):
            nearby = _FULL_LINE.search(text, position, min(end, position + _LONGEST_GAP))
            if nearby is None or MARKER_START in text[position : nearby.start()] or not _is_encoded(nearby[1]):
                return
            line = _FULL_LINE.match(text, nearby.start(), end) or nearby
        yield line.span(1)
        position = line.end()


def _start_of_headless_key(text: str, earliest: int, end: int) -> int:
    """Output that was cut off at the top shows a key's last lines only."""
    start = end
    for line in reversed(list(_FULL_LINE.finditer(text, max(earliest, end - _LONGEST_KEY), end))):
        gap = text[line.end() : start]
        if len(gap) > _LONGEST_GAP or MARKER_START in gap or not _is_encoded(line[1]):
            break
        start = line.start()
    return start


def _is_encoded(run: str) -> bool:
    return not run.islower()  # a commit hash or a path is all in lower case
