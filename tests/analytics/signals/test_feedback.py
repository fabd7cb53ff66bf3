import pytest

from analytics.reactions import Label, Prediction
from analytics.signals.conversation import reaction_steps
from analytics.signals.definitions import Signal
from analytics.signals.feedback import FEEDBACK_SIGNALS
from analytics.signals.findings import Ending
from analytics.signals.mining import mine
from analytics.signals.opening import read_opening
from tests.conversations import MORNING, answers, calls, runs, says, talk, trace_of
from traces.formats.model import Origin, Status, ToolKind, Usage

LETTERS = {"c": "correction", "x": "complaint", "p": "praise", "a": "acknowledgement", "n": "neutral"}


def labelled(trace, letters, **options):
    pairs = zip(reaction_steps(trace), letters, strict=True)
    return mine(trace, {step.number: Prediction(Label(LETTERS[letter]), 1) for step, letter in pairs}, **options)


def value(signal, letters, **options):
    return labelled(talk(*["..."] * len(letters)), letters, **options).scores[signal].value


@pytest.mark.parametrize(
    ("signal", "letters", "expected"),
    [
        (Signal.PRAISE_OVER_COMPLAINT, "ppxcc", 1),
        (Signal.PRAISE_OVER_COMPLAINT, "axp", None),
        (Signal.PRAISE_OVER_COMPLAINT, "ax", 0),
        (Signal.WEIGHTED_FEEDBACK, "pnnx", 0.095),
        (Signal.WEIGHTED_FEEDBACK, "ca", 0.5 / (0.5 + 8**-0.5)),
        (Signal.WEIGHTED_FEEDBACK, "ppppppppcn", 0.5),
        (Signal.WEIGHTED_FEEDBACK, "nn", None),
        (Signal.STEERING_EFFORT, "ncxn", 1 - 1.5 / 4),
        (Signal.STEERING_EFFORT, "cnc", 1 - 1 / 3),
        (Signal.CORRECTION_SUCCESS, "ccncx", 1 / 3),
        (Signal.CORRECTION_SUCCESS, "cac", 1),
        (Signal.CORRECTION_SUCCESS, "xp", None),
    ],
)
def test_values_worked_out_by_hand(signal, letters, expected):
    assert value(signal, letters) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(("ending", "expected"), [("completed", 1), ("abandoned", 0), ("unknown", None)])
def test_the_ending_decides_a_last_correction(ending, expected):
    assert value(Signal.CORRECTION_SUCCESS, "c", ending=Ending(ending)) == expected


def test_giving_up_is_no_acceptance():
    scores = labelled(talk("Use tabs.", "Forget it, I'll do it myself."), "cn").scores

    assert (scores[Signal.CORRECTION_SUCCESS].value, scores[Signal.CONFIRMED_SUCCESS].value) == (0, 0)


@pytest.mark.parametrize(
    ("texts", "letters", "expected", "step"),
    [
        (["Same error.", "That fixed it.", "Now add a page."], "xpn", 1, 5),
        (["It works.", "还是报错"], "px", 0, 5),
        (["It works.", "Use tabs instead."], "pc", None, 3),
        (["Thanks, you're kind."], "p", None, None),
        (["It works, but rename it to parse_all."], "c", None, None),
    ],
)
def test_the_last_explicit_verdict_decides_success(texts, letters, expected, step):
    score = labelled(talk(*texts), letters).scores[Signal.CONFIRMED_SUCCESS]

    assert (score.value, next(iter(score.steps_for + score.steps_against), None)) == (expected, step)


def test_a_persons_label_overrules_the_wording():
    findings = labelled(
        talk("Same error in the other repository, so copy the fix."), "x", corrections={3: Label.NEUTRAL}
    )

    assert findings.scores[Signal.CONFIRMED_SUCCESS].value is None
    assert (findings.reactions[0].predicted, findings.reactions[0].label) == ("complaint", "neutral")


def test_only_what_a_person_types_after_the_agent_acted_is_a_reaction():
    trace = trace_of(
        answers("How can I help?"),
        says("Fix it."),
        says("In parser.py."),
        runs("ls"),
        says("Use tabs.", Origin.ASIDE),
        says("That is wrong.", Origin.INJECTED),
        answers(),
        says("Stopped.", Origin.INTERRUPTION),
        says("No."),
        says("I said tabs."),
    )

    findings = labelled(trace, "ncc")

    assert [reaction.step for reaction in findings.reactions] == [5, 9, 10]
    assert [turn.steering_cost for turn in findings.turns] == [0, 0.5]  # two messages about one turn count once


@pytest.mark.parametrize("trace", [talk(), talk("Perfect, it works.", human_turns=None)])
def test_without_a_persons_reaction_nothing_is_perfect(trace):
    assert {mine(trace).scores[signal].value for signal in FEEDBACK_SIGNALS} == {None}


def test_facts_of_each_turn():
    reply = answers()
    reply.usage = Usage(100, None, 20, 0.5)
    edit, refused = calls("Edit", ToolKind.EDIT), calls("Edit", ToolKind.EDIT, status=Status.REJECTED)
    trace = trace_of(
        says("Go."), runs("lss", 127), edit, reply, says("More."), refused, says("No.", Origin.ASIDE), began=MORNING
    )

    first, second = labelled(trace, "nx").turns

    assert (first.changed_files, first.handed_back, first.failed_calls, first.seconds) == (True, True, 1, 30)
    assert (first.output_tokens, first.cost_usd, second.output_tokens) == (20, 0.5, None)
    assert (second.changed_files, second.handed_back, second.was_interrupted) == (False, False, True)


@pytest.mark.parametrize(
    ("prompt", "language", "has_code"),
    [
        ("Fix `add` in calc.py", "en", True),
        ("把 parse config 改成 async 的\n```\nsome long English log line, and more of it\n```", "zh", True),
        ("Исправь ошибку в parser", "other", False),
        ("", "", False),
    ],
)
def test_the_opening_prompt(prompt, language, has_code):
    opening = read_opening(prompt)

    assert (opening.language, opening.prompt_has_code, opening.prompt_length) == (language, has_code, len(prompt))
