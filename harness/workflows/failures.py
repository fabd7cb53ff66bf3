"""The main cause of a failed stage. The five types are the paper's; the rules are ours, and the first match wins."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind

REPEATS = 3
CONTEXT = re.compile(
    r"context[_ ]?(?:length|window)[_ ]?exceeded|maximum context length|(?:prompt|input) is too long"
    r"|exceeds? (?:the |its )?(?:model's |maximum )?context (?:length|window|limit)",
    re.IGNORECASE,
)
SERVICE = re.compile(
    r"rate[_ ]?limit[_ ]?(?:error|exceeded|reached)|overloaded_error|service[_ ]?unavailable|bad gateway"
    r"|\bAPI ?(?:Connection|Timeout|Status)?Error|internal[_ ]?server[_ ]?error|authentication_?error"
    r"|too many requests|connection refused|name resolution|network is unreachable",
    re.IGNORECASE,
)
INVALID_CALL = re.compile(
    r"no such tool|unknown tool|tool .{0,60}(?:not found|does not exist)|InputValidationError|FormatError"
    r"|invalid (?:tool|function) call|(?:missing|invalid) (?:required )?(?:parameter|argument)s?\b",
    re.IGNORECASE,
)
SKIPPING = re.compile(
    r"\b(?:I|we)(?:['’]ll| will| am going to|['’]m| am| decided to| chose to)? "
    r"(?:skip(?:ping|ped)?|giv(?:e|ing) up|not implement(?:ing)?|won['’]t implement)\b"
    r"|\bskipping (?:this|the) (?:\w+ )?(?:stage|task|step)\b",
    re.IGNORECASE,
)


class FailureType(StrEnum):
    INFRASTRUCTURE = "infrastructure"
    CONTEXT = "context"
    TOOLING = "tooling"
    PLANNING = "planning"
    REASONING = "reasoning"
    UNCLASSIFIED = "unclassified"

    @property
    def label(self) -> str:
        return "Tooling and integration" if self is FailureType.TOOLING else self.capitalize()


@dataclass(frozen=True)
class Evidence:
    crash: str = ""  # how the agent's process ended, if not by itself with status 0 or at its budget
    last_output: str = ""  # the end of what the process printed
    steps: Sequence[Step] = ()
    touched_outputs: bool = True
    spent_budget: bool = False
    beat_floor: bool = False


def classify_failure(evidence: Evidence) -> tuple[FailureType, str]:
    """The type, and what showed it."""
    ending = _ending(evidence)
    context, service = CONTEXT.search(ending), SERVICE.search(ending)
    calls = [step.tool for step in evidence.steps if step.tool]
    # Most agents exit with an error when their model does, so a crash counts only if it names no such cause.
    if evidence.crash and not context and not service:
        return FailureType.INFRASTRUCTURE, evidence.crash
    if context:
        return FailureType.CONTEXT, f'It ended on "{context[0]}".'
    if service:
        return FailureType.TOOLING, f'It ended on "{service[0]}".'
    if calls and _is_invalid(calls[-1]):
        return FailureType.TOOLING, "Its last tool call was invalid."
    if said := SKIPPING.search(_last_words(evidence.steps)):
        return FailureType.PLANNING, f'It said "{said[0]}".'
    # An agent that ran out of budget did not choose to leave the work.
    if not evidence.touched_outputs and not evidence.spent_budget:
        return FailureType.PLANNING, "It left the stage's outputs untouched."
    # The same test command fails many times in healthy work too, but then its output changes.
    failures = Counter((call.subject, call.output) for call in calls if call.kind is ToolKind.SHELL and _failed(call))
    if (repeats := max(failures.values(), default=0)) >= REPEATS:
        return FailureType.REASONING, f"One command failed {repeats} times in the same way."
    if evidence.spent_budget and not evidence.beat_floor:
        return FailureType.REASONING, "It spent its budget and scored no more than doing nothing."
    return FailureType.UNCLASSIFIED, ""


def _ending(evidence: Evidence) -> str:
    """What followed the last tool call. An error that the agent got past is no cause."""
    texts = ["\n".join(evidence.last_output.splitlines()[-5:])]
    for step in reversed(evidence.steps):
        if step.tool or step.origin is Origin.HUMAN:
            break
        if step.kind is not StepKind.REASONING:
            texts.append(step.text[:2000])
    return "\n".join(texts)


def _last_words(steps: Sequence[Step]) -> str:
    return next((step.text for step in reversed(steps) if step.kind is StepKind.AGENT), "")


def _failed(call: ToolCall) -> bool:
    return call.status is Status.ERROR or bool(call.exit_code)


def _is_invalid(call: ToolCall) -> bool:
    return call.status is Status.ERROR and call.exit_code is None and bool(INVALID_CALL.search(call.output or ""))
