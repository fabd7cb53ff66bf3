"""Histories that SpecStory saves as Markdown for Cursor, Claude Code, Codex and others."""

import html
import re
from collections.abc import Iterator

from traces.formats import diffs
from traces.formats.builder import TraceBuilder
from traces.formats.content import between, origin_of, without_context
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Origin, Status, ToolCall, ToolKind, Trace
from traces.formats.readers.codex import HEADER_START, add_output
from traces.formats.values import moment

SESSION = re.compile(r"<!-- ([\w .-]{1,40}) Session (\S{1,80})")
HEADER = re.compile(r"^_\*\*(User|Agent|Assistant)\b(.{0,300})\*\*_[ \t]*$", re.MULTILINE)
TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?(Z|[+-]\d\d:?\d\d)?")
ELEMENT = re.compile(r"^(?=<tool-use\b|<think>)", re.MULTILINE)
KINDS = {"shell": ToolKind.SHELL, "read": ToolKind.READ, "write": ToolKind.EDIT, "search": ToolKind.SEARCH}


def read(document: Document) -> Iterator[Trace]:
    builder = TraceBuilder(document, "specstory")
    title, *blocks = HEADER.split(document.text())
    if session := SESSION.search(title):
        builder.trace.harness, builder.trace.session_id = session.groups()
    has_expansion = follows_command = False
    for position, (speaker, label, body) in enumerate(zip(blocks[::3], blocks[1::3], blocks[2::3], strict=True), 1):
        time = TIME.search(label)
        builder.source, builder.time = f"message {position}", moment(time[0]) if time else None
        body = body.strip().removesuffix("---").rstrip()
        if speaker != "User":
            model = TIME.sub("", between(label, "(", ")") or "").replace("sidechain", "")
            builder.use_model(re.sub(r"^model |,? ?mode \w+", "", model.strip(" -,")))
            _add_reply(builder, body)
            follows_command = False
            continue
        text = without_context(body)
        origin = Origin.INJECTED if "sidechain" in label or text.startswith("[Image: source:") else origin_of(text)
        # What follows a slash command may be its expansion or typed text, and the file does not say which.
        has_expansion |= follows_command and origin is Origin.HUMAN
        follows_command = text.startswith("<command-message>")
        builder.user(text, origin)
    yield builder.finish(knows_humans=not has_expansion, knows_failures=False)


def _add_reply(builder: TraceBuilder, body: str) -> None:
    for piece in ELEMENT.split(body):
        if piece.startswith("<think>"):
            thought, _, piece = piece.partition("</think>")
            builder.reasoning(thought.removeprefix("<think>").split("</summary>", 1)[-1].replace("</details>", ""))
        elif piece.startswith("<tool-use"):
            element, _, piece = piece.partition("</tool-use>")
            _add_call(builder, element)
        builder.agent(piece.strip().removeprefix("---\n").removesuffix("---"))


def _add_call(builder: TraceBuilder, element: str) -> None:
    tag = element.partition(">")[0]
    call = builder.call(between(tag, 'data-tool-name="', '"') or "", None)
    if call.kind is ToolKind.OTHER:
        call.kind = KINDS.get(between(tag, 'data-tool-type="', '"') or "", ToolKind.OTHER)
    summary, _, body = element.partition("</summary>")
    body = body.strip().removesuffix("</details>").strip().replace("&#96;", "`")
    lead, _, fenced = f"\n{body}".partition("\n```")
    language, _, fenced = fenced.partition("\n")
    fenced = fenced.removesuffix("```").rstrip("\n")
    quoted = re.findall(r"`([^`]+)`", summary + lead)
    call.subject = html.unescape(summary.partition(" • ")[2].partition(": ")[2]) or "".join(quoted[-1:])
    if call.kind is ToolKind.SHELL and language in ("bash", "sh"):
        call.subject, _, fenced = fenced.partition("\n```")
        fenced = re.sub(r"^\s*```\w*\n", "", fenced).lstrip("\n")
    if call.kind is ToolKind.EDIT:
        fenced = _add_edit(call, language, fenced)
    if call.kind in (ToolKind.READ, ToolKind.EDIT) and call.subject:
        call.paths = [call.subject]
    if call.kind is ToolKind.SHELL and fenced.startswith(HEADER_START):
        add_output(builder, call, fenced)
    elif body:
        builder.answer(call, fenced if "```" in body else body, Status.UNKNOWN)


def _add_edit(call: ToolCall, language: str, fenced: str) -> str:
    """Takes the change out of the fenced blocks, and returns what is left as the output."""
    change, found, output = f"\n{fenced}".rpartition("\n```text\n")
    if language == "text" and not found:
        change, output = "", fenced
    elif not found:
        change, output = fenced, ""
    change = change.strip("\n").removesuffix("```").rstrip("\n")
    if not call.subject and (named := re.match(r"The file (.+?) has been|File created successfully at: (.+)", output)):
        call.subject = named[1] or named[2].partition(" (file state")[0]
    if language == "diff":
        chunks = [chunk.partition("\n```")[0] for chunk in change.split("\n```diff\n")]
        call.diff = diffs.file_diff(call.subject, [hunk for chunk in chunks for hunk in diffs.hunks_in(f"@@\n{chunk}")])
    elif change:
        call.diff = diffs.written(call.subject, change)
    return output


FORMAT = Format(
    name="specstory",
    title="SpecStory history",
    hint="Take the session's .md file from .specstory/history/ in your project.",
    rank=150,
    detect=lambda document: "<!-- Generated by SpecStory" in document.opening,
    read=read,
)
