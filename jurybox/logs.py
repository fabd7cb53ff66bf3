"""Logs that hold no text from outside: only words that stand in source code, numbers, and the types of errors.

Nobody can list every way in which a library might quote a trace, an address or a token, so nothing is searched for.
What is not known to be safe is left out.
"""

import inspect
import json
import logging
import re
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from errno import errorcode
from typing import Any

OUR_PACKAGES = {
    *("jurybox", "releases", "harness", "analytics", "qa", "scoring", "tasks", "experts", "traces", "compliance"),
    "core",
}
WITHHELD = "[withheld]"
_WARNING_PLACE = re.compile(r"\S+\.py:\d+: \w+")

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def logging_settings(*, as_json: bool, level: str, debug: bool) -> dict[str, Any]:
    safe = {"()": JSONLines if as_json else TextLines}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"} if debug else safe},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "django": {"handlers": [], "level": "WARNING"},
            "django.request": {"level": "ERROR"},
            "waitress.queue": {"level": "ERROR"},
            **{package: {"level": level} for package in OUR_PACKAGES},
        },
    }


def log_everything() -> None:
    """Python prints warnings and uncaught errors with their messages. In a server they go through the log."""

    def uncaught(kind: Any, error: Any, stack: Any) -> None:
        logging.getLogger(__name__).critical("An error was not caught.", exc_info=(kind, error, stack))

    logging.captureWarnings(True)
    sys.excepthook = uncaught
    threading.excepthook = lambda failure: uncaught(failure.exc_type, failure.exc_value, failure.exc_traceback)


class JSONLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record), default=str)


class TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        words = [entry.pop(name) for name in ("time", "level", "logger", "message")]
        errors = entry.pop("errors", [])
        lines = [" ".join([*words, *(f"{name}={value}" for name, value in entry.items())])]
        for error in errors:
            lines += [f"  {error['type']} {error.get('code', '')}".rstrip(), *(f"    {at}" for at in error["stack"])]
        return "\n".join(lines)


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    is_ours = record.name.partition(".")[0] in OUR_PACKAGES
    entry = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname,
        "logger": record.name,
        "message": _message(record, is_ours),
        "process": record.process,
        "request": request_id.get(),
        **(getattr(record, "facts", {}) if is_ours else {"at": f"{record.pathname}:{record.lineno}"}),
        "errors": list(_errors(record.exc_info[1])) if record.exc_info else None,
    }
    return {name: value for name, value in entry.items() if value is not None}


def _message(record: logging.LogRecord, is_ours: bool) -> str:
    if record.name == "py.warnings" and (place := _WARNING_PLACE.match(record.getMessage())):
        return place[0]
    if not _stands_in_source(record.msg):
        return WITHHELD

    def shown(value: object) -> object:
        if isinstance(value, BaseException):
            return type(value).__name__
        return value if is_ours or isinstance(value, int | float) else WITHHELD

    with suppress(TypeError, ValueError, KeyError):
        if isinstance(record.args, Mapping):
            return record.msg % {name: shown(value) for name, value in record.args.items()}
        if record.args:
            return record.msg % tuple(map(shown, record.args))
    return record.msg


def _stands_in_source(message: object) -> bool:
    """Whether it is a literal or a module's constant in the code that is logging, and so was not built from data."""
    frame = inspect.currentframe() if isinstance(message, str) else None
    while frame:
        names = (name for name in frame.f_code.co_names if name.isupper())
        if any(message is each for each in (*frame.f_code.co_consts, *map(frame.f_globals.get, names))):
            return True
        frame = frame.f_back
    return False


def _errors(error: BaseException | None) -> Iterator[dict[str, Any]]:
    """The error, then its causes."""
    for _ in range(5):
        if error is None:
            return
        code = errorcode.get(error.errno or 0) if isinstance(error, OSError) else None
        code = code or getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorname", None)
        places = traceback.walk_tb(error.__traceback__)
        stack = [f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}" for frame, line in places]
        yield {"type": type(error).__name__, **({"code": code} if code else {}), "stack": stack[-40:]}
        error = error.__cause__ or error.__context__
