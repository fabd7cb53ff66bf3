"""Interventions, rework and drift in one conversation, from its findings. No Django."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean

from analytics.signals.definitions import Signal
from analytics.signals.findings import AgentTurn, Ending, Findings

LONG_CONVERSATION = 12  # reactions


class HelpClass(StrEnum):
    AUTONOMOUS = "autonomous"
    ONE_REMINDER = "one_reminder"
    SEVERAL_CORRECTIONS = "several_corrections"
    ABANDONED = "abandoned"
    UNKNOWN = "unknown"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


KNOWN_CLASSES = [kind for kind in HelpClass if kind is not HelpClass.UNKNOWN]  # from least help to most


def help_class(ending: Ending, interventions: int | None) -> HelpClass:
    if ending is Ending.ABANDONED:
        return HelpClass.ABANDONED
    if ending is Ending.UNKNOWN or interventions is None:
        return HelpClass.UNKNOWN
    return KNOWN_CLASSES[min(interventions, 2)]


@dataclass(frozen=True)
class Help:
    """Each list holds one step number for each time that it happened."""

    interventions: list[int]
    rework_rounds: list[int]
    deliveries: list[int]
    ending: Ending


def count_help(findings: Findings) -> Help:
    reactions = {reaction.step: reaction for reaction in findings.reactions}
    interventions, rework_rounds, deliveries = [], [], []
    has_changed_files = is_sent_back = False
    for turn in findings.turns:
        has_changed_files |= turn.changed_files
        if turn.changed_files and turn.handed_back:
            deliveries.append(turn.last_step)
            if is_sent_back:
                rework_rounds.append(turn.last_step)
            is_sent_back = False
        answers = [reactions[step] for step in turn.reactions]
        steering = [answer.step for answer in answers if answer.label.is_negative or answer.is_nudge]
        if steering or turn.was_interrupted:
            interventions.append(steering[0] if steering else turn.last_step)
        is_sent_back |= has_changed_files and any(answer.label.is_negative for answer in answers)
    return Help(interventions, rework_rounds, deliveries, _ending(findings))


def _ending(findings: Findings) -> Ending:
    verdicts = [reaction for reaction in findings.reactions if reaction.verdict is not None]
    if verdicts and verdicts[-1].gives_up:
        return Ending.ABANDONED
    return Ending.COMPLETED if findings.scores[Signal.CONFIRMED_SUCCESS].value else Ending.UNKNOWN


def mean_of(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _steering_effort(turns: Sequence[AgentTurn]) -> float | None:
    cost = mean_of([turn.steering_cost for turn in turns])
    return None if cost is None else 1 - cost


def _bash_reliability(turns: Sequence[AgentTurn]) -> float | None:
    clean, failed = sum(turn.clean_calls for turn in turns), sum(turn.failed_calls for turn in turns)
    return clean / (clean + failed) if clean + failed else None


@dataclass(frozen=True)
class Measure:
    label: str
    of: Callable[[Sequence[AgentTurn]], float | None]
    higher_is_better: bool


# Input tokens grow with any conversation, so only what the agent wrote can show a change.
DRIFTS = {
    "steering_effort": Measure(Signal.STEERING_EFFORT.label, _steering_effort, True),
    "bash_reliability": Measure(Signal.BASH_RELIABILITY.label, _bash_reliability, True),
    "seconds": Measure("Seconds a turn", lambda turns: mean_of([turn.seconds for turn in turns]), False),
    "output_tokens": Measure("Output tokens a turn", lambda turns: mean_of([t.output_tokens for t in turns]), False),
}


def drift(findings: Findings) -> dict[str, float | None] | None:
    """Each measure over the last third of the turns, less the first third. None for a short conversation."""
    if len(findings.reactions) < LONG_CONVERSATION:
        return None
    # People stop on a success or a failure, so the turn that drew the last reaction says little.
    last_answered = max(place for place, turn in enumerate(findings.turns) if turn.reactions)
    turns = findings.turns[:last_answered]
    if not (third := len(turns) // 3):
        return None
    ends = {key: (measure.of(turns[:third]), measure.of(turns[-third:])) for key, measure in DRIFTS.items()}
    return {key: None if early is None or late is None else late - early for key, (early, late) in ends.items()}
