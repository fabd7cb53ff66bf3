"""Codex rollout files, from the CLI and the IDE extension."""

import re
from collections.abc import Iterator

from traces.formats import diffs
from traces.formats.builder import TraceBuilder
from traces.formats.content import known_usage, text_of
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace, Usage
from traces.formats.values import Record, decoded, first_string, integer, mapping, moment, number, string

INJECTED = re.compile(
    r"# AGENTS\.md instructions|Warning: |<(environment_context|user_instructions|skill|user_shell_command|user_action"
    r"|subagent_notification|INSTRUCTIONS|recommended_plugins|goal_context|codex_\w+|hook_prompt)\b"
)
HEADER_START = ("Chunk ID:", "Exit code:", "Wall time:")
EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
WALL_TIME = re.compile(r"^Wall time: (\d{1,9}(?:\.\d+)?) seconds", re.MULTILINE)
FAILURE = re.compile(
    r"(apply_patch verification|\w+) failed\b|failed to parse function|unsupported call|execution error"
    r"|failed in sandbox"
)
REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
BARE_ITEMS = ("message", "reasoning", "function_call", "function_call_output", "local_shell_call")


def detect(document: Document) -> bool:
    head = document.head
    enveloped = any(record.get("type") in ("session_meta", "response_item") and "payload" in record for record in head)
    return enveloped or any(record.get("record_type") == "state" for record in head)


def read(document: Document) -> Iterator[Trace]:
    rollout = _Rollout(TraceBuilder(document, "codex", "Codex"))
    for source, record in document.records():
        rollout.builder.source, rollout.builder.time = source, moment(record, "timestamp")
        rollout.add(record)
    yield rollout.finish()


class _Rollout:
    def __init__(self, builder: TraceBuilder) -> None:
        self.builder = builder
        self.reply_start: int | None = None
        self.totals: Record = {}
        # A typed message comes twice, as a response item and as an event, in either order.
        self.unpaired: dict[str, Step] = {}
        self.shown: set[int] = set()  # numbers of the steps that had an event

    def finish(self) -> Trace:
        # Where the file has events, a user item without one is context under a tag that we do not know.
        for step in self.builder.steps if self.shown else []:
            if step.origin is Origin.HUMAN and step.number not in self.shown:
                step.origin = Origin.INJECTED
        return self.builder.finish()

    def add(self, record: Record) -> None:
        builder, payload, record_type = self.builder, mapping(record, "payload"), string(record, "type")
        if record_type == "response_item" or record_type in BARE_ITEMS:
            self._add_item(payload or record)
        elif record_type == "event_msg":
            self._add_event(payload)
        elif record_type == "session_meta":
            if not builder.trace.session_id:
                builder.trace.session_id = string(payload, "id")
                builder.trace.harness_version = string(payload, "cli_version")
                builder.system(text_of(payload.get("base_instructions")))
        elif record_type == "turn_context":
            builder.use_model(string(payload, "model"))
        elif record_type == "compacted":
            builder.user(string(payload, "message") or "The earlier conversation was compacted.", Origin.SUMMARY)
        elif "role" in payload or "call_id" in payload:
            builder.skip_message(record_type)
        elif record_type:
            builder.skip(record_type)

    def _add_item(self, item: Record) -> None:
        builder, item_type, start = self.builder, string(item, "type"), len(self.builder.steps)
        if item_type == "message" and item.get("role") == "user":
            self._add_user_item(text_of(item.get("content")).strip())
        elif item_type == "message":
            (builder.agent if item.get("role") == "assistant" else builder.system)(text_of(item.get("content")))
        elif item_type == "reasoning":
            builder.reasoning(text_of(item.get("content") or item.get("summary")))
        elif item_type.endswith("_call"):
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            name = string(item, "name") or item_type.removesuffix("_call")
            call = builder.call(name, arguments, string(item, "call_id"))
            if item_type == "web_search_call" and item.get("status") == "completed":
                call.status = Status.OK
        elif item_type.endswith("_output"):
            if answered := builder.called(string(item, "call_id")):
                add_output(builder, answered, text_of(item.get("output", item.get("tools"))))
        elif item_type != "ghost_snapshot":
            builder.skip_message(item_type)
        if len(builder.steps) > start and builder.steps[start].kind not in (StepKind.USER, StepKind.SYSTEM):
            self.unpaired.clear()
            self.reply_start = start if self.reply_start is None else self.reply_start

    def _add_user_item(self, text: str) -> None:
        if text.startswith("<turn_aborted>"):
            if not any(step.origin is Origin.INTERRUPTION for step in self.builder.steps[-1:]):
                self.builder.user("Interrupted.", Origin.INTERRUPTION)
        elif INJECTED.match(text):
            self.builder.user(text, Origin.INJECTED)
        else:
            self._add_typed(re.sub(r"</?image\b[^>\n]{0,300}>\n?", "", text), stream="item", other="event")

    def _add_typed(self, text: str, *, stream: str, other: str) -> None:
        text = REQUEST_HEADING.split(text, maxsplit=1)[-1]  # the IDE puts open files and selections first
        text, step = text.strip(), self.unpaired.pop(other, None)
        if step is None:
            step = self.unpaired[stream] = self.builder.add(StepKind.USER, text, Origin.HUMAN)
        elif stream == "event" and text not in step.text:
            step.text = text
        if stream == "event":
            self.shown.add(step.number)

    def _add_event(self, event: Record) -> None:
        builder, event_type = self.builder, string(event, "type")
        call = builder.calls.get(string(event, "call_id"))
        if event_type == "user_message":
            self._add_typed(string(event, "message"), stream="event", other="item")
        elif event_type == "token_count":
            totals = mapping(event, "info", "total_token_usage")
            if totals and totals != self.totals:
                self.totals, builder.trace.usage = totals, _usage(totals)
                if self.reply_start is not None:
                    builder.charge(self.reply_start, _usage(mapping(event, "info", "last_token_usage")))
                self.reply_start = None
        elif event_type == "turn_aborted":
            self._add_user_item("<turn_aborted>")
        elif event_type == "error":
            builder.system(string(event, "message"))
        elif event_type == "thread_rolled_back":
            builder.system("The conversation was rolled back to an earlier turn.")
        elif event_type == "patch_apply_end" and call:
            changes = mapping(event, "changes")
            call.diff = "".join(_change(path, mapping(changes, path)) for path in changes) or call.diff


def _usage(tokens: Record) -> Usage | None:
    return known_usage(*(integer(tokens, f"{key}_tokens") for key in ("input", "cached_input", "output")))


def _change(path: str, change: Record) -> str:
    if change.get("type") == "add":
        return diffs.written(path, string(change, "content"))
    if change.get("type") == "delete":
        return diffs.file_diff(path, [diffs.replacement(string(change, "content"), "")], deleted=True)
    return diffs.file_diff(path, diffs.hunks_in(string(change, "unified_diff")), to=first_string(change, "move_path"))


def add_output(builder: TraceBuilder, call: ToolCall, output: str) -> None:
    wrapped = decoded(output) if output.startswith('{"output"') else None
    if metadata := mapping(wrapped, "metadata"):
        builder.answer(call, string(wrapped, "output"), exit_code=integer(metadata, "exit_code"))
        call.seconds = number(metadata, "duration_seconds")
    elif "aborted by user" in output[:60] and "\nOutput:" not in output:
        builder.answer(call, output, Status.CANCELLED)
    elif output.startswith(HEADER_START) or (output.startswith("Command: ") and "\nChunk ID: " in output):
        header, _, body = output.partition("\nOutput:")
        exit_code, wall_time = EXIT_CODE.search(header), WALL_TIME.search(header)
        status = Status.UNKNOWN if call.kind is ToolKind.SHELL and not exit_code else Status.OK  # still running
        builder.answer(call, body.removeprefix("\n"), status, int(exit_code[1]) if exit_code else None)
        call.seconds = float(wall_time[1]) if wall_time else None
    elif "rejected by user" in output[:200]:
        builder.answer(call, output, Status.REJECTED)
    else:
        builder.answer(call, output, Status.ERROR if FAILURE.match(output) else Status.OK)


FORMAT = Format(
    name="codex",
    title="Codex",
    hint="Take the rollout-*.jsonl file from ~/.codex/sessions/<year>/<month>/<day>/.",
    rank=80,
    detect=detect,
    read=read,
)
