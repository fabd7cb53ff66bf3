"""The one place that reads and writes tables: CSV, TSV, Excel and JSON Lines.

    columns = [Column("prompt", aliases=("task",)), Column("difficulty", required=False)]
    with open_table(upload, columns) as table:
        for row in table:
            print(row.line, row.text("prompt"), row.integer("difficulty"))

Every refusal is a `RuleError` that names the line and the cause.
"""

from core.tables.cells import cell_text, parse_date, parse_integer, parse_number, parse_yes_no, quoted
from core.tables.header import Column, header_key
from core.tables.reading import MAX_BYTES, MAX_ROWS, Row, Table, open_table
from core.tables.writing import csv_lines, write_csv

__all__ = [
    "MAX_BYTES",
    "MAX_ROWS",
    "Column",
    "Row",
    "Table",
    "cell_text",
    "csv_lines",
    "header_key",
    "open_table",
    "parse_date",
    "parse_integer",
    "parse_number",
    "parse_yes_no",
    "quoted",
    "write_csv",
]
