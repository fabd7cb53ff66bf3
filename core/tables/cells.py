"""Reads one cell as text, a number, yes or no, or a date. A parser's ValueError completes the phrase "'cell' ..."."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time
from typing import Any

YES = {"yes", "y", "true", "t", "1", "x", "✓", "✔", "是"}
NO = {"no", "n", "false", "f", "0", "否"}

_PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_DECIMAL_OR_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([.,' ’])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_DECIMAL = re.compile(r"[+-]?\d+([.,])\d+")
_TIME = r"(?:[ T,]+\d{1,2}:\d\d.*)?"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?" + _TIME)
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4})" + _TIME)
_SPELLED_DATES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def cell_text(cell: Any) -> str:
    """The cell as a person would have typed it: 3 for 3.0, a date without its midnight, JSON for nested values."""
    if isinstance(cell, str):
        # PostgreSQL stores neither NUL nor the lone surrogates that JSON can spell.
        text = cell if cell.isascii() else unicodedata.normalize("NFC", cell.encode(errors="replace").decode())
        return text.replace("\0", "").strip()
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    if isinstance(cell, bool | list | dict):
        return cell_text(json.dumps(cell, ensure_ascii=False))
    return str(cell)


def quoted(text: str) -> str:
    """Users' text, short and free of control characters, for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def _folded(cell: Any) -> str:
    return unicodedata.normalize("NFKC", cell_text(cell)).replace("−", "-")


def decimal_mark_of(cells: Iterable[Any]) -> str | None:
    """The decimal mark that a column's unambiguous numbers use, if they agree on one."""
    texts = (cell.strip() for cell in cells if isinstance(cell, str))
    matches = (_DECIMAL.fullmatch(text) for text in texts if not _DECIMAL_OR_THOUSANDS.fullmatch(text))
    marks = {match[1] for match in matches if match}
    return marks.pop() if len(marks) == 1 else None


def parse_number(cell: Any, decimal_mark: str | None = None) -> float:
    """Accept either decimal mark and grouped thousands. `1.234` and `1,234` need `decimal_mark` to settle them."""
    text = _folded(cell)
    if isinstance(cell, str):
        text = _with_decimal_point(text, decimal_mark)
    if not _PLAIN_NUMBER.fullmatch(text) or not math.isfinite(number := float(text)):
        raise ValueError("is not a number")
    return number


def _with_decimal_point(text: str, decimal_mark: str | None) -> str:
    if _DECIMAL_OR_THOUSANDS.fullmatch(text):
        mark = text[-4]
        if mark == decimal_mark:
            return text.replace(",", ".")
        whole = text.replace(mark, "")
        raise ValueError(f"could be a decimal or a number of thousands; write {text}0 or {whole}")
    if grouped := _GROUPED.fullmatch(text):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    return text.replace(",", ".")


def parse_integer(cell: Any, decimal_mark: str | None = None) -> int:
    text = _folded(cell)
    if re.fullmatch(r"[+-]?\d{1,18}", text):
        return int(text)
    number = parse_number(cell, decimal_mark)
    if not number.is_integer():
        raise ValueError("is not a whole number")
    if abs(number) > 2**53:
        raise ValueError("is too large")
    return int(number)


def parse_yes_no(cell: Any) -> bool:
    text = _folded(cell).casefold().removesuffix(".")
    if text not in YES | NO:
        raise ValueError("is neither yes nor no")
    return text in YES


def parse_date(cell: Any) -> date:
    """Read the calendar day, as written. `01/02/2026` is refused, since it names two days."""
    text = _folded(cell)
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, match.groups())
    elif match := _YEAR_LAST.fullmatch(text):
        day, month, year = int(match[1]), int(match[3]), int(match[4])
        if month > 12:
            day, month = month, day
        elif day <= 12 and day != month and match[2] != ".":  # Dotted dates put the day first everywhere.
            raise ValueError("could have the day or the month first; write it as YYYY-MM-DD")
    else:
        words = " ".join(re.findall(r"\w+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)))
        for spelling in _SPELLED_DATES:
            with suppress(ValueError):
                return datetime.strptime(words, spelling).date()  # noqa: DTZ007
        raise ValueError("is not a date; write it as YYYY-MM-DD")
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError("is not a day of the calendar") from None
