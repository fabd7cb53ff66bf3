"""A file's content as a reader sees it: text, or a stream of JSON records."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from io import TextIOWrapper
from itertools import chain, islice
from typing import Any

from traces.formats.cut_json import closed_early
from traces.formats.files import File
from traces.formats.limits import Budget, LimitError, TraceError
from traces.formats.terminal import without_escapes
from traces.formats.values import Record, nested_deeper

HEAD_RECORDS = 200
HEAD_CHARACTERS = 8192
NEXT_VALUE = re.compile(r"\S")
JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\[\]])')
UP_TO_A_CONTAINER = re.compile(r'(?:[^"{\[]++|"(?:[^"\\]++|\\.)*+")*+[{\[]', re.DOTALL)
DECODER = json.JSONDecoder(strict=False)


class Document:
    """One file, or several that form one trace.

    JSON lines, a JSON array and a single JSON object all read as records, so that no reader minds which it was given.
    """

    def __init__(self, files: list[File], budget: Budget) -> None:
        self.files = files
        self.budget = budget
        self.warnings: list[str] = []
        self.damage: TraceError | None = None  # the refusal to give if what is left of a cut file holds no trace
        self._unread = self._parse_files()

    @cached_property
    def opening(self) -> str:
        """The start of the text, for detection."""
        with _open_text(self.files[0]) as text:
            return without_escapes(text.read(HEAD_CHARACTERS))

    @cached_property
    def _first_records(self) -> list[tuple[str, Record]]:
        return list(islice(self._unread, HEAD_RECORDS))

    @property
    def head(self) -> list[Record]:
        """The first records, for detection. Empty when the file is not JSON."""
        return [record for _, record in self._first_records]

    def records(self) -> Iterator[tuple[str, Record]]:
        """Each record with its place in the file. They can be read once."""
        return chain(self._first_records, self._unread)

    def text(self) -> str:
        """Without colour codes, which would hide the marks at the start and end of a line that say who speaks."""
        with _open_text(self.files[0]) as text:
            return without_escapes(self._checked(text.read()))

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _checked(self, text: str) -> str:
        if "\ufffd" in text:
            self.warn("Some characters are unreadable and show as \ufffd. If you saved the file again, use UTF-8.")
        return text

    def _parse_files(self) -> Iterator[tuple[str, Record]]:
        if len(self.files) == 1:
            yield from self._parse(self.files[0])
            return
        for position, file in enumerate(self.files, 1):
            try:
                yield from ((f"file {position}", record) for _, record in self._parse(file))
            except LimitError:
                raise
            except TraceError:
                self.warn("Some files of this trace are damaged and were skipped, so steps may be missing.")

    def _parse(self, file: File) -> Iterator[tuple[str, Record]]:
        with _open_text(file) as text:
            start = text.read(HEAD_CHARACTERS)
        starts = [line for line in start.split("\n") if line.strip()][:3]
        # A line that opens a record and stays at the margin tells JSON lines from one indented document.
        in_lines = len(starts) > 1 and not starts[0].lstrip().startswith("[") and all(map(_opens_record, starts[1:]))
        if not in_lines and not JSON_START.match(start):
            return
        with _open_text(file) as text:
            first = next((line for line in text if line.strip()), "")
            try:
                value = self._decode(first)
            except ValueError:
                value = None
            if value is None and not in_lines:
                yield from self._parse_whole(first + text.read())
                return
            if isinstance(value, list) and not any(line.strip() for line in text):
                yield from _items(value)
                return
        if isinstance(value, dict):
            yield f"line {start[: len(start) - len(start.lstrip())].count(chr(10)) + 1}", value
        yield from self._parse_lines(file, skip_first=isinstance(value, dict))

    def _parse_lines(self, file: File, *, skip_first: bool) -> Iterator[tuple[str, Record]]:
        first_damaged = damaged = last = 0
        with _open_text(file) as text:
            lines = ((number, line) for number, line in enumerate(text, 1) if not line.isspace())
            for last, line in islice(lines, int(skip_first), None):
                try:
                    value = self._decode(line)
                except ValueError:
                    value = None
                if isinstance(value, dict | list):
                    yield f"line {last}", value if isinstance(value, dict) else {"messages": value}
                else:
                    damaged += 1
                    first_damaged = first_damaged or last
        if damaged and first_damaged == last:
            self.warn(f"The file is cut off in line {last}. Everything before that line was read.")
        elif damaged:
            self.warn(f"Skipped {damaged:,} damaged line(s), starting at line {first_damaged}. Steps may be missing.")

    def _parse_whole(self, text: str) -> Iterator[tuple[str, Record]]:
        position = count = 0
        self._checked(text)
        self._check_containers(text)
        while start := NEXT_VALUE.search(text, position):
            try:
                value, position = DECODER.raw_decode(text, start.start())
            except RecursionError:
                raise self._too_deep() from None
            except ValueError as error:
                place = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
                if count:
                    self.warn(f"The file is cut off or damaged{place}. The records before that were read.")
                    return
                self.damage = TraceError(f"The file's JSON is cut off or damaged{place}. Export the session again.")
                value, position = self._salvage(text) if len(self.files) == 1 else None, len(text)
                if value is None:
                    raise self.damage from None
                self.warn(f"The file is cut off{place}. What came before was read, so the last steps may be missing.")
            self._check_depth(value)
            count += 1
            yield from [(f"record {count}", value)] if isinstance(value, dict) else _items(value)

    def _salvage(self, text: str) -> Any:
        try:
            return self._decode(closed_early(text) or "")
        except ValueError:
            return None

    def _decode(self, line: str) -> Any:
        self._check_containers(line)
        try:
            value = DECODER.decode(self._checked(line).lstrip("\ufeff"))
        except RecursionError:
            raise self._too_deep() from None
        self._check_depth(value)
        return value

    def _check_containers(self, text: str) -> None:
        """Steps are counted only once a document is parsed, and millions of tiny ones would take gigabytes by then."""
        limit = self.budget.limits.json_containers
        if len(text) <= limit or text.count("{") + text.count("[") <= limit:
            return
        position = 0
        for _ in range(limit + 1):
            if not (found := UP_TO_A_CONTAINER.match(text, position)):
                return
            position = found.end()
        raise LimitError(f"One JSON document holds more than the limit of {limit:,} objects and arrays.")

    def _check_depth(self, value: Any) -> None:
        if nested_deeper(value, self.budget.limits.json_depth):
            raise self._too_deep()

    def _too_deep(self) -> LimitError:
        return LimitError(f"The file's JSON is nested deeper than the limit of {self.budget.limits.json_depth} levels.")


def _opens_record(line: str) -> bool:
    return line.startswith('{"')


def _items(value: Any) -> Iterator[tuple[str, Record]]:
    for position, item in enumerate(value if isinstance(value, list) else [], 1):
        if isinstance(item, dict | list):
            yield f"item {position}", item if isinstance(item, dict) else {"messages": item}


def _open_text(file: File) -> TextIOWrapper:
    with file.open() as stream:
        encoding = json.detect_encoding(stream.read(4))
    return TextIOWrapper(file.open(), encoding=encoding, errors="replace")
