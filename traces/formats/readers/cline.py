"""Cline and Roo Code tasks, with calls as XML in the reply or as native blocks."""

import re
from collections import deque
from collections.abc import Iterator

from traces.formats.builder import TraceBuilder
from traces.formats.chat import add_reply, blocks_of, conversations, head_messages
from traces.formats.content import between, known_usage, text_of, without_context
from traces.formats.document import Document
from traces.formats.format import Format
from traces.formats.model import Origin, Status, ToolCall, Trace
from traces.formats.values import Record, decoded, integer, mapping, mappings, moment, number, string

TOOLS = """
    execute_command read_file write_to_file replace_in_file apply_diff insert_content search_and_replace edit_file
    search_files list_files list_code_definition_names codebase_search browser_action use_mcp_tool access_mcp_resource
    ask_followup_question attempt_completion switch_mode new_task fetch_instructions update_todo_list plan_mode_respond
    load_mcp_documentation web_fetch run_slash_command generate_image condense"""
ELEMENT = re.compile(rf"<(thinking|{'|'.join(TOOLS.split())})>")
PARAMETER = re.compile(r"<([a-z_]{1,30})>")
RESULT_HEADER = re.compile(r"\[[a-z_]+\b.*\] Result:\s*", re.DOTALL)
# Output may quote these tags, so they count only at the start of a block or after the harness's own lead-in.
TYPED = re.compile(
    r"\s*(?:(?:New instructions for task continuation|\[TASK RESUMPTION\]|The user (?:has provided|provided|denied"
    r"|approved)|New message to respond to)[^<]{0,2000})?<(task|feedback|answer|user_message)>"
)
FAILURE = ("The tool execution failed with the following error", "Command execution was not successful")
EXIT_CODE = re.compile(r"Exit code: (-?\d{1,10})")


def detect(document: Document) -> bool:
    return any(
        "modelInfo" in message or "<environment_details>" in text_of(message.get("content"))
        for message in head_messages(document)
    )


def read(document: Document) -> Iterator[Trace]:
    for wrapper, messages in conversations(document):
        builder = TraceBuilder(document, "cline", "Cline or Roo Code")
        builder.trace.session_id = string(wrapper, "sessionId")
        builder.system(string(wrapper, "system_prompt"))
        task = _Task(builder, wraps=any("<environment_details>" in text_of(m.get("content")) for m in messages))
        for position, message in enumerate(messages, 1):
            builder.source, builder.time = f"message {position}", moment(message, "ts")
            if message.get("role") == "assistant":
                task.add_reply(message)
            elif message.get("role") == "user":
                task.add_user_message(blocks_of(message.get("content")))
            else:
                builder.skip_message(string(message, "role") or string(message, "type"))
        yield builder.finish(knows_humans=not task.may_hold_reports)


class _Task:
    def __init__(self, builder: TraceBuilder, *, wraps: bool) -> None:
        self.builder = builder
        self.wraps = wraps  # whether typed text comes inside tags
        self.waiting: deque[ToolCall] = deque()
        self.has_delegated = False
        self.may_hold_reports = False

    def add_reply(self, message: Record) -> None:
        builder, start = self.builder, len(self.builder.steps)
        builder.use_model(string(message, "modelInfo", "id"))
        if message.get("isSummary"):
            builder.user(text_of(message.get("content")), Origin.SUMMARY)
            return
        for block in blocks_of(message.get("content")):
            if block.get("type") == "text" and self.wraps:
                self._add_marked_up(string(block, "text"))
            else:
                add_reply(builder, {"content": [block]})
        self.waiting = deque(step.tool for step in builder.steps[start:] if step.tool)
        for call in self.waiting:
            self.has_delegated |= call.name == "new_task"
            if call.name in ("attempt_completion", "plan_mode_respond", "ask_followup_question"):
                builder.agent("".join(string(call.arguments, key) for key in ("result", "response", "question")))
        metrics = mapping(message, "metrics")
        counts = [integer(metrics, f"{key}Tokens") for key in ("input", "cacheRead", "output")]
        builder.charge(start, known_usage(counts[0], counts[1], counts[2], number(metrics, "cost")))

    def _add_marked_up(self, text: str) -> None:
        position = 0
        for start, end, name, body in _elements(ELEMENT, text):
            self.builder.agent(text[position:start])
            if name == "thinking":
                self.builder.reasoning(body)
            else:
                self.builder.call(name, _parameters(body))
            position = end
        self.builder.agent(text[position:])

    def add_user_message(self, blocks: list[Record]) -> None:
        call, said = None, []
        for block in blocks:
            text = text_of(block)
            if block.get("type") == "tool_result":
                if answered := self.builder.called(string(block, "tool_use_id")):
                    self._add_native_result(answered, block)
            elif not self.wraps:
                said.append(block)
            elif text.lstrip().startswith("<environment_details>"):
                self.builder.use_model(between(text.rpartition("# Current Mode")[2], "<model>", "</model>") or "")
                call = None
            elif header := RESULT_HEADER.match(text[: text.find("] Result:") + 10]):
                call = self.waiting.popleft() if self.waiting else None
                self._add_text(call, text[header.end() :])
            else:
                self._add_text(call, text)
        if any(block.get("type") == "text" for block in said):
            self.builder.user(without_context(text_of(said)))

    def _add_text(self, call: ToolCall | None, text: str) -> None:
        typed = TYPED.match(text)
        if call and text.startswith("The user denied this operation"):
            self.builder.answer(call, "", Status.REJECTED)
        elif call and not typed:
            self._add_output(call, text)
        elif not typed:
            self.builder.user(text, Origin.INJECTED)
        if typed:
            self.may_hold_reports |= self.has_delegated
            self.builder.user(text[typed.end() :].partition(f"</{typed[1]}>")[0] or "(empty)")

    def _add_output(self, call: ToolCall, text: str) -> None:
        failed, exit_code = text.startswith(FAILURE) or call.status is Status.ERROR, call.exit_code
        if text.startswith("Command executed"):
            header, found, body = text.partition("\nOutput:")
            stated = EXIT_CODE.search(header)
            exit_code, text = int(stated[1]) if stated else None, body.removeprefix("\n") if found else text
        output = f"{call.output}\n{text}" if call.output else text
        self.builder.answer(call, output, Status.ERROR if failed else Status.OK, exit_code)

    def _add_native_result(self, call: ToolCall, block: Record) -> None:
        content = decoded(block.get("content"))
        entries = [entry for entry in mappings(content) or [mapping(content)] if "success" in entry]
        if entries:
            output = "\n".join(text_of(entry.get("error") or entry.get("result")) for entry in entries)
            self.builder.answer(call, output)
        elif self.wraps:
            self._add_text(call, text_of(block.get("content")))
        else:
            self.builder.answer(call, text_of(block.get("content")))
        if block.get("is_error") or any(entry["success"] is False for entry in entries):
            call.status = Status.ERROR


def _elements(opening: re.Pattern[str], text: str) -> Iterator[tuple[int, int, str, str]]:
    """Start, end, name and body of each closed element. The markup is not real XML: bodies are unescaped."""
    position, unclosed = 0, set[str]()
    while (tag := opening.search(text, position)) and len(unclosed) < 50:
        end = -1 if tag[1] in unclosed else text.find(f"</{tag[1]}>", tag.end())
        if end < 0:
            unclosed.add(tag[1])
            position = tag.end()
        else:
            position = end + len(tag[1]) + 3
            yield tag.start(), position, tag[1], text[tag.end() : end]


def _parameters(body: str) -> Record:
    parameters: Record = {name: value.strip("\n") for _, _, name, value in _elements(PARAMETER, body)}
    if nested := parameters.get("args"):  # Roo Code's form for several files
        parameters["paths"] = re.findall(r"<path>([^<\n]*)</path>", nested)
        if "<diff>" in nested:
            parameters["diff"] = nested.replace("<![CDATA[", "\n").replace("]]>", "\n")
    return parameters


FORMAT = Format(
    name="cline",
    title="Cline or Roo Code",
    hint="Take api_conversation_history.json from the task's folder in VS Code's globalStorage, "
    "or <id>.messages.json from ~/.cline/data/sessions/.",
    rank=120,
    detect=detect,
    read=read,
)
