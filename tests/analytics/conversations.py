"""Conversations written in a line: each string is a message, and the agent's turns stand between them."""

from datetime import UTC, datetime, timedelta

from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace

EDIT, TALK, STOPPED, BAD_CALL, GOOD_CALL = range(5)
COMPLAINT, CORRECTION = "Still broken, same error.", "No, that's wrong. Change the parser instead."
PRAISE, NUDGE, REQUEST, QUIT = "That works, thanks!", "Continue.", "Now add a login page.", "I give up."


def conversation(*parts, seconds=10, **header):
    steps, turn, start = [], 0, datetime(2026, 1, 1, tzinfo=UTC)

    def add(kind, text="", **values):
        steps.append(
            Step(len(steps) + 1, turn, kind, text, time=start + timedelta(seconds=seconds * len(steps)), **values)
        )

    for part in ("Fix the parser.", *parts):
        if isinstance(part, str):
            turn += 1
            add(StepKind.USER, part, origin=Origin.HUMAN)
        elif part == EDIT:
            add(StepKind.TOOL, tool=ToolCall("Edit", ToolKind.EDIT, subject="a.py", output="", status=Status.OK))
        elif part == TALK:
            add(StepKind.AGENT, "Here is where I am.")
        elif part == STOPPED:
            add(StepKind.USER, origin=Origin.INTERRUPTION)
        else:
            status, code = (Status.ERROR, 127) if part == BAD_CALL else (Status.OK, 0)
            add(
                StepKind.TOOL,
                tool=ToolCall("Bash", ToolKind.SHELL, subject="mk", output="", status=status, exit_code=code),
            )
    calls = sum(step.tool is not None for step in steps)
    counts = {"human_turns": turn, "tool_calls": calls, "failed_tool_calls": parts.count(BAD_CALL)}
    return Trace("atif", steps, **counts | header)
