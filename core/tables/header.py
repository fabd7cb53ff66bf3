"""Finds the header among a table's first rows, and the caller's columns in it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from core.errors import RuleError
from core.tables.cells import cell_text, quoted

Record = tuple[int, Sequence[Any]]
"""The line on which a row starts, and its cells."""

HEADER_WITHIN_ROWS = 50


@dataclass(frozen=True)
class Column:
    """A column that the caller wants. Its name is preferred to its aliases, and earlier aliases to later ones."""

    name: str
    aliases: Sequence[str] = ()
    required: bool = True


@dataclass(frozen=True)
class Header:
    line: int
    titles: list[str]
    positions: dict[str, int]
    missing: list[Column]

    @property
    def fit(self) -> tuple[bool, int]:
        return not self.missing, len(self.positions)

    @property
    def width(self) -> int:
        return sum(map(bool, self.titles))


def header_key(title: str) -> str:
    """What is left of a title without its case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", title).casefold())


def match_header(record: Record, columns: Sequence[Column]) -> Header:
    line, cells = record
    titles = [cell_text(cell) for cell in cells]
    exact: dict[str, int] = {}
    noted: dict[str, list[int]] = {}
    for position, title in enumerate(titles):
        if len(title) <= 200:
            exact.setdefault(header_key(title), position)
            noted.setdefault(header_key(re.split(r"[(\[（]", title)[0]), []).append(position)
    # "Score (1-5)" is the score, but neither of "Score (Mei)" and "Score (Omar)" is.
    without_note = {key: found[0] for key, found in noted.items() if len(found) == 1}
    positions: dict[str, int] = {}
    wanted = [(column.name, column.name) for column in columns]
    wanted += [(column.name, alias) for column in columns for alias in column.aliases]
    for known in (exact, without_note):
        for name, spelling in wanted:
            found = known.get(header_key(spelling))
            if found is not None and name not in positions and found not in positions.values():
                positions[name] = found
    missing = [column for column in columns if column.required and column.name not in positions]
    return Header(line, titles, positions, missing)


def find_header(sample: Sequence[Record], columns: Sequence[Column]) -> Header | None:
    """The first row that names most of the columns; where none names any, the first that is as wide as the table."""
    candidates = [match_header(record, columns) for record in sample[:HEADER_WITHIN_ROWS]]
    if not candidates:
        return None
    # One less than the widest, because the corner above a column of row names is often blank.
    widest = max(candidate.width for candidate in candidates)
    full_width = max(widest - 1, min(widest, 2))
    return max(candidates, key=lambda candidate: (candidate.fit, candidate.width >= full_width))


def check_header(header: Header) -> None:
    if header.missing:
        wanted = " and ".join(
            repr(column.name) + (f" (or {', '.join(column.aliases[:4])})" if column.aliases else "")
            for column in header.missing
        )
        seen = ", ".join([quoted(title) for title in header.titles if title][:12])
        raise RuleError(
            f"Line {header.line}: the header has no column {wanted}. It has {seen}. Add or rename the column.",
            code="missing_column",
        )
    keys = [header_key(title) for title in header.titles]
    for position in header.positions.values():
        if keys.count(keys[position]) > 1:
            raise RuleError(
                f"Line {header.line}: two columns are called {quoted(header.titles[position])}. Rename or remove one.",
                code="bad_table",
            )
