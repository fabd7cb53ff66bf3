"""SWE-agent trajectories."""

import re
import shlex
from collections.abc import Iterator

from traces.formats import diffs
from traces.formats.builder import TraceBuilder
from traces.formats.content import known_usage, text_of
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Status, ToolCall, Trace
from traces.formats.values import Record, decoded, integer, mapping, mappings, number, string

POSITIONAL_ARGUMENTS = {
    "open": ("path", "line"),
    "create": ("path",),
    "insert": ("text", "line"),
    "edit": ("search", "replace"),
    "find_file": ("file_name", "dir"),
    "search_dir": ("search_term", "dir"),
    "search_file": ("search_term", "path"),
    "str_replace_editor": ("command", "path"),
    "goto": ("line",),
    "scroll_up": (),
    "scroll_down": (),
    "submit": (),
}
LINE_EDIT = re.compile(r"edit (\d{1,9}):(\d{1,9})\n")
LONGEST_SPLIT = 200_000  # shlex is slow on long words


def _is_run(record: Record) -> bool:
    from_agent = any("agent" in message and "role" in message for message in mappings(record, "history"))
    return "history" in record and ("trajectory" in record or from_agent)


def read(document: Document) -> Iterator[Trace]:
    for run in (record for _, record in document.records() if _is_run(record)):
        builder = TraceBuilder(document, "swe_agent", "SWE-agent")
        builder.trace.harness_version = string(run, "info", "swe_agent_version")
        builder.use_model(string(decoded(run.get("replay_config")), "agent", "model", "name"))
        history = mappings(run, "history")
        history = [message for message in history if not message.get("is_demo")] or history
        for role, add in (("system", builder.system), ("user", builder.user)):
            add(next((text_of(message.get("content")) for message in history if message.get("role") == role), ""))
        shown: dict[int, str] = {}
        for position, step in enumerate(mappings(run, "trajectory") or _steps_from(history), 1):
            builder.source = f"step {position}"
            builder.agent(string(step, "thought"))
            if action := string(step, "action").strip():
                output = string(step, "observation")
                call = _add_call(builder, action, string(decoded(step.get("state")), "open_file"), shown)
                builder.answer(call, output, Status.UNKNOWN)
                call.seconds = number(step, "execution_time")
                if output.startswith("[File: "):
                    shown = {int(line): text for line, text in re.findall(r"(?m)^(\d{1,9}):([^\r\n]*)", output)}
        stats = mapping(run, "info", "model_stats")
        if sent := integer(stats, "tokens_sent"):
            cost = number(stats, "instance_cost")
            builder.trace.usage = known_usage(sent, None, integer(stats, "tokens_received"), cost)
        yield builder.finish(knows_failures=False)


def _steps_from(history: list[Record]) -> list[Record]:
    return [
        message | {"observation": text_of(following.get("content"))}
        for message, following in zip(history, [*history[1:], {}], strict=False)
        if message.get("role") == "assistant"
    ]


def _add_call(builder: TraceBuilder, action: str, open_file: str, shown: dict[int, str]) -> ToolCall:
    """`shown` holds the lines last on the agent's screen, which is where an edit by line numbers finds the old text."""
    if edit := LINE_EDIT.match(action):
        first, last = int(edit[1]), int(edit[2])
        new = action[edit.end() :].removesuffix("end_of_edit")
        call = builder.call("edit", {"path": open_file, "start_line": first, "end_line": last, "text": new})
        old = "".join(f"{text}\n" for line, text in shown.items() if first <= line <= last)
        call.diff = diffs.file_diff(open_file, [diffs.replacement(old, new, first)])
        return call
    name = action.split(maxsplit=1)[0]
    try:
        words = shlex.split(action)[1:] if name in POSITIONAL_ARGUMENTS and len(action) < LONGEST_SPLIT else None
    except ValueError:
        words = None
    if words is None:
        return builder.call("bash", {"command": action})
    arguments = dict(zip(POSITIONAL_ARGUMENTS[name], words, strict=False))
    arguments |= {flag[2:]: value for flag, value in zip(words[2::2], words[3::2], strict=False) if flag[:2] == "--"}
    return builder.call(name, {"path": open_file} | arguments if name in ("edit", "insert") else arguments)


FORMAT = Format(
    name="swe_agent",
    title="SWE-agent",
    hint="Take the .traj file from trajectories/<user>/<run>/<instance>/.",
    rank=40,
    detect=lambda document: any(map(_is_run, document.head)),
    read=read,
)
