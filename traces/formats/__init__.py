"""Reads the files that coding agents leave behind into one normalised `Trace`. No Django."""

from typing import TYPE_CHECKING, Any

from traces.formats.limits import Limits, TraceError

if TYPE_CHECKING:
    from traces.formats.reading import FORMATS, read_traces

__all__ = ["FORMATS", "Limits", "TraceError", "read_traces"]


def __getattr__(name: str) -> Any:
    # The readers load on first use, so that importing the model stays cheap.
    if name in ("FORMATS", "read_traces"):
        from traces.formats import reading

        return getattr(reading, name)
    raise AttributeError(name)
