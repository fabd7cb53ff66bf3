"""mini-swe-agent trajectories, with commands in fenced blocks or as tool calls."""

import re
from collections import deque
from collections.abc import Iterator

from traces.formats.builder import TraceBuilder
from traces.formats.chat import conversations, head_messages
from traces.formats.content import api_usage, between, text_of
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Origin, Status, ToolCall, Trace, Usage
from traces.formats.values import Record, dig, integer, mapping, mappings, moment, number, string

COMMAND_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t]*\n")
RETURN_CODE = re.compile(r"<returncode>(-?\d{1,10})</returncode>\s*")
TYPED = re.compile(
    r"(Interrupted by user|The user added a new task|Command not executed\. The user rejected [^:]{0,80}): "
)


def detect(document: Document) -> bool:
    if any(string(record, "trajectory_format").startswith("mini-swe-agent") for record in document.head):
        return True
    return any(RETURN_CODE.match(text_of(message.get("content"))) for message in head_messages(document))


def read(document: Document) -> Iterator[Trace]:
    for run, messages in conversations(document):
        builder = TraceBuilder(document, "mini_swe_agent", "mini-swe-agent")
        builder.trace.harness_version = string(run, "info", "mini_version")
        builder.use_model(string(run, "info", "config", "model", "model_name"))
        waiting: deque[ToolCall] = deque()
        has_task = False
        for position, message in enumerate(messages, 1):
            builder.source = f"message {position}"
            builder.time = moment(message, "timestamp") or moment(message, "extra", "timestamp")
            role, text = message.get("role"), text_of(message.get("content", message.get("output")))
            if role == "assistant" or dig(message, "extra", "actions"):
                waiting = _add_reply(builder, message, text)
            elif role == "system":
                builder.system(text)
            elif role == "exit":
                builder.system(f"Run ended: {string(message, 'extra', 'exit_status')}\n\n{text}")
            elif not has_task:
                builder.user(text)
                has_task = True
            else:
                _add_feedback(builder, message, text, waiting)
        trace = builder.finish()
        if cost := number(run, "info", "model_stats", "instance_cost"):
            trace.usage = trace.usage or Usage()
            trace.usage.cost_usd = abs(cost)
        yield trace


def _add_reply(builder: TraceBuilder, message: Record, text: str) -> deque[ToolCall]:
    start, extra = len(builder.steps), mapping(message, "extra")
    actions = mappings(extra, "actions")
    before, *fenced = COMMAND_FENCE.split(text)
    if len(fenced) == 1 and "\n```" in fenced[0] and not message.get("tool_calls"):
        command, _, after = fenced[0].partition("\n```")
        text, actions = before + after, actions or [{"command": command.strip()}]
    builder.reasoning(string(message, "reasoning_content"))
    builder.agent(text.removeprefix("THOUGHT: "))
    calls = [builder.call("bash", {"command": string(a, "command")}, string(a, "tool_call_id")) for a in actions]
    builder.charge(start, api_usage(mapping(extra, "response", "usage"), number(extra, "cost")))
    return deque(calls)


def _add_feedback(builder: TraceBuilder, message: Record, text: str, waiting: deque[ToolCall]) -> None:
    if typed := TYPED.match(text):
        if waiting and typed[1].startswith("Command"):
            builder.answer(waiting.popleft(), "", Status.REJECTED)
        builder.user(text[typed.end() :], Origin.ASIDE)
        return
    if not waiting:
        builder.user(text, Origin.INJECTED)
        return
    call, extra = waiting.popleft(), mapping(message, "extra")
    stated = RETURN_CODE.match(text.partition("</exception>\n")[2] if text.startswith("<exception>") else text)
    exit_code = int(stated[1]) if stated else integer(extra, "returncode")
    output = stated.string[stated.end() :] if stated else text
    if output.startswith("<output>"):
        output = output.removeprefix("<output>").removesuffix("</output>").strip("\n")
    if stated and text.startswith("<exception>"):
        output = f"{output}\n{between(text, '<exception>', '</exception>')}".lstrip("\n")
    builder.answer(call, output, Status.UNKNOWN if exit_code is None else Status.OK, exit_code)


FORMAT = Format(
    name="mini_swe_agent",
    title="mini-swe-agent",
    hint="Take <instance>.traj.json from a batch run, or last_mini_run.traj.json from the tool's settings folder.",
    rank=30,
    detect=detect,
    read=read,
)
