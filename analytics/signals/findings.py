"""What mining finds in one trace. It quotes no text, so it needs no redacting."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from analytics.reactions import Label
from analytics.signals.definitions import Signal


class Ending(StrEnum):
    """How the work ended, when something other than the trace says so."""

    COMPLETED = "completed"
    ABANDONED = "abandoned"
    UNKNOWN = "unknown"


@dataclass(frozen=True, slots=True)
class Score:
    value: float | None  # None is unscored
    basis: str  # a sentence: what was counted, or why nothing could be
    steps_for: list[int] = field(default_factory=list)  # the steps that raise it
    steps_against: list[int] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Reaction:
    step: int
    label: Label  # a person's if there is one, or else `predicted`
    predicted: Label
    confidence: float
    is_corrected: bool = False
    verdict: bool | None = None  # explicit approval or disapproval of the result
    is_nudge: bool = False
    gives_up: bool = False


class CallClass(StrEnum):
    CLEAN = "clean"
    EXEMPT = "exempt"
    FAILURE = "failure"


@dataclass(frozen=True, slots=True)
class ShellCall:
    step: int
    kind: CallClass
    cause: str  # a key of `analytics.signals.shell.CAUSES`


@dataclass(frozen=True, slots=True)
class AgentTurn:
    """What the agent did between two things that the user typed."""

    first_step: int
    last_step: int
    reactions: list[int]  # the steps typed in answer to it
    steering_cost: float | None  # 0, 0.5 or 1; None without a reaction
    changed_files: bool
    handed_back: bool  # it ended by itself: the user did not cut in
    was_interrupted: bool  # the user stopped it, or refused one of its calls
    clean_calls: int
    failed_calls: int  # both count shell calls, and leave out the exempt ones
    seconds: float | None  # from the user's message to its last step
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


@dataclass(frozen=True, slots=True)
class Findings:
    scores: dict[Signal, Score]
    reactions: list[Reaction]
    shell_calls: list[ShellCall]
    turns: list[AgentTurn]

    @property
    def bash_exempt_share(self) -> float | None:
        exempt = sum(call.kind is CallClass.EXEMPT for call in self.shell_calls)
        return exempt / len(self.shell_calls) if self.shell_calls else None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Findings":
        return cls(
            {signal: Score(**data["scores"][signal]) for signal in Signal},  # PostgreSQL does not keep their order
            [Reaction(**row | {key: Label(row[key]) for key in ("label", "predicted")}) for row in data["reactions"]],
            [ShellCall(**row | {"kind": CallClass(row["kind"])}) for row in data["shell_calls"]],
            [AgentTurn(**row) for row in data["turns"]],
        )


def unscored(reason: str) -> Score:
    return Score(None, reason)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
