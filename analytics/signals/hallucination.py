"""Did the agent call a tool that does not exist?"""

import re

from analytics.signals.findings import Score, counted, unscored
from traces.formats.model import Status, Step, StepKind, ToolCall, Trace

_NAME = r"[`'\"]?[\w.:/-]{1,100}[`'\"]?"
_UNKNOWN_TOOL = re.compile(
    r"no such tool|unknown (tool|function)\b|unsupported (custom tool )?call:|unavailable tool|invalid tool name"
    rf"|is not a valid tool|no tool named|\b(tool|function):? {_NAME} (is |was )?"
    r"(not found|not registered|not available|does not exist|doesn't exist)",
    re.I,
)
_OPENING_CHARACTERS = 200  # a harness says it at once; further down it is some program's own output
# Their harnesses answer an unknown tool in words that are listed above, and the log keeps the answer.
_REPORTING_FORMATS = ("claude_code", "codex", "gemini_cli", "opencode", "openhands", "inspect_ai")


def no_tool_hallucination(trace: Trace) -> Score:
    if trace.tool_calls is None:
        return unscored("This format does not record tool calls.")
    if invented := [step.number for step in trace.steps if _is_invented(step, trace)]:
        return Score(0.0, f"{counted(len(invented), 'call')} to a tool that does not exist.", steps_against=invented)
    calls = [step.tool for step in trace.steps if step.tool]
    if not calls:
        return unscored("The agent called no tool.")
    if trace.tool_names:
        return Score(1.0, "Every tool called is on the log's tool list, or ran.")
    if trace.format in _REPORTING_FORMATS and any(call.output is not None for call in calls):
        return Score(1.0, "The harness reports unknown tools, and reported none.")
    worked = {call.name for call in calls if call.status is Status.OK or call.exit_code is not None}
    if trace.failed_tool_calls is not None and worked >= {call.name for call in calls}:
        return Score(1.0, "Every tool called ran at least once.")
    return unscored("The log has neither a tool list nor unknown-tool errors to go by.")


def _is_invented(step: Step, trace: Trace) -> bool:
    if step.kind is StepKind.SYSTEM:  # OpenHands keeps only the error of such a call
        return trace.format == "openhands" and bool(_UNKNOWN_TOOL.match(step.text))
    call = step.tool
    if call is None or call.exit_code is not None:
        return False
    if trace.tool_names and call.status is not Status.OK and call.name not in trace.tool_names:
        return True
    return _is_refused(call, is_listed=call.name in (trace.tool_names or ()))


def _is_refused(call: ToolCall, *, is_listed: bool) -> bool:
    opening = (call.output or "")[:_OPENING_CHARACTERS]
    if is_listed or not _UNKNOWN_TOOL.search(opening):
        return False
    # opencode turns such a call into one to "invalid". Otherwise the refusal names the tool, unlike a file's text.
    return call.name == "invalid" or bool(
        re.search(rf"(?<![\w-]){re.escape(call.name)}(?![\w-])", opening.partition("\n")[0])
        or (call.status is Status.ERROR and _UNKNOWN_TOOL.match(opening.removeprefix("Error: ")))
    )
