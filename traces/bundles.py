"""Steps as the bytes of a `StepBundle`, and back."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from datetime import datetime
from typing import Any

from isal import isal_zlib as zlib

from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace, Usage

# Showing one step unpacks its whole bundle, so a bundle stays small.
BUNDLE_BYTES = 200_000
# Looking a member up takes a tenth of the time of calling its class.
_STEP_KINDS, _TOOL_KINDS, _STATUSES, _ORIGINS = (
    {member.value: member for member in kind} for kind in (StepKind, ToolKind, Status, Origin)
)
_FIELDS = {kind: [field.name for field in fields(kind)] for kind in (Step, ToolCall, Usage)}


def pack(steps: Sequence[Step]) -> Iterator[tuple[int, int, bytes]]:
    """Each bundle's first step number, its last, and its data."""
    lines: list[str] = []
    first = size = 0
    for step in steps:
        first = first if lines else step.number
        lines.append(_ENCODER.encode(step))
        size += len(lines[-1])
        if size >= BUNDLE_BYTES or step is steps[-1]:
            yield first, step.number, zlib.compress("\n".join(lines).encode(), 1)
            lines, size = [], 0


def decompressed(data: bytes | memoryview) -> bytes:
    return zlib.decompress(data)


def unpack(data: bytes | memoryview) -> Iterator[Step]:
    for values in json.loads("[" + decompressed(data).decode().replace("\n", ",") + "]"):
        values["kind"] = _STEP_KINDS[values["kind"]]
        if tool := values.get("tool"):
            tool["kind"], tool["status"] = _TOOL_KINDS[tool["kind"]], _STATUSES[tool["status"]]
            values["tool"] = ToolCall(**tool)
        if "origin" in values:
            values["origin"] = _ORIGINS[values["origin"]]
        if "time" in values:
            values["time"] = datetime.fromisoformat(values["time"])
        if "usage" in values:
            values["usage"] = Usage(**values["usage"])
        yield Step(**values)


def header_of(trace: Trace) -> dict[str, Any]:
    header = {field.name: getattr(trace, field.name) for field in fields(trace) if field.name != "steps"}
    return header | {"usage": trace.usage and _plain(trace.usage)}


def trace_from(header: dict[str, Any], steps: list[Step]) -> Trace:
    fields = header.copy()
    usage = fields.pop("usage")
    return Trace(**fields, usage=None if usage is None else Usage(**usage), steps=steps)


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    return {name: item for name in _FIELDS[type(value)] if (item := getattr(value, name)) is not None}


_ENCODER = json.JSONEncoder(default=_plain, separators=(",", ":"))
