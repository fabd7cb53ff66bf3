"""ATIF, as Harbor and as Jurybox itself write it."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import pairwise
from typing import Any, TypeVar

from traces.formats.atif_writer import NAMESPACE
from traces.formats.builder import TYPE_NAME, TraceBuilder
from traces.formats.chat import tool_names
from traces.formats.content import known_usage, origin_of, text_of
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Origin, Status, StepKind, ToolCall, ToolKind, Trace, Usage
from traces.formats.readers.claude_code import add_tool_result
from traces.formats.storable import storable
from traces.formats.values import Record, dig, integer, mapping, mappings, moment, number, sequence, string

Choice = TypeVar("Choice", bound=StrEnum)

INVENTED_MESSAGE = re.compile(r"Executed \S+ \S+|\(tool use\)")
CONVERTER_NOTE = re.compile(r"\n\n\[(?:stdout\]\n|stderr\]\n|metadata\] \{|error\] tool reported failure|exit_code\] )")
ERROR_KEY = "tool_result_is_error"


def is_trajectory(record: Record) -> bool:
    return string(record, "schema_version").startswith("ATIF-")


def read(document: Document) -> Iterator[Trace]:
    for _, root in document.records():
        if not is_trajectory(root):
            document.warn("Skipped records that are not ATIF trajectories.")
            continue
        builder = TraceBuilder(document, "atif")
        builder.trace.session_id = string(root, "session_id")
        builder.trace.usage = _usage(mapping(root, "final_metrics"), "total_")
        facts = mapping(root, "extra", NAMESPACE)
        yield _read_own(builder, root, facts) if facts else _read_foreign(builder, root)


def _usage(metrics: Record, prefix: str = "") -> Usage | None:
    sent, cached, received = (integer(metrics, f"{prefix}{key}_tokens") for key in ("prompt", "cached", "completion"))
    return known_usage(sent, cached, received, number(metrics, f"{prefix}cost_usd"))


def _read_foreign(builder: TraceBuilder, root: Record) -> Trace:
    builder.trace.harness = string(root, "agent", "name")
    builder.trace.harness_version = string(root, "agent", "version")
    builder.use_model(string(root, "agent", "model_name"))
    builder.trace.tool_names = tool_names(mappings(root, "agent", "tool_definitions"))
    marks_errors = False
    for position, step in enumerate(mappings(root, "steps"), 1):
        if step.get("is_copied_context"):
            continue
        builder.source, builder.time = f"step {position}", moment(step, "timestamp")
        builder.use_model(string(step, "model_name"))
        text, start = text_of(step.get("message")), len(builder.steps)
        if step.get("source") == "user":
            builder.user(text, Origin.INJECTED if dig(step, "extra", "is_sidechain") else origin_of(text.lstrip()))
        elif step.get("source") == "system":
            builder.system(text)
        else:
            builder.reasoning(string(step, "reasoning_content"))
            builder.agent("" if step.get("tool_calls") and INVENTED_MESSAGE.fullmatch(text) else text)
        marks_errors |= _add_calls(builder, step)
        builder.charge(start, _usage(mapping(step, "metrics")))
    if root.get("continued_trajectory_ref"):
        builder.trace.warnings.append("This run continues in another file, which is read as a trace of its own.")
    return builder.finish(knows_failures=marks_errors)


def _add_calls(builder: TraceBuilder, step: Record) -> bool:
    """Returns whether the step says if its calls failed."""
    calls = [
        builder.call(string(call, "function_name"), call.get("arguments"), string(call, "tool_call_id"))
        for call in mappings(step, "tool_calls")
    ]
    marks_errors = ERROR_KEY in mapping(step, "extra")
    for result in mappings(step, "observation", "results"):
        extra = mapping(step, "extra") | mapping(result, "extra")
        output = text_of(result.get("content"))
        call = builder.calls.get(string(result, "source_call_id"))
        if call is None and len(calls) == 1 and calls[0].output is None:
            call = calls[0]
        marks_errors |= ERROR_KEY in extra
        detail = mapping(extra, "tool_result_metadata") or mapping(extra, "metadata")
        if call is None:
            builder.system(output)
        elif ERROR_KEY in extra or "raw_tool_result" in detail:
            output = CONVERTER_NOTE.split(output, maxsplit=1)[0]
            add_tool_result(builder, call, output, bool(extra.get(ERROR_KEY)), mapping(detail, "tool_use_result"))
        else:
            builder.answer(call, output, Status.UNKNOWN)
    if calls and dig(step, "extra", ERROR_KEY) and all(call.output is None for call in calls):
        calls[0].status = Status.ERROR
    return marks_errors


def _read_own(builder: TraceBuilder, root: Record, facts: Record) -> Trace:
    places = []
    for step in mappings(root, "steps"):
        own = mapping(step, "extra", NAMESPACE)
        builder.source, builder.time = string(own, "source"), moment(step, "timestamp")
        call = _own_call(step, mapping(own, "tool"))
        by_source = _choice(StepKind.AGENT, step.get("source"))
        kind = StepKind.TOOL if call else _choice(by_source, own.get("kind"))
        kind = StepKind.AGENT if kind is StepKind.TOOL and not call else kind
        text = text_of(step.get("reasoning_content" if kind is StepKind.REASONING else "message"))
        origin = _choice(Origin.HUMAN, own.get("origin")) if kind is StepKind.USER else None
        added = builder.add(kind, text, origin, call)
        added.model = string(own | step, "model_name")
        added.usage = _usage(mapping(own | step, "metrics"))
        places.append((integer(own, "number") or 0, integer(own, "turn") or 0))
    builder.models.update(model for model in sequence(facts, "models") if isinstance(model, str))
    builder.trace.harness = string(facts, "harness")
    builder.trace.harness_version = string(facts, "harness_version")
    builder.trace.tool_names = [name for name in sequence(facts, "tool_names") if isinstance(name, str)]
    trace = builder.finish()
    # A blind view leaves steps out and keeps the numbers of the rest.
    if all(a[0] < b[0] <= builder.most_steps and a[1] <= b[1] <= b[0] for a, b in pairwise([(0, 0), *places])):
        for added, place in zip(trace.steps, places, strict=True):
            added.number, added.turn = place
    trace.format = string(facts, "format") if re.fullmatch(r"[a-z_]{0,32}", string(facts, "format")) else "atif"
    trace.usage = _usage(mapping(root, "final_metrics"), "total_")
    for name in ("human_turns", "tool_calls", "failed_tool_calls"):
        count = integer(facts, name)
        setattr(trace, name, count if count is not None and 0 <= count <= builder.most_steps else None)
    skipped = mapping(facts, "skipped_records")
    trace.skipped_records = {name: integer(skipped, name) or 0 for name in skipped if TYPE_NAME.fullmatch(name)}
    trace.warnings = [storable(warning) for warning in sequence(facts, "warnings") if isinstance(warning, str)]
    return trace


def _own_call(step: Record, facts: Record) -> ToolCall | None:
    calls, results = mappings(step, "tool_calls"), mappings(step, "observation", "results")
    if not calls:
        return None
    return ToolCall(
        name=string(calls[0], "function_name"),
        kind=_choice(ToolKind.OTHER, facts.get("kind")),
        call_id=string(facts, "call_id"),
        arguments=mapping(calls[0], "arguments"),
        subject=string(facts, "subject"),
        paths=[path for path in sequence(facts, "paths") if isinstance(path, str)],
        diff=string(facts, "diff"),
        output=text_of(results[0].get("content")) if results else None,
        status=_choice(Status.UNKNOWN, facts.get("status")),
        exit_code=integer(facts, "exit_code"),
        seconds=number(facts, "seconds"),
    )


def _choice(default: Choice, value: Any) -> Choice:
    return next((member for member in type(default) if member == value), default)


FORMAT = Format(
    name="atif",
    title="ATIF (Harbor)",
    hint="Harbor saves agent/trajectory.json in the folder of each trial.",
    rank=20,
    detect=lambda document: any(map(is_trajectory, document.head)),
    read=read,
)
