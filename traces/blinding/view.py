"""Builds blind steps field by field, so that a field added to the model stays hidden until it is listed here."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from traces.blinding.masking import blind_text
from traces.blinding.names import identifying_names
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace

# Pairs of kind and origin; a database query can filter on the same pairs.
SHOWN_BLIND: frozenset[tuple[StepKind, Origin | None]] = frozenset(
    {
        (StepKind.USER, Origin.HUMAN),
        (StepKind.USER, Origin.ASIDE),
        (StepKind.USER, Origin.INTERRUPTION),
        (StepKind.AGENT, None),
        (StepKind.TOOL, None),
    }
)
_SUBJECT_KEYS = {ToolKind.SHELL: "command", ToolKind.READ: "path", ToolKind.EDIT: "path", ToolKind.SEARCH: "query"}
_PLANNING = "update the plan"
# What harnesses' other tools do, by their names without separators.
_ACTIONS = {
    _PLANNING: r"todowrite|writetodos|.*(?:update|manage)todolist|updateplan|tasktracker|task(?:create|update)",
    "read the plan": r"todoread|task(?:list|get)",
    "propose a plan": r".*planmode.*|createplan",
    "search the web": r".*websearch.*|searchweb",
    "open a web page": r".*webfetch|.*fetchwebpage|fetch|browser(?:action)?|browse.*|opensimplebrowser",
    "delegate to another agent": r"task|agent|newtask|delegate.*|.*subagent|(?:spawn|wait|close)agent|sendinput",
    "ask the user": r"ask(?:user|followup)?(?:questions?)?|question|requestuserinput",
    "finish": r"finish|submit|attemptcompletion|(?:mark)?taskcomplete|completetask",
    "attend to a running command": r"writestdin|(?:bash|task|getterminal)output|kill(?:shell|bash)|taskstop",
    "check for problems": r".*geterrors|readlints|.*diagnostics",
    "load instructions or tools": r"(?:activate)?skill|toolsearch|fetch(?:rules|instructions)|slashcommand",
    "take a note": r"think|(?:save|update)?memory",
}


def is_shown_blind(kind: str, origin: str | None) -> bool:
    return (kind, origin or None) in SHOWN_BLIND


def blind_trace(trace: Trace, *, names: Sequence[str] = ()) -> Trace:
    """The steps that remain keep their numbers, so citations mean the same in both views."""
    models = {*trace.models, *(step.model for step in trace.steps if step.model)}
    names = (*names, *identifying_names(models, trace.harness))
    return Trace(
        format="",
        steps=[blind for step in trace.steps if (blind := blind_step(step, names=names))],
        human_turns=trace.human_turns,
        tool_calls=trace.tool_calls,
        failed_tool_calls=trace.failed_tool_calls,
    )


def blind_step(step: Step, *, names: Sequence[str] = ()) -> Step | None:
    if not is_shown_blind(step.kind, step.origin):
        return None
    return Step(
        number=step.number,
        turn=step.turn,
        kind=step.kind,
        origin=step.origin,
        text="Interrupted." if step.origin == Origin.INTERRUPTION else blind_text(step.text, names=names),
        tool=_blind_tool(step.tool, step.number, names) if step.tool else None,
    )


def _blind_tool(tool: ToolCall, number: int, names: Sequence[str]) -> ToolCall:
    subject = blind_text(tool.subject, names=names)
    known = _known_action(tool.name) if tool.kind == ToolKind.OTHER else None
    # Each harness confirms an edit or a plan in its own words, which add nothing to the call itself.
    is_receipt = tool.status == Status.OK and bool(tool.diff if tool.kind == ToolKind.EDIT else known == _PLANNING)
    if tool.kind == ToolKind.OTHER:
        action = known or _in_words(blind_text(tool.name.removeprefix("mcp__"), names=names))
        subject = f"{action}: {subject}" if subject and tool.subject != tool.name else action
        arguments = {"action": action}
        # A harness's argument names identify it; those of a project's own tool explain the values.
        details = _input_lines(tool.arguments, with_keys=not known)
    else:
        arguments = {_SUBJECT_KEYS[tool.kind]: subject}
        is_explained = tool.diff if tool.kind == ToolKind.EDIT else tool.subject
        details = _input_lines({} if is_explained else tool.arguments, with_keys=False)
    if lines := "\n".join(details):
        arguments["input"] = blind_text(lines, names=names)
    return ToolCall(
        name=str(tool.kind),
        kind=tool.kind,
        call_id=f"call-{number}",
        arguments=arguments,
        subject=subject,
        paths=[blind_text(path, names=names) for path in tool.paths],
        diff=blind_text(tool.diff, names=names),
        output=tool.output and ("" if is_receipt else blind_text(tool.output, names=names)),
        status=tool.status,
        exit_code=tool.exit_code,
    )


def _known_action(name: str) -> str | None:
    letters = re.sub("[^a-z]", "", name[:100].lower())
    return next((action for action, pattern in _ACTIONS.items() if re.fullmatch(pattern, letters)), None)


def _in_words(name: str) -> str:
    return " ".join(re.sub(r"[-_.]|(?<=[a-z])(?=[A-Z])", " ", name).lower().split())


def _input_lines(arguments: dict[str, Any], *, with_keys: bool) -> Iterator[str]:
    pending: list[tuple[str, Any]] = [("", arguments)]
    while pending:
        key, value = pending.pop()
        if isinstance(value, dict):
            pending += reversed(value.items())
        elif isinstance(value, list):
            pending += ((key, item) for item in reversed(value))
        elif value not in (None, ""):
            yield f"{key}: {value}" if with_keys else str(value)
