"""The signals that come from the user's reactions."""

from collections.abc import Sequence
from itertools import zip_longest

from analytics.reactions import Label, Prediction, gives_up, is_nudge, verdict
from analytics.signals.definitions import Signal
from analytics.signals.findings import Ending, Reaction, Score, counted, unscored
from traces.formats.model import Step

FEEDBACK_SIGNALS = (
    Signal.CONFIRMED_SUCCESS,
    Signal.PRAISE_OVER_COMPLAINT,
    Signal.WEIGHTED_FEEDBACK,
    Signal.CORRECTION_SUCCESS,
    Signal.STEERING_EFFORT,
)
LAST_TO_FIRST_WEIGHT = 8
STRENGTH = {Label.PRAISE: 1.0, Label.ACKNOWLEDGEMENT: 0.5, Label.COMPLAINT: 2.0, Label.CORRECTION: 1.0}
BAD_ENDING_CAP = 0.5
FIRST_COST, REPEATED_COST = 0.5, 1.0

Answers = Sequence[Sequence[Reaction]]  # for each agent turn, the reactions to it


def read_reaction(step: Step, prediction: Prediction, corrected: Label | None) -> Reaction:
    label = corrected or prediction.label
    quits = gives_up(step.text) and label is not Label.PRAISE and (label.is_negative or not corrected)
    return Reaction(
        step.number,
        label,
        prediction.label,
        round(prediction.confidence, 3),
        is_corrected=corrected is not None,
        verdict=False if quits else _verdict(step.text, label, is_corrected=corrected is not None),
        is_nudge=is_nudge(step.text),
        gives_up=quits,
    )


def _verdict(text: str, label: Label, *, is_corrected: bool) -> bool | None:
    """The wording decides, as far as the label allows. A person's praise or neutral decides alone."""
    if label is Label.COMPLAINT:
        return False
    if is_corrected and label in (Label.PRAISE, Label.NEUTRAL):
        return True if label is Label.PRAISE else None
    said = verdict(text)
    return said if label is Label.NEUTRAL or said is not label.is_negative else None


def feedback_scores(answers: Answers, ending: Ending) -> dict[Signal, Score]:
    reactions = [reaction for answer in answers for reaction in answer]
    if not reactions:
        return dict.fromkeys(FEEDBACK_SIGNALS, unscored("The user typed nothing after the agent acted."))
    return {
        Signal.CONFIRMED_SUCCESS: _confirmed_success(reactions),
        Signal.PRAISE_OVER_COMPLAINT: _praise_over_complaint(reactions),
        Signal.WEIGHTED_FEEDBACK: _weighted_feedback(reactions),
        Signal.CORRECTION_SUCCESS: _correction_success(answers, ending),
        Signal.STEERING_EFFORT: _steering_effort(answers),
    }


def steering_costs(answers: Answers) -> list[float | None]:
    """One for each agent turn. Several reactions to one turn count once."""
    costs: list[float | None] = []
    was_negative = False
    for answer in answers:
        is_negative = any(reaction.label.is_negative for reaction in answer)
        costs.append(None if not answer else 0.0 if not is_negative else REPEATED_COST if was_negative else FIRST_COST)
        was_negative = is_negative
    return costs


def _confirmed_success(reactions: Sequence[Reaction]) -> Score:
    last = next((reaction for reaction in reversed(reactions) if reaction.verdict is not None), None)
    if last is None:
        return unscored("The user never said whether the result was right.")
    if last.verdict and (later := [step for step in _steps(reactions, Label.CORRECTION) if step > last.step]):
        return Score(
            None, "The user approved, then made a correction, and gave no verdict after it.", [last.step], later
        )
    if last.verdict:
        return Score(1.0, "The last verdict approves.", steps_for=[last.step])
    return Score(0.0, "The last verdict disapproves.", steps_against=[last.step])


def _praise_over_complaint(reactions: Sequence[Reaction]) -> Score:
    praise, complaints = _steps(reactions, Label.PRAISE), _steps(reactions, Label.COMPLAINT)
    if not praise and not complaints:
        return unscored("The user neither praised nor complained.")
    value = None if len(praise) == len(complaints) else float(len(praise) > len(complaints))
    basis = f"{len(praise):,} praising against {len(complaints):,} complaining{', a tie' if value is None else ''}."
    return Score(value, basis, praise, complaints)


def _weighted_feedback(reactions: Sequence[Reaction]) -> Score:
    total = len(reactions)
    weights = [
        (reaction, STRENGTH[reaction.label] * LAST_TO_FIRST_WEIGHT ** ((place - total) / total))
        for place, reaction in enumerate(reactions, 1)
        if reaction.label is not Label.NEUTRAL
    ]
    if not weights:
        return unscored("Every reaction is neutral.")
    positive = {reaction.step: weight for reaction, weight in weights if not reaction.label.is_negative}
    negative = {reaction.step: weight for reaction, weight in weights if reaction.label.is_negative}
    value = sum(positive.values()) / (sum(positive.values()) + sum(negative.values()))
    basis = f"{len(positive):,} positive and {len(negative):,} negative."
    if weights[-1][0].label.is_negative and value > BAD_ENDING_CAP:
        value, basis = BAD_ENDING_CAP, f"{basis} Capped, since the last is negative."
    return Score(value, basis, list(positive), list(negative))


def _correction_success(answers: Answers, ending: Ending) -> Score:
    accepted: list[int] = []
    refused: list[int] = []
    undecided = 0
    for answer, following in zip_longest(answers, answers[1:]):
        if not (corrections := _steps(answer, Label.CORRECTION)):
            continue
        if following:
            is_accepted = not any(reaction.label.is_negative or reaction.gives_up for reaction in following)
        elif ending is Ending.ABANDONED or any(reaction.gives_up for reaction in answer):
            is_accepted = False
        elif ending is Ending.COMPLETED and following is not None:  # None: the agent never made a fix
            is_accepted = True
        else:
            undecided += 1
            continue
        (accepted if is_accepted else refused).append(corrections[-1])
    if not (decided := len(accepted) + len(refused)):
        return unscored("Nothing shows how the correction went." if undecided else "The user made no correction.")
    return Score(
        len(accepted) / decided, f"{len(accepted):,} of {counted(decided, 'correction')} worked.", accepted, refused
    )


def _steering_effort(answers: Answers) -> Score:
    graded = [(answer, cost) for answer, cost in zip(answers, steering_costs(answers), strict=True) if cost is not None]
    against = [next(r.step for r in answer if r.label.is_negative) for answer, cost in graded if cost]
    basis = f"{len(against):,} of {counted(len(graded), 'answered turn')} drew a correction or complaint"
    if repeated := sum(cost == REPEATED_COST for _, cost in graded):
        basis += f", {repeated:,} straight after another"
    value = 1 - sum(cost for _, cost in graded) / len(graded)
    return Score(value, f"{basis}.", [answer[0].step for answer, cost in graded if not cost], against)


def _steps(reactions: Sequence[Reaction], label: Label) -> list[int]:
    return [reaction.step for reaction in reactions if reaction.label is label]
