"""Writes CSV that a spreadsheet shows as it is, and never runs."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO, Any

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?([eE][+-]?\d+)?")


def inert(cell: Any) -> Any:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def csv_cell(cell: Any) -> str:
    """One cell as `csv_lines` writes it, for a caller whose cells repeat."""
    if not isinstance(cell, str):
        return "" if cell is None else str(cell)
    cell = inert(cell)
    is_plain = not ("," in cell or '"' in cell or "\n" in cell or "\r" in cell)
    return cell if is_plain else '"' + cell.replace('"', '""') + '"'


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Yield the header and each row as CSV. Text that would be a formula gets a leading apostrophe; None is empty."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in chain([header], rows):
        writer.writerow(map(inert, row))
        yield buffer.getvalue().removesuffix("\r\n") + "\n"
        buffer.seek(0)
        buffer.truncate()


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    file.writelines(csv_lines(header, rows))
