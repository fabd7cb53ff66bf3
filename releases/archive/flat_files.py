"""A flat table's rows as CSV, and as Parquet where the extra is installed."""

from collections.abc import Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from operator import itemgetter
from typing import Any

from core.tables.writing import csv_cell
from releases.archive import layout
from releases.archive.tables import Row, Table
from releases.archive.writer import ArchiveWriter


@cache
def has_parquet() -> bool:
    return find_spec("pyarrow") is not None


def csv_header(table: Table) -> bytes:
    """The mark makes Excel read the file as UTF-8."""
    return f"{','.join(table.columns)}\r\n".encode("utf-8-sig")


def csv_rows(table: Table, rows: list[Row]) -> bytes:
    """By column, so that a value which repeats is escaped only once."""
    columns = []
    by_column: Iterable[Sequence[Any]] = zip(*map(itemgetter(*table.columns), rows), strict=True)
    for kind, cells in zip(table.columns.values(), by_column, strict=False):
        if kind in ("integers", "texts"):
            cells = [" ".join(map(str, cell)) if cell else "" for cell in cells]
        columns.append(map({cell: csv_cell(cell) for cell in set(cells)}.__getitem__, cells))
    return "\r\n".join([*map(",".join, zip(*columns, strict=True)), ""]).encode()


def _schema(table: Table) -> Any:
    import pyarrow as arrow

    types: dict[str, Any] = {
        "integer": arrow.int64(),
        "number": arrow.float64(),
        "boolean": arrow.bool_(),
        "integers": arrow.list_(arrow.int64()),
        "texts": arrow.list_(arrow.string()),
    }
    return arrow.schema([(name, types.get(kind, arrow.string())) for name, kind in table.columns.items()])


def arrow_rows(table: Table, rows: list[Row]) -> Any:
    import pyarrow as arrow

    return arrow.RecordBatch.from_pylist(rows, schema=_schema(table))


def open_parquet(writer: ArchiveWriter, table: Table) -> Any:
    from pyarrow import parquet

    file = parquet.ParquetWriter(writer.growing_file(layout.parquet_path(table.name)), _schema(table))
    writer.before_closing(file.close)
    return file
