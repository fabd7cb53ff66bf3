"""Typed access to JSON of unknown shape. A value of the wrong type reads as missing."""

import json
import math
from datetime import UTC, datetime
from typing import Any

Record = dict[str, Any]

LARGEST_NUMBER = 10**13  # above any count or time in milliseconds; sums of these still fit 64 bits


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def mapping(value: Any, *keys: str) -> Record:
    value = dig(value, *keys)
    return value if isinstance(value, dict) else {}


def sequence(value: Any, *keys: str) -> list[Any]:
    value = dig(value, *keys)
    return value if isinstance(value, list) else []


def mappings(value: Any, *keys: str) -> list[Record]:
    return [item for item in sequence(value, *keys) if isinstance(item, dict)]


def string(value: Any, *keys: str) -> str:
    value = dig(value, *keys)
    return value if isinstance(value, str) else ""


def first_string(record: Record, *keys: str) -> str:
    return next((found for key in keys if (found := string(record, key))), "")


def number(value: Any, *keys: str) -> float | None:
    value = dig(value, *keys)
    return float(value) if type(value) in (int, float) and abs(value) < LARGEST_NUMBER else None


def integer(value: Any, *keys: str) -> int | None:
    found = number(value, *keys)
    return None if found is None else int(found)


def total(*counts: Any) -> Any:
    """The sum of the known counts, or None when none is known."""
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def moment(value: Any, *keys: str) -> datetime | None:
    """An ISO time, or an epoch time in any unit from seconds to nanoseconds. No zone means UTC."""
    value = dig(value, *keys)
    try:
        if isinstance(value, str) and not value.isdecimal():
            parsed = datetime.fromisoformat(value)
            return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
        epoch = float(value)
        while 1e11 < epoch < math.inf:
            epoch /= 1000
        return datetime.fromtimestamp(epoch, UTC) if epoch > 1 else None
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def seconds_between(start: datetime | None, end: datetime | None) -> float | None:
    return (end - start).total_seconds() if start and end and end >= start else None


def nested_deeper(value: Any, limit: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        if not level:
            break
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
    return bool(level)


def decoded(value: Any) -> Any:
    """What a string of JSON holds. Anything else, broken or very deep JSON included, comes back as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        parsed = json.loads(value, strict=False)
    except (ValueError, RecursionError):
        return value
    return value if nested_deeper(parsed, 100) else parsed
