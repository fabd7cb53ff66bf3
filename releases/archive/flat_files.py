"""Writes each flat table as JSON lines and CSV, and as Parquet where the extra is installed."""

import csv
import io
from importlib.util import find_spec
from operator import itemgetter
from typing import Any

from core.tables.writing import inert
from releases.archive import layout
from releases.archive.tables import Row, Table
from releases.archive.writer import ArchiveWriter, Span, json_lines

COPY_EVERY_BYTES = 1_000_000


class FlatFiles:
    def __init__(self, writer: ArchiveWriter, table: Table) -> None:
        self._writer, self._table = writer, table
        self._waiting: list[Row] = []
        self._waiting_bytes = 0
        writer.append(layout.table_path(table.name), b"")
        self._csv = writer.growing_file(layout.csv_path(table.name))
        # The mark makes Excel read the file as UTF-8.
        self._csv.write(f"{','.join(table.columns)}\r\n".encode("utf-8-sig"))
        self._parquet = _ParquetFile(writer, table) if find_spec("pyarrow") else None

    def add(self, rows: list[Row]) -> tuple[Span, bytes]:
        lines = json_lines(rows)
        self._waiting += rows
        self._waiting_bytes += len(lines)
        if self._waiting_bytes >= COPY_EVERY_BYTES:
            self._write_copies()
        return self._writer.append(layout.table_path(self._table.name), lines), lines

    def close(self) -> None:
        self._write_copies()
        if self._parquet:
            self._parquet.close()

    def _write_copies(self) -> None:
        if self._parquet and self._waiting:
            self._parquet.add(self._waiting)
        text = io.StringIO()
        csv.writer(text).writerows(zip(*map(self._csv_column, self._table.columns), strict=True))
        self._csv.write(text.getvalue().encode())
        self._waiting, self._waiting_bytes = [], 0

    def _csv_column(self, name: str) -> list[Any]:
        """By column, so that a value which repeats is checked for a formula only once."""
        cells, kind = list(map(itemgetter(name), self._waiting)), self._table.columns[name]
        if kind in ("integers", "texts"):
            return [" ".join(map(str, cell)) if cell else "" for cell in cells]
        if kind in ("name", "prose", "code"):
            return list(map({cell: inert(cell) for cell in set(cells)}.__getitem__, cells))
        return cells


class _ParquetFile:
    def __init__(self, writer: ArchiveWriter, table: Table) -> None:
        import pyarrow as arrow
        from pyarrow import parquet

        types: dict[str, Any] = {
            "integer": arrow.int64(),
            "number": arrow.float64(),
            "boolean": arrow.bool_(),
            "integers": arrow.list_(arrow.int64()),
            "texts": arrow.list_(arrow.string()),
        }
        self._schema = arrow.schema([(name, types.get(kind, arrow.string())) for name, kind in table.columns.items()])
        self._as_batch = arrow.RecordBatch.from_pylist
        self._file = parquet.ParquetWriter(writer.growing_file(layout.parquet_path(table.name)), self._schema)
        self.close = self._file.close
        writer.before_closing(self.close)

    def add(self, rows: list[Row]) -> None:
        self._file.write_batch(self._as_batch(rows, schema=self._schema))
