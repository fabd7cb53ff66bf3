"""Turns each kind of file into a header and numbered rows of cells."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

from charset_normalizer import from_bytes

from core.errors import RuleError
from core.tables.header import HEADER_WITHIN_ROWS, Column, Header, Record, find_header, header_key, match_header

SEPARATORS = ",;\t|"
# With Big5 or Korean among the candidates, short Chinese tables are mistaken for them.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "gb18030", "cp932"]
MAX_JSON_KEYS = 1_000
MAX_WORKBOOK_GROWTH = 5
SAMPLE_CHARACTERS = 1_000_000
_SPACE, _COMMA, _ARRAY_END = re.compile(r"\s*"), re.compile(r"\s*,"), re.compile(r"\s*\]\s*\Z")

csv.field_size_limit(2**31 - 1)  # The file's size is limited instead.


@dataclass(frozen=True)
class Sheet:
    header: Header
    records: Iterator[Record]
    separator: str | None = None


def refusal(message: str) -> RuleError:
    return RuleError(message, code="bad_table")


def too_many_rows(max_rows: int) -> RuleError:
    return RuleError(f"The table has more than {max_rows:,} rows. Split it into smaller files.", code="too_large")


def read_sheet(file: IO[bytes], columns: Sequence[Column], max_bytes: int, max_rows: int, stack: ExitStack) -> Sheet:
    """The content decides the format, since uploads are often misnamed."""
    signature = file.read(4)
    file.seek(0)
    if signature == b"PK\x03\x04":
        return _read_workbook(file, columns, max_bytes, stack)
    if signature == b"\xd0\xcf\x11\xe0":
        raise refusal("This is an old or password-protected Excel file. Save it as .xlsx or CSV, without a password.")
    text = io.TextIOWrapper(file, encoding=_encoding_of(file), newline="")
    stack.callback(text.detach)  # The caller's file stays open.
    start = "".join(map(_without_remark, text.read(4096).splitlines()))
    if re.match(r'\s*(\[\s*)?\{\s*["}]', start):
        return _read_json(text, columns, max_rows, is_array=start.lstrip().startswith("["))
    return _read_delimited(text, columns, max_rows)


def _encoding_of(file: IO[bytes]) -> str:
    matches = from_bytes(file.read(), cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False)
    file.seek(0)
    # Code and logs look like noise to the detector, so whatever is valid UTF-8 is taken as that.
    if any({"utf_8", "ascii"} & set(match.could_be_from_charset) for match in matches):
        return "utf-8-sig"
    if (best := matches.best()) is None:
        raise refusal("This file is not text in a known encoding. Save it as CSV (UTF-8), Excel or JSON Lines.")
    return best.encoding


def _filled(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        for cell in record[1]:
            if cell is not None and (not isinstance(cell, str) or cell.strip()):
                yield record
                break


def _empty() -> RuleError:
    return refusal("The table is empty. It needs a header row, then a row for each entry.")


def _split(lines: Iterable[str], separator: str, *, skip: int = 0, strict: bool) -> Iterator[Record]:
    reader = csv.reader(islice(lines, skip, None), delimiter=separator, skipinitialspace=True, strict=strict)
    line = skip + 1
    try:
        for cells in reader:
            yield line, cells
            line = skip + reader.line_num + 1
    except csv.Error:
        raise refusal(
            f"Line {line}: a cell opens a quotation mark and does not end with one. "
            'Close it, and write a quotation mark inside a cell as "".'
        ) from None


def _read_delimited(text: IO[str], columns: Sequence[Column], max_rows: int) -> Sheet:
    text.seek(0)
    sample = io.StringIO(text.read(SAMPLE_CHARACTERS), newline="").readlines()
    declared = re.match(r'"?sep=([^"\r\n ])', sample[0], re.IGNORECASE) if sample else None
    headers = {}
    for separator in declared[1] if declared else SEPARATORS:
        records = _filled(_split(sample, separator, skip=bool(declared), strict=False))
        if header := find_header(list(islice(records, HEADER_WITHIN_ROWS)), columns):
            headers[separator] = header
    if not headers:
        raise _empty()
    separator, header = max(headers.items(), key=lambda candidate: (candidate[1].fit, candidate[1].width))

    text.seek(0)
    # Lines are quick to count, and only a file with too many of them can have too many rows.
    if _longer_than(text, max_rows):
        text.seek(0)
        rows = csv.reader(islice(text, header.line - 1, None), delimiter=separator, skipinitialspace=True)
        if _longer_than(filter(any, rows), max_rows + 1):
            raise too_many_rows(max_rows)
    text.seek(0)
    records = _filled(_split(map(_without_trailing_spaces, text), separator, skip=header.line - 1, strict=True))
    return Sheet(header, islice(records, 1, None), separator)


def _without_trailing_spaces(line: str) -> str:
    """Spaces after a row's closing quotation mark are not worth a refusal. Inside a cell such marks come in pairs."""
    if not line.endswith((" \n", " \r\n", " ")):
        return line
    content = line.rstrip(" \r\n")
    closes = (len(content) - len(content.rstrip('"'))) % 2 == 1 and content.count('"') % 2 == 0
    return content + "\n" if closes else line


def _longer_than(entries: Iterable[Any], limit: int) -> bool:
    return next(islice(entries, limit, None), None) is not None


def _without_remark(line: str) -> str:
    """JSON copied from a page or a chat comes with code fences and comment lines."""
    return "\n" if line.lstrip().startswith(("```", "//")) else line


@contextmanager
def _json_errors_refused(first_line: int) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise refusal(f"Line {first_line + error.lineno - 1}: this is not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise refusal(f"Line {first_line}: the JSON is nested too deeply or holds too long a number.") from None


def _parse_json(text: str, first_line: int) -> Any:
    with _json_errors_refused(first_line):
        return json.loads(text.rstrip())


def _array_entries(array: str) -> Iterator[Any]:
    """One at a time: parsed whole, an array of small objects takes twenty times the memory of its text."""
    decode, at = json.JSONDecoder().raw_decode, array.index("[") + 1
    with _json_errors_refused(1):
        while not _ARRAY_END.match(array, at):
            entry, at = decode(array, _SPACE.match(array, at).end())  # type: ignore[union-attr]
            yield entry
            if comma := _COMMA.match(array, at):
                at = comma.end()
            elif not _ARRAY_END.match(array, at):
                raise json.JSONDecodeError("Expecting a comma, or the end of the array and the file", array, at)


def _read_json(text: IO[str], columns: Sequence[Column], max_rows: int, *, is_array: bool) -> Sheet:
    """One object a line, or one array of objects, whose places then stand in for line numbers."""
    text.seek(0)
    array = "".join(map(_without_remark, text)) if is_array else ""
    if _longer_than(_array_entries(array) if is_array else filter(str.strip, text), max_rows):
        raise too_many_rows(max_rows)

    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        text.seek(0)
        lines = enumerate(map(_without_remark, text), 1)
        parsed = ((line, _parse_json(content, line)) for line, content in lines if content.strip())
        for line, entry in enumerate(_array_entries(array), 1) if is_array else parsed:
            if not isinstance(entry, dict):
                raise refusal(f"Line {line}: each entry must be a JSON object, with a key for each column.")
            yield line, entry

    # Any row may bring a new key, so the header takes a pass of its own.
    places: dict[str, int] = {}
    titles: dict[str, tuple[int, str]] = {}
    for line, entry in objects():
        for key in entry:
            if key not in places:
                places[key] = titles.setdefault(header_key(key), (len(titles), key))[0]
        if len(places) > MAX_JSON_KEYS:
            raise refusal(f"Line {line}: the objects have more than {MAX_JSON_KEYS:,} different keys.")

    def records() -> Iterator[Record]:
        for line, entry in objects():
            cells = {places[key]: value for key, value in entry.items()}
            if len(cells) < len(entry):
                raise refusal(f"Line {line}: two keys differ only in case or punctuation. Rename or remove one.")
            yield line, [cells.get(place) for place in range(len(titles))]

    return Sheet(match_header((1, [title for _, title in titles.values()]), columns), _filled(records()))


def _damaged_workbook() -> RuleError:
    return refusal("This file is damaged or is not an Excel workbook. Save it again as .xlsx or CSV.")


def _worksheet_records(worksheet: Any) -> Iterator[Record]:
    worksheet.reset_dimensions()  # Some programs write a wrong size, which would hide rows.
    try:
        yield from _filled(enumerate(worksheet.iter_rows(values_only=True), 1))
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        raise _damaged_workbook() from error


def _read_workbook(file: IO[bytes], columns: Sequence[Column], max_bytes: int, stack: ExitStack) -> Sheet:
    """Read the visible sheet whose header fits best, and the first of equals."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > (limit := max_bytes * MAX_WORKBOOK_GROWTH):
            raise RuleError(f"The workbook unpacks to more than {limit / 1e6:g} MB. Split it.", code="too_large")
        with warnings.catch_warnings(action="ignore"):  # About styles and extensions, which hold no cells.
            workbook = load_workbook(file, read_only=True, data_only=True)
    except RuleError:
        raise
    except Exception as error:
        raise _damaged_workbook() from error
    stack.callback(workbook.close)
    candidates = [
        (header, worksheet)
        for worksheet in workbook.worksheets
        if worksheet.sheet_state == "visible"
        and (header := find_header(list(islice(_worksheet_records(worksheet), HEADER_WITHIN_ROWS)), columns))
    ]
    if not candidates:
        raise _empty()
    best, worksheet = max(candidates, key=lambda candidate: (candidate[0].fit, candidate[0].width > 1))
    return Sheet(best, (record for record in _worksheet_records(worksheet) if record[0] > best.line))
