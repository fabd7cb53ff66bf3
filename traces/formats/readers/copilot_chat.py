"""Copilot chat in VS Code: an exported chat, or the live session's log of changes."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from traces.formats.builder import TraceBuilder
from traces.formats.content import text_of
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Origin, Status, StepKind, ToolKind, Trace
from traces.formats.tools import describe_call
from traces.formats.values import Record, dig, first_string, integer, mapping, mappings, moment, sequence, string

INITIAL_STATE, SET, APPEND = 0, 1, 2
DISPLAY_ONLY = """prepareToolInvocation undoStop codeblockUri textEditGroup notebookEditGroup mcpServersStarting
    progressTaskSerialized progressMessage confirmation elicitationSerialized command"""
EMPTY_FENCE = re.compile(r"\n?```\w*\n\s{0,8}```\n?")  # what is left around an edit once the edit is taken out


def _is_chat(record: Record) -> bool:
    return any("requestId" in request for request in mappings(record, "requests")) or (
        "requests" in record and "responderUsername" in record
    )


def _starts_log(record: Record) -> bool:
    return record.get("kind") == INITIAL_STATE and "requests" in mapping(record, "v")


def read(document: Document) -> Iterator[Trace]:
    state: Record = {}
    for _, record in document.records():
        if _is_chat(record):
            yield _read_chat(document, record)
        elif _starts_log(record):
            state = record["v"]
        else:
            try:
                _apply(state, record)
            except (LookupError, TypeError, ValueError, AttributeError):
                document.warn("Some changes in the session log could not be applied, so steps may be missing.")
    yield _read_chat(document, state)


def _apply(state: Any, change: Record) -> None:
    *parents, key = change["k"]
    if (parents or [key])[0] not in ("requests", "sessionId"):
        return
    for parent in parents:
        state = state[parent]
    if change["kind"] == APPEND:
        items = state.setdefault(key, []) if isinstance(state, dict) else state[key]
        items[change.get("i", len(items)) :] = sequence(change, "v")
    elif isinstance(state, list) or isinstance(key, str):
        state[key] = change.get("v") if change["kind"] == SET else None


def _read_chat(document: Document, chat: Record) -> Trace:
    builder = TraceBuilder(document, "copilot_chat", "Copilot chat")
    builder.trace.session_id = string(chat, "sessionId")
    marks_errors = True
    for position, request in enumerate(mappings(chat, "requests"), 1):
        builder.source, builder.time = f"request {position}", moment(request, "timestamp")
        builder.trace.harness_version = string(request, "agent", "extensionVersion")
        text = string(request, "message", "text") or string(request, "message")
        builder.add(StepKind.USER, text.strip(), Origin.INJECTED if request.get("confirmation") else Origin.HUMAN)
        builder.use_model(string(request, "modelId"))
        marks_errors &= _add_response(builder, request)
        error = mapping(request, "result", "errorDetails")
        if request.get("isCanceled") or error.get("code") == "canceled":
            builder.user("Interrupted.", Origin.INTERRUPTION)
        else:
            builder.system(string(error, "message"))
    return builder.finish(knows_failures=marks_errors)


def _add_response(builder: TraceBuilder, request: Record) -> bool:
    """Returns whether every call says if it failed."""
    parts, metadata = mappings(request, "response"), mapping(request, "result", "metadata")
    shown = {
        string(part, "toolCallId"): part  # the last copy of a call is the finished one
        for part in parts
        if part.get("kind") == "toolInvocationSerialized" and not string(part, "toolId").endswith("_internal")
    }
    marks_errors = all("isError" in mapping(part, "resultDetails") for part in shown.values())
    real_calls = _pair(
        shown, [call for step in mappings(metadata, "toolCallRounds") for call in mappings(step, "toolCalls")]
    )
    prose: list[str] = []

    def flush() -> None:
        builder.agent(EMPTY_FENCE.sub("\n", "".join(prose)))
        prose.clear()

    for part in parts:
        kind = string(part, "kind")
        if kind in ("", "markdownContent", "markdownVuln"):
            prose.append(string(part, "value") or string(part, "content", "value"))
        elif kind == "inlineReference":
            target = first_string(mapping(part, "inlineReference"), "name", "path").rpartition("/")[2]
            prose.append(f"`{string(part, 'name') or target}`")
        elif kind == "thinking":
            if thought := text_of(part.get("value")):
                flush()
                builder.reasoning(thought)
        elif kind == "toolInvocationSerialized":
            if finished := shown.pop(call_id := string(part, "toolCallId"), None):
                flush()
                _add_call(builder, finished, real_calls.get(call_id, {}), mapping(metadata, "toolCallResults"))
        elif kind not in DISPLAY_ONLY.split():
            builder.skip(kind)
    flush()
    return marks_errors


def _pair(shown: dict[str, Record], real_calls: list[Record]) -> dict[str, Record]:
    """The displayed calls and the real ones have different ids and names, so they are paired by kind and order."""
    queues: dict[ToolKind, deque[Record]] = defaultdict(deque)
    if len(shown) == len(real_calls):
        return dict(zip(shown, real_calls, strict=True))
    for call in real_calls:
        queues[describe_call(string(call, "name"), None).kind].append(call)
    kinds = {call_id: describe_call(string(part, "toolId"), None).kind for call_id, part in shown.items()}
    return {call_id: queues[kind].popleft() for call_id, kind in kinds.items() if queues[kind]}


def _add_call(builder: TraceBuilder, shown: Record, real: Record, results: Record) -> None:
    specific, details = mapping(shown, "toolSpecificData"), mapping(shown, "resultDetails")
    command = string(specific, "commandLine", "original") or string(specific, "command")
    uris = mappings(list(mapping(shown, "invocationMessage", "uris").values()))
    displayed = {"command": command} if command else {"path": string(uris[0], "path")} if uris else None
    arguments = real.get("arguments") or specific.get("rawInput") or details.get("input") or displayed
    call = builder.call(string(real, "name") or string(shown, "toolId"), arguments, string(shown, "toolCallId"))
    result = sequence(results, string(real, "id"), "content") or sequence(details, "output")
    output = "".join(_prompt_text(result)) or string(specific, "terminalCommandOutput", "text")
    exit_code = integer(specific, "terminalCommandState", "exitCode")
    if shown.get("isConfirmed") is False or dig(shown, "isConfirmed", "type") in (0, 5):  # denied, or skipped
        builder.answer(call, output, Status.REJECTED)
    elif details.get("isError"):
        builder.answer(call, output, Status.ERROR, exit_code)
    elif result or output or exit_code is not None:
        known = "isError" in details or exit_code is not None
        builder.answer(call, output, Status.OK if known else Status.UNKNOWN, exit_code)


def _prompt_text(nodes: list[Any]) -> Iterator[str]:
    """A tool's output is stored as the tree that was rendered into the prompt."""
    unvisited, at_line_start = nodes[::-1], True
    while unvisited:
        node = unvisited.pop()
        if node and isinstance(node, dict):
            text = "[image]" if node.get("isText") is False else first_string(node, "text", "value")
            if text:
                yield f"\n{text}" if node.get("lineBreakBefore") and not at_line_start else text
                at_line_start = text.endswith("\n")
            unvisited += [*sequence(node, "children")[::-1], node.get("node"), node.get("value")]


FORMAT = Format(
    name="copilot_chat",
    title="Copilot chat (VS Code)",
    hint='Run the command "Chat: Export Chat" in VS Code.',
    rank=60,
    detect=lambda document: any(_is_chat(record) or _starts_log(record) for record in document.head),
    read=read,
)
