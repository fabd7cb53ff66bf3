"""A trace as the chat messages and tool schemas that TRL's trainers take."""

import json
from dataclasses import dataclass
from typing import Any

from traces.formats.model import Origin, Step, StepKind, Trace

Message = dict[str, Any]

_JSON_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}


@dataclass(frozen=True)
class Conversation:
    """`reply` runs from the agent's first message to its last, with the tool output and follow-ups between."""

    system: list[Message]
    opening: str
    reply: list[Message]
    follow_ups: list[str]


def conversation_of(trace: Trace, task_prompt: str) -> Conversation:
    """`task_prompt` stands in where the agent starts before any message from a person."""
    acts = (index for index, step in enumerate(trace.steps) if step.kind not in (StepKind.USER, StepKind.SYSTEM))
    start = next(acts, len(trace.steps))
    before, after = trace.steps[:start], trace.steps[start:]
    system = _joined(*(step.text for step in before if step.kind is StepKind.SYSTEM))
    opening = _joined(*(step.text for step in before if step.typed_by_person))
    reply: list[Message] = []
    for step in after:
        _add_step(reply, step)
    while reply and reply[-1]["role"] != "assistant":
        reply.pop()
    follow_ups = [step.text.strip() for step in after if step.typed_by_person or step.origin is Origin.INTERRUPTION]
    return Conversation(
        [{"role": "system", "content": system}] * bool(system), opening or task_prompt, reply, follow_ups
    )


def _joined(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _add_step(messages: list[Message], step: Step) -> None:
    if step.kind is StepKind.SYSTEM:  # most chat templates refuse a system message in mid-conversation
        return
    role = "user" if step.kind is StepKind.USER else "assistant"
    if not messages or messages[-1]["role"] != role:
        messages.append({"role": role, "content": ""})
    message = messages[-1]
    field = "reasoning_content" if step.kind is StepKind.REASONING else "content"
    message[field] = _joined(message.get(field, ""), step.text)
    if call := step.tool:
        function = {"name": call.name, "arguments": call.arguments}
        message.setdefault("tool_calls", []).append({"type": "function", "function": function})
        if call.output is not None:
            messages.append({"role": "tool", "name": call.name, "content": call.output})


def inferred_tools(*traces: Trace) -> list[dict[str, Any]]:
    """Traces hold no tool schemas, so these list the arguments that were used, each with its first type."""
    used: dict[str, dict[str, Any]] = {}
    for call in (step.tool for trace in traces for step in trace.steps if step.tool):
        properties = used.setdefault(call.name, {})
        for name, value in call.arguments.items():
            if kind := _JSON_TYPES.get(type(value)):
                properties.setdefault(name, {"type": kind})
    return [
        {
            "type": "function",
            "function": {
                "name": name,
                "description": "Inferred from its calls in the trace.",
                "parameters": {"type": "object", "properties": dict(sorted(properties.items()))},
            },
        }
        for name, properties in sorted(used.items())
    ]


def step_text(step: Step) -> str:
    if call := step.tool:
        return _joined(step.text, f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})", call.output or "")
    return step.text
