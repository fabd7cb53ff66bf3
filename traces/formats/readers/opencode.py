"""Sessions exported from opencode."""

from collections.abc import Iterator

from traces.formats import diffs
from traces.formats.builder import TraceBuilder
from traces.formats.content import known_usage
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Origin, Status, Trace
from traces.formats.values import (
    Record,
    dig,
    first_string,
    integer,
    mapping,
    mappings,
    moment,
    number,
    seconds_between,
    string,
    total,
)

BOOKKEEPING = ("step-start", "step-finish", "patch", "snapshot", "retry", "agent", "file")


def _is_session(record: Record) -> bool:
    return "info" in record and any("parts" in message for message in mappings(record, "messages"))


def read(document: Document) -> Iterator[Trace]:
    for session in (record for _, record in document.records() if _is_session(record)):
        builder = TraceBuilder(document, "opencode", "opencode")
        builder.trace.session_id = string(session, "info", "id")
        builder.trace.harness_version = string(session, "info", "version")
        for position, message in enumerate(mappings(session, "messages"), 1):
            info, parts = mapping(message, "info"), mappings(message, "parts")
            builder.source, builder.time = f"message {position}", moment(info, "time", "created")
            if info.get("role") == "user":
                _add_user(builder, parts)
            else:
                _add_reply(builder, info, parts)
        yield builder.finish()


def _add_user(builder: TraceBuilder, parts: list[Record]) -> None:
    texts = [part for part in parts if part.get("type") == "text" and not part.get("ignored")]
    typed = "\n\n".join(string(part, "text") for part in texts if not part.get("synthetic"))
    images = "".join("\n[image]" for part in parts if string(part, "mime").startswith("image/"))
    builder.user(typed + images, Origin.HUMAN if typed.strip() else Origin.ASIDE)
    builder.user("\n\n".join(string(part, "text") for part in texts if part.get("synthetic")), Origin.INJECTED)
    if any(part.get("type") == "compaction" for part in parts):
        builder.system("The earlier conversation was compacted.")


def _add_reply(builder: TraceBuilder, info: Record, parts: list[Record]) -> None:
    start, tokens = len(builder.steps), mapping(info, "tokens")
    builder.use_model(string(info, "modelID"))
    for part in parts:
        part_type = string(part, "type")
        builder.time = moment(part, "time", "start") or moment(part, "state", "time", "start") or builder.time
        if part_type == "text" and info.get("summary") is True:
            builder.user(string(part, "text"), Origin.SUMMARY)
        elif part_type == "text":
            builder.agent(string(part, "text"))
        elif part_type == "reasoning":
            builder.reasoning(string(part, "text"))
        elif part_type == "tool":
            _add_call(builder, part, mapping(part, "state"))
        elif part_type not in BOOKKEEPING:
            builder.skip(part_type)
    if dig(info, "error", "name") == "MessageAbortedError":
        builder.user("Interrupted.", Origin.INTERRUPTION)
    else:
        builder.system(string(info, "error", "data", "message"))
    cached = integer(tokens, "cache", "read")
    sent = total(integer(tokens, "input"), cached, integer(tokens, "cache", "write"))
    builder.charge(start, known_usage(sent, cached, integer(tokens, "output"), number(info, "cost")))


def _add_call(builder: TraceBuilder, part: Record, state: Record) -> None:
    call = builder.call(string(part, "tool"), state.get("input"), string(part, "callID"))
    call.seconds = seconds_between(moment(state, "time", "start"), moment(state, "time", "end"))
    metadata, error = mapping(state, "metadata"), string(state, "error")
    if state.get("status") == "completed":
        builder.answer(call, string(state, "output"), exit_code=integer(metadata, "exit"))
    elif state.get("status") == "error":
        builder.count_as_failed(call)
        if "user rejected permission" in error[:60]:
            builder.answer(call, "", Status.REJECTED)
            builder.user(error.partition("with the following feedback:")[2], Origin.ASIDE)
        else:
            builder.answer(call, error, Status.CANCELLED if error == "Tool execution aborted" else Status.ERROR)
    changes = mappings(metadata, "files") or [metadata | {"filePath": path} for path in call.paths[:1]]
    applied = [(change, diffs.hunks_in(first_string(change, "patch", "diff"))) for change in changes]
    if applied and all(hunks for _, hunks in applied):
        call.diff = "".join(
            diffs.file_diff(
                string(change, "filePath"),
                hunks,
                created=change.get("type") == "add",
                deleted=change.get("type") == "delete",
                to=string(change, "movePath"),
            )
            for change, hunks in applied
        )


FORMAT = Format(
    name="opencode",
    title="opencode",
    hint="Run `opencode export <session> > session.json`.",
    rank=70,
    detect=lambda document: any(map(_is_session, document.head)),
    read=read,
)
