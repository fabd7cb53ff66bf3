"""Gemini CLI sessions: the older single document, the newer log of changes, and saved chats."""

import re
from collections.abc import Iterator

from traces.formats import diffs
from traces.formats.builder import TraceBuilder
from traces.formats.content import known_usage, text_of
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Origin, Status, ToolCall, ToolKind, Trace
from traces.formats.values import Record, dig, first_string, integer, mapping, mappings, moment, sequence, string, total

STATUSES = {"success": Status.OK, "error": Status.ERROR, "cancelled": Status.CANCELLED}
AUTOMATIC = re.compile(r"(System: )?Please continue\.$|This is the Gemini CLI\.|<session_context>")
EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,10})$", re.MULTILINE)
RESULT_FIELD = re.compile(r"(Exit Code|Signal|Background PIDs|Process Group PGID): .*|(Error|Stderr): \((none|empty)\)")


def _is_session(record: Record) -> bool:
    return "projectHash" in record and "sessionId" in record


def _is_saved_message(record: Record) -> bool:
    return record.get("role") in ("user", "model") and bool(mappings(record, "parts"))


def detect(document: Document) -> bool:
    head = document.head
    return any(map(_is_session, head)) or (any(r.get("role") == "model" for r in head) and _is_saved_message(head[0]))


def read(document: Document) -> Iterator[Trace]:
    builder = TraceBuilder(document, "gemini_cli", "Gemini CLI")
    messages: dict[str, tuple[str, Record]] = {}
    for source, record in document.records():
        update = record if _is_session(record) else mapping(record, "$set")
        session_id = string(record, "sessionId") if _is_session(record) else ""
        if session_id and builder.trace.session_id not in (None, session_id):
            yield _finish(builder, messages)
            builder, messages = TraceBuilder(document, "gemini_cli", "Gemini CLI"), {}
        builder.trace.session_id = session_id or builder.trace.session_id
        if "messages" in update:
            listed = ((f"message {place}", item) for place, item in enumerate(mappings(update, "messages"), 1))
            messages = {string(message, "id") or place: (place, message) for place, message in listed}
        elif "$rewindTo" in record:
            # That message and all later ones go; an unknown id empties the session, as it does in the tool.
            while messages and messages.popitem()[0] != record["$rewindTo"]:
                pass
        elif patch := mapping(record, "$patch"):
            for change in [patch, *mappings(patch, "updates")]:
                if "content" in change and string(change, "id") in messages:
                    messages[change["id"]][1]["content"] = change["content"]
            for removed in sequence(patch, "removeIds"):
                messages.pop(string(removed), None)
        elif not update:
            messages[string(record, "id") or source] = source, record  # a repeated id replaces its message
    yield _finish(builder, messages)


def _finish(builder: TraceBuilder, messages: dict[str, tuple[str, Record]]) -> Trace:
    for source, message in messages.values():
        builder.source, builder.time = source, moment(message, "timestamp")
        message_type, text = string(message, "type"), text_of(message.get("displayContent") or message.get("content"))
        if _is_saved_message(message):
            _add_saved_message(builder, message)
        elif message_type == "user":
            if not any("functionResponse" in part for part in mappings(message, "content")):
                _add_user(builder, text)
        elif message_type == "gemini":
            _add_reply(builder, message)
        elif message_type == "info" and text.startswith("Request cancelled"):
            builder.user(text, Origin.INTERRUPTION)
        elif message_type in ("info", "warning", "error"):
            builder.system(text)
        else:
            builder.skip_message(message_type)
    return builder.finish()


def _add_user(builder: TraceBuilder, text: str) -> None:
    builder.user(text, Origin.INJECTED if AUTOMATIC.match(text.strip()) else Origin.HUMAN)


def _add_reply(builder: TraceBuilder, message: Record) -> None:
    start, tokens = len(builder.steps), mapping(message, "tokens")
    builder.use_model(string(message, "model"))
    thoughts = mappings(message, "thoughts")
    builder.reasoning("\n\n".join(f"{string(t, 'subject')}\n{string(t, 'description')}".strip() for t in thoughts))
    parts = mappings(message, "content")
    builder.agent(
        text_of([p for p in parts if "functionCall" not in p and not p.get("thought")] or string(message, "content"))
    )
    for entry in mappings(message, "toolCalls"):
        builder.time = moment(entry, "timestamp") or builder.time
        call = builder.call(string(entry, "name"), entry.get("args"), string(entry, "id"))
        call.status = STATUSES.get(string(entry, "status"), Status.UNKNOWN)
        for result in mappings(entry, "result")[:1]:
            _answer(builder, call, mapping(result, "functionResponse", "response"), call.status)
        if call.paths and not dig(entry, "resultDisplay", "isNewFile"):
            hunks = diffs.hunks_in(string(entry, "resultDisplay", "fileDiff"))
            call.diff = diffs.file_diff(call.paths[0], hunks) or call.diff
    received = total(integer(tokens, "output"), integer(tokens, "thoughts"))
    builder.charge(start, known_usage(integer(tokens, "input"), integer(tokens, "cached"), received))


def _add_saved_message(builder: TraceBuilder, message: Record) -> None:
    said = []
    for part in mappings(message, "parts"):
        if request := mapping(part, "functionCall"):
            builder.call(string(request, "name"), request.get("args"), first_string(request, "id", "name"))
        elif result := mapping(part, "functionResponse"):
            if call := builder.called(first_string(result, "id", "name")):
                response = mapping(result, "response")
                _answer(builder, call, response, Status.ERROR if response.get("error") else Status.OK)
        elif message["role"] == "model":
            (builder.reasoning if part.get("thought") else builder.agent)(string(part, "text"))
        else:
            said.append(part)
    _add_user(builder, text_of(said))


def _answer(builder: TraceBuilder, call: ToolCall, response: Record, status: Status) -> None:
    output, exit_code = text_of(response.get("output") or response.get("error")), None
    if call.kind is ToolKind.SHELL and "output" in response:
        lines, fields = output.split("\n"), []
        while lines and RESULT_FIELD.fullmatch(lines[-1]):
            fields.append(lines.pop())
        stated = EXIT_CODE.search("\n".join(fields))
        ended = status is Status.OK and any(field.startswith("Process Group") for field in fields)
        exit_code = int(stated[1]) if stated else 0 if ended and len(fields) == 1 else None
        output = "\n".join(lines)
        if output.startswith(("Command: ", "Output: ")):
            output = re.split(r"(?m)^(?:Output|Stdout): ", output, maxsplit=1)[-1]
        output = "" if output == "(empty)" else output
    builder.answer(call, output, status, exit_code)


FORMAT = Format(
    name="gemini_cli",
    title="Gemini CLI",
    hint="Take the session-*.jsonl or session-*.json file from ~/.gemini/tmp/<project>/chats/.",
    rank=50,
    detect=detect,
    read=read,
)
