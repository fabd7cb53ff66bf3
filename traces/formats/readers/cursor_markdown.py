"""Chats exported from Cursor. They hold prose only, so calls and failures are unknown."""

import re
from collections.abc import Iterator

from traces.formats.builder import TraceBuilder
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Origin, StepKind, Trace

EXPORT_LINE = re.compile(r"^[_*]Exported on .{0,100} from Cursor \((.{0,40})\)", re.MULTILINE)
SPEAKER = re.compile(r"^---[ \t]*\n(?:[ \t]*\n){0,4}\*\*(User|Cursor)\*\*[ \t]*$", re.MULTILINE)


def read(document: Document) -> Iterator[Trace]:
    builder = TraceBuilder(document, "cursor_markdown", "Cursor")
    title, *blocks = SPEAKER.split(document.text())
    if export := EXPORT_LINE.search(title):
        builder.trace.harness_version = export[1]
    for position, (speaker, text) in enumerate(zip(blocks[::2], blocks[1::2], strict=True), 1):
        builder.source, text = f"message {position}", text.strip().removesuffix("\n---").rstrip()
        if speaker == "User":
            builder.add(StepKind.USER, text, Origin.HUMAN)
        else:
            builder.agent(text)
    yield builder.finish(knows_calls=False)


FORMAT = Format(
    name="cursor_markdown",
    title="Cursor chat export",
    hint='Choose "Export Chat" in the menu of the chat. The export leaves out tool calls.',
    rank=160,
    detect=lambda document: bool(EXPORT_LINE.search(document.opening)),
    read=read,
)
