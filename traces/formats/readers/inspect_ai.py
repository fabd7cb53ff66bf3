"""Inspect AI logs, as JSON or as an .eval archive. Each sample is a trace; targets and scores are left out."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from traces.formats.builder import TraceBuilder
from traces.formats.chat import add_reply
from traces.formats.content import known_usage, text_of
from traces.formats.document import Document
from traces.formats.files import File
from traces.formats.format import Format
from traces.formats.model import Origin, Status, Trace, Usage
from traces.formats.values import Record, dig, first_string, integer, mapping, mappings, moment, number, string, total


def _is_log(record: Record) -> bool:
    return "model" in mapping(record, "eval")


def bundle(files: list[File]) -> list[list[File]]:
    logs: dict[PurePosixPath, list[File]] = defaultdict(list)
    roots = {file.path.parent for file in files if file.path.name == "header.json"}
    roots &= {file.path.parent.parent for file in files if file.path.parent.name == "samples"}
    roots |= {file.path.parent.parent for file in files if file.path.match("_journal/start.json")}
    for file in files:
        root = next((parent for parent in file.path.parents if parent in roots), None)
        if root is not None:
            logs[root].append(file)
    return [sorted(log, key=lambda file: file.path.name not in ("header.json", "start.json")) for log in logs.values()]


def read(document: Document) -> Iterator[Trace]:
    header: Record = {}
    for _, record in document.records():
        header = mapping(record, "eval") or header
        for sample in mappings(record, "samples") or [record]:
            if "epoch" in sample and "messages" in sample:
                yield _read_sample(document, header, sample)


def _read_sample(document: Document, header: Record, sample: Record) -> Trace:
    builder = TraceBuilder(document, "inspect_ai", "Inspect AI")
    builder.trace.session_id = string(sample, "uuid")
    builder.trace.harness_version = string(header, "packages", "inspect_ai")
    builder.use_model(string(header, "model"))
    builder.trace.usage = _usage(mapping(sample, "model_usage", string(header, "model")))
    events = mappings(sample, "events")
    tool_events = {string(event, "id"): event for event in events if event.get("event") == "tool"}
    model_events = {
        string(choice, "message", "id"): event for event in events for choice in mappings(event, "output", "choices")
    }
    model_events.pop("", None)
    for position, stored in enumerate(mappings(sample, "messages"), 1):
        message = _with_attachments(stored, mapping(sample, "attachments"), document)
        event = model_events.get(string(message, "id"), {})
        builder.source, builder.time = f"message {position}", moment(event, "timestamp")
        role, text, start = string(message, "role"), text_of(message.get("content")), len(builder.steps)
        if role == "system":
            builder.system(text)
        elif role == "user":
            builder.user(text, Origin.HUMAN if message.get("source") in ("input", "operator") else Origin.INJECTED)
        elif role == "assistant":
            add_reply(builder, message)
            builder.charge(start, _usage(mapping(event, "output", "usage")))
        elif role != "tool":
            builder.skip_message(role)
        elif call := builder.called(first_string(message, "tool_call_id", "function")):
            error = string(message, "error", "message")
            builder.answer(call, f"{text}\n{error}".strip("\n"), Status.ERROR if message.get("error") else Status.OK)
            call.seconds = number(tool_events.get(call.call_id or ""), "working_time")
    builder.system(string(dig(sample, "error"), "message"))
    return builder.finish()


def _with_attachments(value: Any, attachments: Record, document: Document) -> Any:
    if isinstance(value, str) and value.startswith("attachment://"):
        text = string(attachments, value.removeprefix("attachment://"))
        document.budget.spend_unpacked(len(text))  # one attachment can be referred to any number of times
        return text or value
    if isinstance(value, dict):
        return {key: _with_attachments(item, attachments, document) for key, item in value.items()}
    return [_with_attachments(item, attachments, document) for item in value] if isinstance(value, list) else value


def _usage(tokens: Record) -> Usage | None:
    cached, received = integer(tokens, "input_tokens_cache_read"), integer(tokens, "output_tokens")
    # Whether `input_tokens` includes the cache differs by provider and version, but the total always does.
    overall = integer(tokens, "total_tokens")
    sent = total(overall, -(received or 0)) if overall else integer(tokens, "input_tokens")
    return known_usage(sent, cached, received, number(tokens, "total_cost"))


FORMAT = Format(
    name="inspect_ai",
    title="Inspect AI",
    hint="Take the .eval or .json file from the logs folder.",
    rank=10,
    detect=lambda document: any(map(_is_log, document.head[:1])),
    read=read,
    bundle=bundle,
)
