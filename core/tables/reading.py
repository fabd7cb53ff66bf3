"""Opens a table and streams its rows."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar

from core.errors import RuleError
from core.tables.cells import (
    cell_text,
    decimal_mark_of,
    parse_date,
    parse_integer,
    parse_number,
    parse_yes_no,
    quoted,
)
from core.tables.formats import Sheet, read_sheet, refusal, too_many_rows
from core.tables.header import Column, Record, check_header

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
DECIMAL_MARK_ROWS = 200

Parsed = TypeVar("Parsed")
Key = str | int
"""A column's name as the caller gave it, or its position in `Table.titles`."""


class Table:
    """A table's header, and its rows, which can be iterated once."""

    def __init__(self, sheet: Sheet, max_rows: int) -> None:
        self.titles = sheet.header.titles
        self.header_line = sheet.header.line
        self.positions = sheet.header.positions
        named = set(self.positions.values())
        self.other_columns = {place: title for place, title in enumerate(self.titles) if title and place not in named}
        self._sheet = sheet
        self._max_rows = max_rows
        self._sample = list(islice(sheet.records, DECIMAL_MARK_ROWS))
        self._decimal_marks: dict[Key, str | None] = {}

    def has(self, name: str) -> bool:
        return name in self.positions

    def __iter__(self) -> Iterator["Row"]:
        return (Row(self, line, cells) for line, cells in self.records())

    def records(self) -> Iterator[Record]:
        """Each row's line and raw cells, at least as many as there are titles. Quicker than `Row` for bulk reads."""
        width = len(self.titles)
        named_width = max((place + 1 for place, title in enumerate(self.titles) if title), default=0)
        separator = self._sheet.separator
        for count, (line, cells) in enumerate(chain(self._sample, self._sheet.records), 1):
            if count > self._max_rows:
                raise too_many_rows(self._max_rows)
            if cells == ["```"]:  # The end of a table copied from a page or a chat.
                continue
            if len(cells) < width:
                cells = [*cells, *[None] * (width - len(cells))]
            elif separator and len(cells) > named_width and any(map(cell_text, cells[named_width:])):
                raise refusal(
                    f"Line {line} has more cells than the header's {named_width}. "
                    f"Put quotation marks around any cell that holds {separator!r}, or give the column a title."
                )
            if cells != self.titles:  # Files that were joined repeat their header.
                yield line, cells

    def decimal_mark(self, key: Key) -> str | None:
        """The mark that the column's first numbers show. Failing that, a point where commas separate the cells."""
        if key not in self._decimal_marks:
            place = key if isinstance(key, int) else self.positions[key]
            shown = decimal_mark_of(cells[place] for _, cells in self._sample if place < len(cells))
            self._decimal_marks[key] = shown or ("." if self._sheet.separator == "," else None)
        return self._decimal_marks[key]

    def refuse(self, line: int, key: Key, cause: str) -> RuleError:
        """An error that names the line and the column, for the caller to raise."""
        place = key if isinstance(key, int) else self.positions.get(key)
        title = str(key) if place is None else self.titles[place]
        return RuleError(f"Line {line}, column {quoted(title)}: {cause}.", code="bad_cell")


@dataclass(slots=True)
class Row:
    """One row. An empty cell, or a column that the table lacks, reads as "" for text and None otherwise."""

    table: Table
    line: int
    cells: Sequence[Any]

    def raw(self, key: Key) -> Any:
        """The cell as stored: text from CSV, and also numbers, dates, lists or objects from Excel and JSON."""
        place = key if isinstance(key, int) else self.table.positions.get(key)
        return None if place is None else self.cells[place]

    def text(self, key: Key) -> str:
        return cell_text(self.raw(key))

    def required_text(self, key: Key) -> str:
        if not (text := self.text(key)):
            raise self.refuse(key, "the cell is empty")
        return text

    def integer(self, key: Key) -> int | None:
        return self._parse(key, lambda cell: parse_integer(cell, self.table.decimal_mark(key)))

    def number(self, key: Key) -> float | None:
        return self._parse(key, lambda cell: parse_number(cell, self.table.decimal_mark(key)))

    def yes_no(self, key: Key) -> bool | None:
        return self._parse(key, parse_yes_no)

    def date(self, key: Key) -> date | None:
        return self._parse(key, parse_date)

    def others(self) -> dict[str, str]:
        """The cells of the columns that the caller did not name, by title."""
        return {title: self.text(place) for place, title in self.table.other_columns.items()}

    def refuse(self, key: Key, cause: str) -> RuleError:
        return self.table.refuse(self.line, key, cause)

    def _parse(self, key: Key, parse: Callable[[Any], Parsed]) -> Parsed | None:
        if not (text := self.text(key)):
            return None
        try:
            return parse(self.raw(key))
        except ValueError as error:
            raise self.refuse(key, f"{quoted(text)} {error}") from None


@contextmanager
def open_table(
    source: str | os.PathLike[str] | IO[bytes],
    columns: Sequence[Column],
    *,
    max_bytes: int = MAX_BYTES,
    max_rows: int = MAX_ROWS,
) -> Iterator[Table]:
    """Open a path or a binary file, such as an upload. A file is read from its start and left open."""
    with ExitStack() as stack:
        file = _open_path(Path(source), stack) if isinstance(source, str | os.PathLike) else source
        if not file.seekable():
            file = io.BytesIO(file.read(max_bytes + 1))
        file.seek(0, os.SEEK_END)
        if file.tell() > max_bytes:
            raise RuleError(
                f"The file is larger than {max_bytes / 1e6:g} MB. Split it into smaller files.", code="too_large"
            )
        file.seek(0)
        sheet = read_sheet(file, columns, max_bytes, max_rows, stack)
        check_header(sheet.header)
        yield Table(sheet, max_rows)


def _open_path(path: Path, stack: ExitStack) -> IO[bytes]:
    try:
        return stack.enter_context(path.open("rb"))
    except OSError as error:
        raise refusal(f"Cannot read {str(path)!r}: {error.strerror}.") from None
