"""Cuts a trace into the agent's turns, and the user's reactions to each."""

from dataclasses import dataclass, field

from traces.formats.model import Origin, Step, StepKind, Trace

_BY_AGENT = (StepKind.AGENT, StepKind.REASONING, StepKind.TOOL)


@dataclass(slots=True)
class Exchange:
    prompt: Step | None  # the last thing typed before the agent acted
    actions: list[Step] = field(default_factory=list)
    reactions: list[Step] = field(default_factory=list)
    was_stopped: bool = False


def exchanges_of(trace: Trace) -> list[Exchange]:
    exchanges: list[Exchange] = []
    typed: Step | None = None
    # Until then the agent has at most said hello. A log may also begin in the middle of the work.
    work_has_begun = False
    is_new_turn = True
    for step in trace.steps:
        if step.typed_by_person:
            if exchanges:
                exchanges[-1].reactions.append(step)
            typed, work_has_begun, is_new_turn = step, True, True
        elif step.origin is Origin.INTERRUPTION and exchanges and not is_new_turn:
            exchanges[-1].was_stopped = True
        elif step.origin is Origin.SUMMARY:
            work_has_begun = True
        elif step.kind in _BY_AGENT and (work_has_begun := work_has_begun or step.tool is not None):
            if is_new_turn:
                exchanges.append(Exchange(typed))
            exchanges[-1].actions.append(step)
            is_new_turn = False
    if trace.human_turns is None:  # another agent may have written what stands in the user's role
        for exchange in exchanges:
            exchange.reactions.clear()
    return exchanges


def reaction_steps(trace: Trace) -> list[Step]:
    """The messages that the user typed after the agent had acted."""
    return [step for exchange in exchanges_of(trace) for step in exchange.reactions]
