"""Collects steps for a reader, and owns what all formats share: numbering, turns, counts and storable text."""

import re
from collections import Counter
from datetime import datetime
from typing import Any

from traces.formats.content import known_usage
from traces.formats.document import Document
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, Trace, Usage
from traces.formats.storable import storable, storable_text
from traces.formats.tools import describe_call
from traces.formats.values import total

TYPE_NAME = re.compile(r"[A-Za-z$][A-Za-z_./$-]{0,47}")
MOST_SKIPPED_TYPES = 30
LONGEST_NAME = 200
SKIPPED_MESSAGES = "Messages of an unknown type or role were skipped, so steps may be missing."


class TraceBuilder:
    """Set `source`, `time` and `model` as you go; each new step takes them."""

    def __init__(self, document: Document, format_name: str, harness: str | None = None) -> None:
        self.trace = Trace(format_name, harness=harness)
        self.source: str | None = None
        self.time: datetime | None = None
        self.model: str | None = None
        self.models: set[str] = set()
        self.calls: dict[str, ToolCall] = {}
        self.failures_without_call = 0  # calls so malformed that the file holds only their error
        self.most_steps = document.budget.limits.steps
        self._budget = document.budget
        self._failed: set[int] = set()
        self._skipped: Counter[str] = Counter()

    @property
    def steps(self) -> list[Step]:
        return self.trace.steps

    def use_model(self, model: str) -> None:
        if model:
            self.model = model
            self.models.add(model)

    def add(self, kind: StepKind, text: str = "", origin: Origin | None = None, tool: ToolCall | None = None) -> Step:
        self._budget.spend_step()
        model = None if kind in (StepKind.USER, StepKind.SYSTEM) else self.model
        step = Step(len(self.steps) + 1, 0, kind, text, origin, tool, self.time, model, source=self.source)
        self.steps.append(step)
        return step

    def user(self, text: str, origin: Origin = Origin.HUMAN) -> None:
        if text := text.strip():
            self.add(StepKind.USER, text, origin)

    def agent(self, text: str) -> None:
        self._say(StepKind.AGENT, text)

    def reasoning(self, text: str) -> None:
        self._say(StepKind.REASONING, text)

    def system(self, text: str) -> None:
        self._say(StepKind.SYSTEM, text)

    def _say(self, kind: StepKind, text: str) -> None:
        if text.strip():
            self.add(kind, text.strip("\n").rstrip())

    def call(self, name: str, arguments: Any, call_id: str = "") -> ToolCall:
        call = describe_call(name, arguments, call_id)
        self.add(StepKind.TOOL, tool=call)
        if call_id:
            self.calls[call_id] = call
        return call

    def called(self, call_id: str) -> ToolCall | None:
        """The call that a result answers. A result without its call is counted as skipped."""
        call = self.calls.get(call_id)
        if call is None:
            self.skip("result_without_call")
        return call

    def answer(self, call: ToolCall, output: str, status: Status = Status.OK, exit_code: int | None = None) -> None:
        call.output, call.exit_code = output, exit_code
        call.status = Status.ERROR if exit_code and status is Status.OK else status

    def count_as_failed(self, call: ToolCall) -> None:
        """For a rejected or cancelled call that carries its format's error marker."""
        self._failed.add(id(call))

    def charge(self, first_step: int, usage: Usage | None) -> None:
        """Puts a reply's usage on its first step, given as the number of steps before the reply."""
        if usage and self.steps:
            step = self.steps[min(first_step, len(self.steps) - 1)]
            step.usage = _sum_usage([step.usage, usage])

    def skip(self, record_type: str) -> None:
        # Type names reach the uploader unredacted, so only plain identifiers are kept.
        has_room = record_type in self._skipped or len(self._skipped) < MOST_SKIPPED_TYPES
        self._skipped[record_type if has_room and TYPE_NAME.fullmatch(record_type) else "other"] += 1

    def skip_message(self, message_type: str) -> None:
        """For a record that is part of the conversation, where losing it changes what a reviewer reads."""
        self.skip(message_type)
        if SKIPPED_MESSAGES not in self.trace.warnings:
            self.trace.warnings.append(SKIPPED_MESSAGES)

    def finish(self, *, knows_humans: bool = True, knows_calls: bool = True, knows_failures: bool = True) -> Trace:
        trace = self.trace
        calls = [step.tool for step in self.steps if step.tool]
        failed = sum(call.status is Status.ERROR or id(call) in self._failed for call in calls)
        turn = 0
        for position, step in enumerate(self.steps, 1):
            turn += step.origin is Origin.HUMAN
            step.number, step.turn = position, turn
        trace.human_turns = turn if knows_humans else None
        trace.tool_calls = len(calls) if knows_calls else None
        trace.failed_tool_calls = failed + self.failures_without_call if knows_calls and knows_failures else None
        trace.models = sorted({name for model in self.models if (name := _name(model))})
        trace.tool_names = [name for tool in trace.tool_names or () if (name := _name(tool))] or None
        trace.usage = trace.usage or _sum_usage([step.usage for step in self.steps])
        trace.skipped_records = dict(sorted(self._skipped.items()))
        trace.session_id, trace.harness = _name(trace.session_id), _name(trace.harness)
        trace.harness_version = _name(trace.harness_version)
        for step in self.steps:
            step.text, step.model, step.source = storable_text(step.text), _name(step.model), _name(step.source)
        for call in calls:
            call.name, call.call_id = _name(call.name) or "unknown", _name(call.call_id)
            call.arguments, call.paths = storable(call.arguments), storable(call.paths)
            call.subject, call.diff, call.output = storable([call.subject, call.diff, call.output])
        return trace


def _name(name: str | None) -> str | None:
    return storable_text(name[:LONGEST_NAME]) if name else None


def _sum_usage(usages: list[Usage | None]) -> Usage | None:
    known = [usage for usage in usages if usage]
    return known_usage(
        total(*(usage.input_tokens for usage in known)),
        total(*(usage.cached_tokens for usage in known)),
        total(*(usage.output_tokens for usage in known)),
        total(*(usage.cost_usd for usage in known)),
    )
