"""OpenHands events: the V0 list, evaluation output with one run on each line, and the V1 folder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from traces.formats import diffs
from traces.formats.builder import TraceBuilder
from traces.formats.content import api_usage, known_usage, text_of
from traces.formats.document import Document
from traces.formats.files import File
from traces.formats.format import Format
from traces.formats.model import Origin, Status, ToolCall, ToolKind, Trace
from traces.formats.values import (
    Record,
    dig,
    first_string,
    integer,
    mapping,
    mappings,
    moment,
    number,
    string,
    total,
)

EVENT_FILE = re.compile(r"event-(\d{1,9})-.*\.json|(\d{1,9})\.json")
AUTOMATIC = ("The task appears incomplete (iteration", "Please continue working on the task on whatever approach")
V0_BOOKKEEPING = ("recall", "null", "change_agent_state", "agent_state_changed", "condensation", "condensation_request")
V0_SETTINGS = ("thought", "blocking", "hidden", "confirmation_state", "security_risk", "impl_source")


def _is_event(record: Record) -> bool:
    return "source" in record and ("action" in record or "observation" in record or "kind" in record)


def _events_in(record: Record) -> list[Record]:
    return [event for key in ("history", "trajectory", "events") for event in mappings(record, key) if _is_event(event)]


def bundle(files: list[File]) -> list[list[File]]:
    folders: dict[PurePosixPath, list[tuple[int, File]]] = defaultdict(list)
    for file in files:
        match = EVENT_FILE.fullmatch(file.path.name)
        if match and (match[1] or file.path.parent.name == "events"):
            folders[file.path.parent].append((int(match[1] or match[2]), file))
    states = {file.path.parent: [file] for file in files if file.path.name == "base_state.json"}
    return [
        [file for _, file in sorted(events, key=lambda event: event[0])] + states.get(folder.parent, [])
        for folder, events in folders.items()
    ]


def read(document: Document) -> Iterator[Trace]:
    loose = _Conversation(document)
    for source, record in document.records():
        if events := _events_in(record):
            run = _Conversation(document)
            run.builder.trace.session_id = string(record, "instance_id")
            for position, event in enumerate(events, 1):
                run.add(f"{source}, event {position}", event)
            run.builder.system(string(record, "error"))
            yield run.builder.finish()
        else:
            loose.add(source, record)
    yield loose.builder.finish()


class _Conversation:
    def __init__(self, document: Document) -> None:
        self.builder = TraceBuilder(document, "openhands", "OpenHands")
        self.by_event: dict[int | None, ToolCall] = {}
        self.charged: set[str] = set()

    def add(self, source: str, event: Record) -> None:
        self.builder.source, self.builder.time = source, moment(event, "timestamp")
        if string(event, "kind"):
            self._add_v1(event)
        elif string(event, "action"):
            self._add_v0_action(event)
        elif string(event, "observation"):
            self._add_v0_observation(event)
        elif "agent" in event:
            self._add_state(event)
        else:
            self.builder.skip("")

    def _add_message(self, event: Record, text: str) -> None:
        if event.get("source") == "agent":
            self.builder.agent(text)
        else:
            typed = event.get("source") == "user" and not text.startswith(AUTOMATIC)
            self.builder.user(text, Origin.HUMAN if typed else Origin.INJECTED)

    def _add_v0_action(self, event: Record) -> None:
        builder, action, arguments = self.builder, event["action"], mapping(event, "args")
        response, start = mapping(event, "tool_call_metadata", "model_response"), len(builder.steps)
        builder.use_model(string(response, "model"))
        if action == "message":
            self._add_message(event, string(arguments, "content") or string(event, "message"))
        elif action == "system":
            builder.system(string(arguments, "content"))
        elif action not in V0_BOOKKEEPING and event.get("source") == "agent":
            (builder.reasoning if action == "think" else builder.agent)(string(arguments, "thought"))
            stated = {key: value for key, value in arguments.items() if key not in V0_SETTINGS and value is not None}
            call = builder.call(action, stated, string(event, "tool_call_metadata", "tool_call_id"))
            call.name = string(event, "tool_call_metadata", "function_name") or action
            self.by_event[integer(event, "id")] = call
            if action == "finish":
                builder.agent(string(arguments, "final_thought"))
        if response and string(response, "id") not in self.charged:
            self.charged.add(string(response, "id"))
            builder.charge(start, api_usage(mapping(response, "usage")))

    def _add_v0_observation(self, event: Record) -> None:
        builder, observation, extras = self.builder, event["observation"], mapping(event, "extras")
        if observation in V0_BOOKKEEPING:
            return
        output = string(extras, "formatted_output_and_error") or string(event, "content")
        call = self.by_event.get(integer(event, "cause")) if "cause" in event else None
        call = call or builder.calls.get(string(event, "tool_call_metadata", "tool_call_id"))
        if call is None:
            builder.failures_without_call += observation == "error"
            builder.system(output)
        elif observation == "user_rejected":
            builder.answer(call, "", Status.REJECTED)
        else:
            failed = observation == "error" or (observation in ("edit", "read") and output.startswith("ERROR:"))
            self._answer(call, output, extras, failed=failed)

    def _answer(self, call: ToolCall, output: str, detail: Record, *, failed: bool) -> None:
        exit_code = integer(mapping(detail, "metadata") | detail, "exit_code")
        running = exit_code is not None and exit_code < 0
        status = Status.ERROR if failed else Status.UNKNOWN if running else Status.OK
        self.builder.answer(call, output, status, None if running else exit_code)
        if call.kind is ToolKind.EDIT and call.paths and not failed:
            path, old, new = call.paths[0], string(detail, "old_content"), string(detail, "new_content")
            call.diff = diffs.file_diff(path, diffs.hunks_in(string(detail, "diff"))) or call.diff
            if not call.diff:
                call.diff = diffs.file_diff(path, [diffs.replacement(old, new)], created=not old)

    def _add_v1(self, event: Record) -> None:
        builder, kind = self.builder, event["kind"]
        if kind == "SystemPromptEvent":
            builder.system(text_of(event.get("system_prompt")))
        elif kind == "MessageEvent":
            builder.reasoning(string(event, "llm_message", "reasoning_content"))
            self._add_message(event, text_of(dig(event, "llm_message", "content")))
        elif kind == "ActionEvent":
            builder.reasoning(string(event, "reasoning_content"))
            builder.agent(text_of(event.get("thought")))
            arguments = dig(event, "tool_call", "arguments") or event.get("action")
            builder.call(string(event, "tool_name"), arguments, string(event, "tool_call_id"))
            if dig(event, "action", "kind") == "FinishAction":
                builder.agent(string(event, "action", "message"))
        elif kind in ("ObservationEvent", "AgentErrorEvent", "UserRejectObservation"):
            if call := builder.called(string(event, "tool_call_id")):
                self._add_v1_result(call, event)
        elif kind == "ConversationStateUpdateEvent":
            self._add_state(mapping(event, "value"))
        elif kind == "PauseEvent":
            builder.user("Interrupted.", Origin.INTERRUPTION)
        elif kind == "Condensation":
            builder.user(string(event, "summary"), Origin.SUMMARY)
        elif kind == "ConversationErrorEvent":
            builder.system(string(event, "detail"))
        else:
            builder.skip(kind)

    def _add_v1_result(self, call: ToolCall, event: Record) -> None:
        if event["kind"] == "UserRejectObservation":
            self.builder.answer(call, "", Status.REJECTED)
            reason = string(event, "rejection_reason")
            typed = event.get("rejection_source") != "hook" and not reason.startswith("User rejected the action")
            self.builder.user(reason, Origin.ASIDE if typed else Origin.INJECTED)
            return
        detail = mapping(event, "observation")
        output = text_of(detail.get("content")) or first_string(detail, "output") or string(event, "error")
        self._answer(call, output, detail, failed=event["kind"] == "AgentErrorEvent" or bool(detail.get("is_error")))

    def _add_state(self, state: Record) -> None:
        self.builder.use_model(string(state, "agent", "llm", "model"))
        uses = mappings(list(mapping(mapping(state, "stats") or state, "usage_to_metrics").values()))
        for use in uses:
            if model := string(use, "model_name"):
                self.builder.models.add(model)
        if uses:
            sent, cached, received = (
                total(*(integer(use, "accumulated_token_usage", f"{key}_tokens") for use in uses))
                for key in ("prompt", "cache_read", "completion")
            )
            cost = total(*(number(use, "accumulated_cost") for use in uses))
            self.builder.trace.usage = known_usage(sent, cached, received, cost)


FORMAT = Format(
    name="openhands",
    title="OpenHands",
    hint="Download the trajectory, or ZIP the conversation's folder from ~/.openhands/conversations/.",
    rank=100,
    detect=lambda document: any(_is_event(record) or _events_in(record) for record in document.head),
    read=read,
    bundle=bundle,
)
