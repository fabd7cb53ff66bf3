"""OpenTelemetry spans with GenAI attributes, from OTLP, Tempo, Jaeger or a flat list."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from traces.formats.builder import TraceBuilder
from traces.formats.content import known_usage, text_of
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Origin, Status, Trace
from traces.formats.values import (
    Record,
    decoded,
    dig,
    first_string,
    integer,
    mapping,
    mappings,
    moment,
    number,
    seconds_between,
    string,
)

CONTAINERS = (
    "resourceSpans",
    "resource_spans",
    "batches",
    "scopeSpans",
    "scope_spans",
    "instrumentationLibrarySpans",
    "data",
    "spans",
    "trace",
)
NUMBERED_MESSAGE = re.compile(r"gen_ai\.(prompt|completion)\.(\d{1,6})\.(role|content)")
MODEL_KEYS = ("gen_ai.request.model", "gen_ai.response.model")


@dataclass
class _Span:
    id: str
    parent: str
    trace: str
    start: datetime | None
    seconds: float | None
    failed: bool
    attributes: Record

    @property
    def operation(self) -> str:
        return string(self.attributes, "gen_ai.operation.name")

    @property
    def calls_model(self) -> bool:
        if self.operation:
            return self.operation in ("chat", "generate_content", "text_completion")
        return any(key in self.attributes for key in MODEL_KEYS)

    @property
    def is_genai(self) -> bool:
        return any(key.startswith("gen_ai.") for key in self.attributes)


def _spans_in(record: Record) -> Iterator[_Span]:
    if "attributes" in record or "tags" in record:
        yield _span(record)
    for key in CONTAINERS:
        for child in mappings(record, key) or mappings([record.get(key)]):
            yield from _spans_in(child)


def _span(record: Record) -> _Span:
    attributes = mapping(record, "attributes") or _attributes(
        mappings(record, "attributes") or mappings(record, "tags")
    )
    ids = mapping(record, "context") | record
    start = moment(record.get("startTimeUnixNano") or record.get("start_time") or record.get("startTime"))
    seconds = seconds_between(start, moment(record.get("endTimeUnixNano") or record.get("end_time")))
    microseconds = number(record, "duration") if "spanID" in record else None
    code = dig(record, "status", "code") or dig(record, "status", "status_code") or attributes.get("otel.status_code")
    parents = [string(reference, "spanID") for reference in mappings(record, "references")]
    return _Span(
        id=first_string(ids, "spanId", "spanID", "span_id"),
        parent=first_string(record, "parentSpanId", "parent_span_id", "parent_id") or "".join(parents[:1]),
        trace=first_string(ids, "traceId", "traceID", "trace_id"),
        start=start,
        seconds=seconds if microseconds is None else microseconds / 1e6,
        failed=code in (2, "ERROR", "STATUS_CODE_ERROR")
        or bool(attributes.get("error.type") or attributes.get("error")),
        attributes=attributes,
    )


def _attributes(pairs: list[Record]) -> Record:
    return {string(pair, "key"): _value(pair.get("value")) for pair in pairs}


def _value(typed: Any) -> Any:
    if not isinstance(typed, dict):
        return typed
    if "arrayValue" in typed:
        return [_value(item) for item in mappings(typed, "arrayValue", "values")]
    if "kvlistValue" in typed:
        return _attributes(mappings(typed, "kvlistValue", "values"))
    if re.fullmatch(r"-?\d{1,19}", string(typed, "intValue")):
        return int(typed["intValue"])
    return next(iter(typed.values()), None)


def read(document: Document) -> Iterator[Trace]:
    spans = [span for _, record in document.records() for span in _spans_in(record)]
    spans.sort(key=lambda span: span.start.timestamp() if span.start else 0)
    # Each turn of a conversation may be an OpenTelemetry trace of its own.
    conversation = {span.trace: name for span in spans if (name := string(span.attributes, "gen_ai.conversation.id"))}
    groups: dict[str, list[_Span]] = defaultdict(list)
    for span in spans:
        groups[conversation.get(span.trace, span.trace)].append(span)
    for session_id, group in groups.items():
        builder = TraceBuilder(document, "otel_genai")
        builder.trace.session_id = session_id
        yield _read_spans(builder, group)


def _read_spans(builder: TraceBuilder, spans: list[_Span]) -> Trace:
    wrappers = _wrappers(spans)
    seen: set[tuple[str, str]] = set()
    for position, span in enumerate(spans, 1):
        builder.source, builder.time = f"span {position}", span.start
        for key in MODEL_KEYS:
            builder.use_model(string(span.attributes, key))
        if span.operation == "execute_tool":
            _add_call(builder, span)
        elif span.calls_model and span.id not in wrappers:
            _add_request(builder, span, seen)
        elif span.operation == "invoke_agent":
            _add_prompts(builder, span, seen)
    agents = {string(span.attributes, "gen_ai.agent.name") for span in spans} - {""}
    has_prompts = any(step.origin is Origin.HUMAN for step in builder.steps)
    is_standard = any("gen_ai.input.messages" in span.attributes for span in spans)
    if builder.steps and not has_prompts:
        builder.trace.warnings.append("The spans hold no prompts. Turn on content capture in the instrumentation.")
    return builder.finish(knows_humans=has_prompts and is_standard and len(agents) < 2)


def _wrappers(spans: list[_Span]) -> set[str]:
    """Nested instrumentation records one request several times. These are the outer copies."""
    by_id, outer = {span.id: span for span in spans if span.id}, set()
    for span in spans:
        parent = by_id.get(span.parent) if span.calls_model else None
        while parent and parent.id not in outer and parent.operation not in ("execute_tool", "invoke_agent"):
            outer.add(parent.id)
            parent = by_id.get(parent.parent)
    return outer


def _messages(span: _Span, direction: str) -> list[Record]:
    if stated := mappings(decoded(span.attributes.get(f"gen_ai.{direction}.messages"))):
        return stated
    numbered: dict[int, Record] = defaultdict(dict)
    for key, value in span.attributes.items():
        if (match := NUMBERED_MESSAGE.fullmatch(key)) and (match[1] == "prompt") == (direction == "input"):
            numbered[int(match[2])][match[3]] = value
    return [numbered[index] for index in sorted(numbered)]


def _text(message: Record, part_type: str = "text") -> str:
    parts = [part for part in mappings(message, "parts") if part.get("type") == part_type]
    plain = text_of(message.get("content")) if part_type == "text" else ""
    return "\n".join(text_of(part.get("content")) for part in parts) or plain


def _add_prompts(builder: TraceBuilder, span: _Span, seen: set[tuple[str, str]]) -> None:
    for message in _messages(span, "input"):
        role, text = string(message, "role"), _text(message)
        if role in ("user", "system") and (role, text) not in seen:  # every request repeats the history
            seen.add((role, text))
            (builder.user if role == "user" else builder.system)(text)


def _add_request(builder: TraceBuilder, span: _Span, seen: set[tuple[str, str]]) -> None:
    _add_prompts(builder, span, seen)
    attributes, start = span.attributes, len(builder.steps)
    response = ("response", string(attributes, "gen_ai.response.id"))
    if response[1] and response in seen:
        return
    seen.add(response)
    for message in _messages(span, "output"):
        builder.reasoning(_text(message, "reasoning"))
        builder.agent(_text(message))
    if not builder.steps:
        builder.system("A model was called, but the content was not recorded.")

    def tokens(*names: str) -> int | None:
        return next((count for name in names if (count := integer(attributes, f"gen_ai.usage.{name}"))), None)

    sent, received = tokens("input_tokens", "prompt_tokens"), tokens("output_tokens", "completion_tokens")
    builder.charge(start, known_usage(sent, tokens("cache_read.input_tokens", "cache_read_input_tokens"), received))


def _add_call(builder: TraceBuilder, span: _Span) -> None:
    attributes = span.attributes
    arguments = attributes.get("gen_ai.tool.call.arguments") or attributes.get("gcp.vertex.agent.tool_call_args")
    result = attributes.get("gen_ai.tool.call.result", attributes.get("gcp.vertex.agent.tool_response"))
    call = builder.call(string(attributes, "gen_ai.tool.name"), arguments, string(attributes, "gen_ai.tool.call.id"))
    builder.answer(call, text_of(result), Status.ERROR if span.failed else Status.OK)
    call.seconds = span.seconds


FORMAT = Format(
    name="otel_genai",
    title="OpenTelemetry GenAI spans",
    hint="Export the spans as OTLP, Tempo or Jaeger JSON, with message content captured.",
    rank=110,
    detect=lambda document: any(span.is_genai for record in document.head for span in _spans_in(record)),
    read=read,
)
