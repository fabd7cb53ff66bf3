"""Makes text from a terminal fit for a page, and cuts it to a size that a browser can take."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from traces.formats.terminal import without_escapes

PAGE_CHARACTERS = 120_000
PAGE_LINES = 1500
LINE_CHARACTERS = 4000

_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Without colour codes. Other control characters are spelled out, since some reorder the code around them."""
    text = without_escapes(text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _INVISIBLE.sub(lambda match: f"<U+{ord(match[0]):04X}>", text)


def pieces(line: str) -> Iterator[str]:
    """A line, cut up if it is so long that it could not be paged."""
    return (line[start : start + LINE_CHARACTERS] for start in range(0, len(line) or 1, LINE_CHARACTERS))


def shared_start(sequences: Sequence[Sequence[str]]) -> list[str]:
    return [items[0] for items in takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))]


def how_many_fit(lengths: Sequence[int], lines: int, characters: int) -> int:
    """How many of the first lines stay within both limits."""
    for count, length in enumerate(lengths[:lines]):
        characters -= length
        if characters < 0:
            return count
    return min(lines, len(lengths))


def page_ranges(lengths: Sequence[int]) -> list[range]:
    pages, start = [], 0
    while start < len(lengths):
        count = max(1, how_many_fit(lengths[start : start + PAGE_LINES], PAGE_LINES, PAGE_CHARACTERS))
        pages.append(range(start, start + count))
        start += count
    return pages
