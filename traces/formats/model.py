"""The normalised trace that every reader produces. `None` always means that the file cannot tell."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any


class StepKind(StrEnum):
    USER = "user"  # anything in the user's role; `origin` says who wrote it
    AGENT = "agent"  # the agent's prose
    REASONING = "reasoning"
    TOOL = "tool"  # a call together with its result
    SYSTEM = "system"  # a system prompt, or a notice from the harness


class Origin(StrEnum):
    HUMAN = "human"  # a stand-alone message from whoever operated the agent; it opens a turn
    ASIDE = "aside"  # typed by a person inside a turn: with a rejection, or queued while the agent was busy
    INTERRUPTION = "interruption"  # the person stopped the agent
    INJECTED = "injected"  # context, commands and follow-ups added by the harness
    SUMMARY = "summary"  # stands in for compacted history


class ToolKind(StrEnum):
    SHELL = "shell"
    READ = "read"
    EDIT = "edit"
    SEARCH = "search"
    OTHER = "other"


class Status(StrEnum):
    OK = "ok"
    ERROR = "error"
    REJECTED = "rejected"  # the person refused the call
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"


@dataclass(slots=True)
class ToolCall:
    name: str  # as the file spells it
    kind: ToolKind
    call_id: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)  # as the file spells them
    subject: str = ""  # in neutral form: the command, the path, or the search pattern
    paths: list[str] = field(default_factory=list)  # files read or edited
    diff: str = ""  # of an edit, in unified format with file headers
    output: str | None = None  # without the harness's own result header; None when the call was never answered
    status: Status = Status.UNKNOWN
    exit_code: int | None = None
    seconds: float | None = None


@dataclass(slots=True)
class Usage:
    input_tokens: int | None = None  # includes the cached ones
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


@dataclass(slots=True)
class Step:
    number: int  # from 1, ascending; the step's permanent id within its trace
    turn: int  # 0 before the first human message
    kind: StepKind
    text: str = ""
    origin: Origin | None = None  # of user steps only
    tool: ToolCall | None = None  # of tool steps only
    time: datetime | None = None  # with a time zone
    model: str | None = None
    usage: Usage | None = None  # once for each model reply, on its first step
    source: str | None = None  # where in the file it came from, such as "line 14"

    @property
    def typed_by_person(self) -> bool:
        return self.origin in (Origin.HUMAN, Origin.ASIDE)


@dataclass(slots=True)
class Trace:
    """Its strings hold no NUL and no lone surrogate, so that any database and any UTF-8 file accepts them."""

    format: str
    steps: list[Step] = field(default_factory=list)
    session_id: str | None = None
    harness: str | None = None
    harness_version: str | None = None
    models: list[str] = field(default_factory=list)  # sorted
    usage: Usage | None = None  # for the whole trace
    human_turns: int | None = None
    tool_calls: int | None = None
    failed_tool_calls: int | None = None
    tool_names: list[str] | None = None  # the tools that the agent was offered
    skipped_records: dict[str, int] = field(default_factory=dict)  # unknown record types, counted
    warnings: list[str] = field(default_factory=list)  # for the uploader; they never quote the file

    @property
    def opening_prompt(self) -> str:
        return next((step.text for step in self.steps if step.origin is Origin.HUMAN), "")
