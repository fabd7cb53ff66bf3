"""Claude Code session files."""

import re
from collections.abc import Iterator

from traces.formats import diffs
from traces.formats.builder import TraceBuilder
from traces.formats.chat import add_reply, blocks_of
from traces.formats.content import api_usage, origin_of, text_of, without_context
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.limits import TraceError
from traces.formats.model import Origin, Status, Step, ToolCall, ToolKind, Trace
from traces.formats.values import Record, integer, mapping, mappings, moment, number, sequence, string

BOOKKEEPING = {"progress", "summary", "file-history-snapshot", "pr-link", "custom-title", "last-prompt", "ai-title"}
EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\n?")
REJECTED = ("The user doesn't want to proceed with this tool use", "The user doesn't want to take this action")
CANCELLED = ("[Request interrupted by user", "Sibling tool call errored", "Cancelled: parallel tool call")
REJECTION_REASON = re.compile(r"the user said:\n|reason for the rejection: ?")


def detect(document: Document) -> bool:
    return any({"parentUuid", "sessionId", "type"} <= record.keys() for record in document.head)


def read(document: Document) -> Iterator[Trace]:
    session = _Session(TraceBuilder(document, "claude_code", "Claude Code"))
    has_sidechain = False
    for source, record in document.records():
        if record.get("isSidechain"):
            has_sidechain = True
        else:
            session.add(source, record)
    if has_sidechain and not session.builder.steps:
        raise TraceError("This Claude Code file holds only a subagent's work. Upload the main session's file.")
    yield session.finish()


class _Session:
    def __init__(self, builder: TraceBuilder) -> None:
        self.builder = builder
        self.seen: set[str] = set()
        self.reply_starts: dict[str, Step] = {}
        self.queued: dict[str, Step] = {}
        self.delivered: set[int] = set()  # numbers of queued steps that later arrived as messages of their own

    def add(self, source: str, record: Record) -> None:
        builder, trace = self.builder, self.builder.trace
        if uuid := string(record, "uuid"):
            if uuid in self.seen:
                return
            self.seen.add(uuid)
        builder.source, builder.time = source, moment(record, "timestamp")
        trace.session_id = trace.session_id or string(record, "sessionId")
        trace.harness_version = trace.harness_version or string(record, "version")
        record_type = string(record, "type")
        if record_type == "assistant":
            self._add_reply(mapping(record, "message"))
        elif record_type == "user":
            self._add_user_record(record)
        elif record_type == "system":
            builder.system(string(record, "content"))
        elif record_type == "queue-operation":
            if record.get("operation") == "enqueue":
                self._add_queued(text_of(record.get("content")))
        elif string(record, "attachment", "type") == "queued_command":
            self._add_queued(text_of(record["attachment"].get("prompt")))
        elif "content" in mapping(record, "message"):
            builder.skip_message(record_type)
        elif record_type not in BOOKKEEPING:
            builder.skip(record_type)

    def _add_queued(self, text: str) -> None:
        text = without_context(text)
        if (
            text
            and text not in self.queued
            and origin_of(text) is Origin.HUMAN
            and not re.match(r"/[\w:-]+( |$)", text)
        ):
            self.builder.user(text, Origin.ASIDE)
            self.queued[text] = self.builder.steps[-1]

    def _add_reply(self, message: Record) -> None:
        builder = self.builder
        if message.get("model") == "<synthetic>":
            builder.system(text_of(message.get("content")))
            return
        builder.use_model(string(message, "model"))
        start = len(builder.steps)
        blocks = [block for block in blocks_of(message.get("content")) if string(block, "id") not in builder.calls]
        add_reply(builder, {"content": blocks})
        # The lines of one reply repeat its usage, and only the last has the full output count.
        reply = string(message, "id") or str(builder.source)
        if len(builder.steps) > start:
            self.reply_starts.setdefault(reply, builder.steps[start])
        if first := self.reply_starts.get(reply):
            first.usage = api_usage(mapping(message, "usage")) or first.usage

    def _add_user_record(self, record: Record) -> None:
        builder = self.builder
        said = []
        blocks = blocks_of(mapping(record, "message").get("content"))
        for block in blocks:
            if block.get("type") != "tool_result":
                said.append(text_of(block))
            elif (call := builder.called(string(block, "tool_use_id"))) and call.output is None:
                output = text_of(block.get("content"))
                add_tool_result(builder, call, output, bool(block.get("is_error")), mapping(record, "toolUseResult"))
        if record.get("isCompactSummary"):
            builder.user("\n".join(said), Origin.SUMMARY)
        elif record.get("isMeta") or "planContent" in record:
            builder.user("\n".join(said), Origin.INJECTED)
        else:
            # Text beside a result was typed into the prompt that approved the call.
            texts = [text for block_text in said if (text := without_context(block_text))]
            self._add_said(texts, stands_alone=len(said) == len(blocks))

    def _add_said(self, texts: list[str], *, stands_alone: bool) -> None:
        for text in texts:
            if origin_of(text) is not Origin.HUMAN:
                self.builder.user(text, origin_of(text))
        typed = [text for text in texts if origin_of(text) is Origin.HUMAN]
        self.builder.user(
            "\n\n".join(typed), Origin.HUMAN if stands_alone and set(typed) != {"[image]"} else Origin.ASIDE
        )
        self.delivered.update(self.queued.pop(text).number for text in typed if text in self.queued)

    def finish(self) -> Trace:
        steps = self.builder.steps
        steps[:] = [step for step in steps if step.number not in self.delivered]
        return self.builder.finish()


def add_tool_result(builder: TraceBuilder, call: ToolCall, output: str, is_error: bool, detail: Record) -> None:
    """`detail` is the structured form of the result, which Claude Code keeps beside the text."""
    if output.rstrip().endswith("</system-reminder>"):
        before, found, _ = output.rpartition("\n<system-reminder>")
        output = before.rstrip("\n") if found else output
    if output.startswith("<tool_use_error>"):
        output = output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    if (milliseconds := number(detail, "durationMs") or number(detail, "totalDurationMs")) is not None:
        call.seconds = milliseconds / 1000
    if not is_error:
        ended = call.kind is ToolKind.SHELL and not (detail.get("backgroundTaskId") or detail.get("interrupted"))
        # A code that the harness explains away, such as grep's 1, is not recorded.
        exit_code = 0 if ended and not detail.get("returnCodeInterpretation") else None
        builder.answer(call, output, Status.CANCELLED if detail.get("interrupted") else Status.OK, exit_code)
        call.diff = _applied_diff(call, detail) or call.diff
        builder.user("\n".join(map(text_of, mapping(detail, "answers").values())), Origin.ASIDE)
        return
    builder.count_as_failed(call)
    if output.startswith(REJECTED):
        builder.answer(call, "", Status.REJECTED)
        reason = "".join(REJECTION_REASON.split(output, maxsplit=1)[1:])
        builder.user(reason.partition("\n\nNote: The user's next message")[0], Origin.ASIDE)
    elif output.startswith(CANCELLED):
        builder.answer(call, output, Status.CANCELLED)
    elif exit_line := EXIT_CODE.match(output):
        builder.answer(call, output[exit_line.end() :], Status.ERROR, int(exit_line[1]))
    else:
        builder.answer(call, output, Status.ERROR)


def _applied_diff(call: ToolCall, detail: Record) -> str:
    hunks = [
        diffs.hunk(
            [line for line in sequence(patch, "lines") if isinstance(line, str)],
            integer(patch, "oldStart") or 1,
            integer(patch, "newStart") or 1,
        )
        for patch in mappings(detail, "structuredPatch")
    ]
    return diffs.file_diff(call.paths[0], hunks) if call.paths else ""


FORMAT = Format(
    name="claude_code",
    title="Claude Code",
    hint="Take the session's .jsonl file from ~/.claude/projects/<project>/. The text from /export is not enough.",
    rank=90,
    detect=detect,
    read=read,
)
