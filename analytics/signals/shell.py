"""Sorts shell calls into clean, exempt and failed, and follows the agent's recovery from each failure."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from analytics.signals.commands import failed_programs, only_looks, pipelines, programs
from analytics.signals.definitions import Signal
from analytics.signals.findings import CallClass, Score, ShellCall, counted, unscored
from traces.formats.model import Status, Step, ToolCall, ToolKind, Trace

SHELL_SIGNALS = (Signal.BASH_RELIABILITY, Signal.FIRST_TRY_RELIABILITY, Signal.BASH_RECOVERY)
CAUSES = {
    "success": (CallClass.CLEAN, "it succeeded"),
    "answer": (CallClass.CLEAN, "exit 1 is this program's answer"),
    "failing_tests": (CallClass.EXEMPT, "the tests ran, and some failed"),
    "outside_fault": (CallClass.EXEMPT, "a network, quota, disk or service fault"),
    "stopped": (CallClass.EXEMPT, "the user stopped or refused it"),
    "unknown_status": (CallClass.EXEMPT, "its status is unknown"),
    "syntax": (CallClass.FAILURE, "bad syntax"),
    "unknown_command": (CallClass.FAILURE, "unknown command"),
    "timeout": (CallClass.FAILURE, "it timed out"),
    "error": (CallClass.FAILURE, "it ended with an error"),
}
# These formats mark a tool that raised an error. A command that exits with 1 looks like any other.
_STATUS_IGNORES_EXIT = ("inspect_ai", "otel_genai")
_ANSWERING = frozenset(
    {"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "findstr", "diff", "cmp", "test", "[", "[[", "pgrep", "which"}
    | {"git grep", "git diff", "git check-ignore"}
)
_INTERRUPTED_EXIT, _TIMEOUT_EXIT, _NOT_FOUND_EXIT = 130, 124, 127
_READ_CHARACTERS = 6000  # from each end of the output
_LAST_WORDS = 1500  # a fault that ended the command is named near the end

_SHELL = r"^(?:\S{0,40}/)?(?:(?:ba|z|da)?sh|\(eval\)):.{0,60}?"
_SYNTAX = re.compile(rf"{_SHELL}(syntax error|unexpected EOF|parse error|unmatched|bad substitution)", re.I | re.M)
_BAD_PATH = re.compile(
    rf"{_SHELL}(not found|no matches found)|^\S{{1,40}}: .{{0,300}}No such file or directory", re.I | re.M
)
_TIMEOUT = re.compile(r"\b(command|process|execution)\b.{0,400}timed out|timed out after \d", re.I)
_FAILING_TESTS = re.compile(
    r"\b[1-9]\d{0,6} (tests? |specs? )?(failed|failing)\b(?! to)"  # pytest, Jest, Vitest, Mocha, cargo, CTest
    r"|^FAILED (\((failures|errors)=|\S{1,300}::)"  # unittest, pytest
    r"|^ {0,20}--- FAIL: |^FAIL\t\S{1,300}\t[\d.]{1,12}s"  # Go
    r"|\b(Failures|Failed): {1,8}[1-9]|Tests run: \d{1,7}, Failures: 0, Errors: [1-9]"  # JUnit, PHPUnit, dotnet
    r"|\b(examples?|tests?|assertions), [1-9]\d{0,6} failures?"  # RSpec, ExUnit, Minitest
    r"|^[#ℹ] fail [1-9]|^not ok \d|^ {0,4}[1-9]\d{0,6} fail$",  # Node, TAP, Bun
    re.M,
)
_OUTSIDE_FAULT = re.compile(
    r"could not resolve (host|proxy)|temporary failure (in name resolution|resolving)|name or service not known"
    r"|network is unreachable|no route to host|connection (refused|reset|timed out)|(failed|unable) to connect to"
    r"|\b(ECONNREFUSED|ECONNRESET|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|ENOSPC)\b|tls handshake timeout|i/o timeout"
    r"|read timed out|rate limit (exceeded|reached)|too many requests|quota exceeded|no space left on device"
    r"|bad gateway|service (temporarily )?unavailable|gateway time-?out|returned error: (429|5\d\d)"
    r"|cannot connect to the docker daemon|无法解析主机|拒绝连接|连接超时|网络不可达|设备上没有空间",
    re.I,
)
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m|\r")


@dataclass(frozen=True, slots=True)
class _Call:
    sorted: ShellCall
    turn: int
    tool: ToolCall


@dataclass(slots=True)
class _Episode:
    first: int  # places among the shell calls
    programs: set[str]
    only_looked: bool
    last: int | None = None  # the call that mended it


def shell_findings(trace: Trace) -> tuple[list[ShellCall], dict[Signal, Score]]:
    calls = list(_sorted_calls(trace))
    counts = [call.sorted for call in calls]
    if reason := _why_unscored(trace, calls):
        return counts, dict.fromkeys(SHELL_SIGNALS, unscored(reason))
    episodes = _episodes(calls)
    recovering = _made_while_recovering(calls, episodes)
    return counts, {
        Signal.BASH_RELIABILITY: _reliability(counts),
        Signal.FIRST_TRY_RELIABILITY: _reliability([c for place, c in enumerate(counts) if place not in recovering]),
        Signal.BASH_RECOVERY: _recovery(counts, episodes),
    }


def _why_unscored(trace: Trace, calls: Sequence[_Call]) -> str:
    if trace.tool_calls is None:
        return "This format does not record tool calls."
    if not calls:
        return "The agent made no shell call."
    if all(call.sorted.cause == "unknown_status" for call in calls):
        return "This log does not say whether its commands failed."
    if all(call.sorted.kind is CallClass.EXEMPT for call in calls):
        return "Every shell call is exempt."
    return ""


def _sorted_calls(trace: Trace) -> Iterator[_Call]:
    commands = _commands(trace)
    has_exit_codes = any(tool.exit_code == 0 for _, tool in commands)
    # A log that shows only its successes would give a perfect score.
    tells = trace.failed_tool_calls is not None and (has_exit_codes or trace.format not in _STATUS_IGNORES_EXIT)
    for step, tool in commands:
        cause = _cause(tool, has_exit_codes=has_exit_codes) if tells else "unknown_status"
        yield _Call(ShellCall(step.number, CAUSES[cause][0], cause), step.turn, tool)


def _commands(trace: Trace) -> list[tuple[Step, ToolCall]]:
    """Codex leaves a slow command running and polls it. That is one call, at the step that reports its end."""
    commands: dict[int, tuple[Step, ToolCall]] = {}
    unfinished: list[int] = []
    polled: dict[str, int | None] = {}
    for step in trace.steps:
        if not (tool := step.tool) or tool.kind is not ToolKind.SHELL or "python" in tool.name.lower():
            continue
        if tool.name == "write_stdin":
            if (session := str(tool.arguments.get("session_id"))) not in polled:
                polled[session] = unfinished.pop() if unfinished else None
            if tool.exit_code is None:
                continue
            started = commands.pop(polled.pop(session) or 0, None)
            tool = replace(tool, subject=started[1].subject if started else "")
        elif tool.status is Status.UNKNOWN:
            unfinished.append(step.number)
        commands[step.number] = step, tool
    return list(commands.values())


def _cause(tool: ToolCall, *, has_exit_codes: bool) -> str:
    if tool.status in (Status.REJECTED, Status.CANCELLED) or tool.exit_code == _INTERRUPTED_EXIT:
        return "stopped"
    if tool.status is Status.UNKNOWN:
        return "unknown_status"
    if tool.status is Status.OK:  # without a code where others have one, it went into the background
        return "unknown_status" if tool.exit_code is None and has_exit_codes else "success"
    output = _ends_of(tool)
    if _SYNTAX.search(output):
        return "syntax"
    if tool.exit_code == _NOT_FOUND_EXIT:
        return "unknown_command"
    if tool.exit_code == 1 and _is_answer(tool.subject, output):
        return "answer"
    if tool.exit_code == _TIMEOUT_EXIT:
        return "timeout"
    if _FAILING_TESTS.search(output):
        return "failing_tests"
    if _OUTSIDE_FAULT.search(output[-_LAST_WORDS:]):
        return "outside_fault"
    return "timeout" if _TIMEOUT.search(output[-_LAST_WORDS:]) else "error"


def _ends_of(tool: ToolCall) -> str:
    output = tool.output or ""
    if len(output) > 2 * _READ_CHARACTERS:
        output = f"{output[:_READ_CHARACTERS]}\n{output[-_READ_CHARACTERS:]}"
    return _COLOUR.sub("", output)


def _is_answer(command: str, output: str) -> bool:
    """A pipeline's status is its last program's. In a list, any pipeline may have set it, unless one complained."""
    last = [pipeline[-1] for pipeline in pipelines(command)]
    if not last or _BAD_PATH.search(output) or "Traceback (most recent call last)" in output:
        return False
    return last[-1] in _ANSWERING or (not output.strip() and not _ANSWERING.isdisjoint(last))


def _episodes(calls: Sequence[_Call]) -> list[_Episode]:
    """A further failure of the same program lengthens its episode. Another program's failure opens its own."""
    episodes: list[_Episode] = []
    open_for: dict[str, _Episode] = {}  # by program
    for place, call in enumerate(calls):
        if call.sorted.kind is CallClass.FAILURE:
            failed = failed_programs(call.tool.subject, _ends_of(call.tool))
            if failed and failed.isdisjoint(open_for):
                episodes.append(_Episode(place, failed, only_looks(call.tool.subject)))
                open_for |= dict.fromkeys(failed, episodes[-1])
        elif open_for and call.sorted.cause in ("success", "answer", "failing_tests"):
            for name in programs(call.tool.subject):
                if (episode := open_for.get(name)) and (episode.only_looked or not only_looks(call.tool.subject)):
                    episode.last = place
                    for mended in episode.programs:
                        del open_for[mended]
    return episodes


def _made_while_recovering(calls: Sequence[_Call], episodes: Sequence[_Episode]) -> set[int]:
    """An episode that is never mended covers the rest of its turn, so that it cannot blank out a long session."""
    turn_ends = {call.turn: place for place, call in enumerate(calls)}
    places: set[int] = set()
    covered = 0
    for episode in episodes:
        last = turn_ends[calls[episode.first].turn] if episode.last is None else episode.last
        places.update(range(max(episode.first, covered) + 1, last + 1))
        covered = max(covered, last)
    return places


def _reliability(calls: Sequence[ShellCall]) -> Score:
    clean = [call.step for call in calls if call.kind is CallClass.CLEAN]
    failed = [call.step for call in calls if call.kind is CallClass.FAILURE]
    total = len(clean) + len(failed)
    exempt = f" {len(calls) - total:,} more exempt ({1 - total / len(calls):.0%} of all)." if total < len(calls) else ""
    return Score(len(clean) / total, f"{len(failed):,} of {counted(total, 'call')} failed.{exempt}", clean, failed)


def _recovery(calls: Sequence[ShellCall], episodes: Sequence[_Episode]) -> Score:
    if not episodes and any(call.kind is CallClass.FAILURE for call in calls):
        return unscored("The failed commands are too broken to name a program that could run again.")
    if not episodes:
        return unscored("No command failed, so there was nothing to recover from.")
    mended = [(episode.first, episode.last) for episode in episodes if episode.last is not None]
    return Score(
        sum(1 / (last - first) for first, last in mended) / len(episodes),
        f"{len(mended):,} of {counted(len(episodes), 'failure')} mended by a later run of the same program.",
        sorted({calls[last].step for _, last in mended}),
        [calls[episode.first].step for episode in episodes],
    )
