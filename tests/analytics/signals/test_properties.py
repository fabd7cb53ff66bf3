import json
from copy import deepcopy

from hypothesis import given, settings
from hypothesis import strategies as st

from analytics.reactions import Label, Prediction
from analytics.signals.commands import failed_programs, programs
from analytics.signals.conversation import reaction_steps
from analytics.signals.definitions import Signal
from analytics.signals.findings import Ending, Findings
from analytics.signals.mining import mine
from tests.conversations import answers, calls, runs, says, talk, trace_of
from traces.formats.model import Origin, Status, ToolKind

WORDS = st.sampled_from(
    [
        *[
            "make",
            "ls",
            "grep",
            "cd",
            "python",
            "-m",
            "uv",
            "run",
            "<<EOF",
            "EOF",
            "&&",
            "|",
            ";",
            "'",
            '"',
            "(",
            ")",
            "$(",
            "\\",
            "#",
            "X=1",
            "[",
        ],
        "\n",
    ]
)
COMMANDS = st.lists(WORDS, max_size=6).map(" ".join)
OUTPUTS = st.sampled_from(["", "1 failed", "bash: syntax error", "make: oops", "Connection refused", "No such tool: X"])
STEPS = st.lists(
    st.builds(says, st.sampled_from(Label), st.sampled_from(Origin))
    | st.builds(answers)
    | st.builds(runs, COMMANDS, st.sampled_from([0, 1, 2, 127, None]), OUTPUTS)
    | st.builds(
        calls,
        st.sampled_from(["X", "write_stdin"]),
        st.sampled_from(ToolKind),
        status=st.sampled_from(Status),
        output=OUTPUTS,
    ),
    max_size=25,
)
LABELS = st.lists(st.sampled_from(Label), min_size=1, max_size=12)


def findings_of(trace, **options):
    return mine(trace, {step.number: Prediction(Label(step.text), 1) for step in reaction_steps(trace)}, **options)


def values(findings):
    return {signal: score.value for signal, score in findings.scores.items()}


@given(STEPS, st.sampled_from(Ending))
def test_every_value_is_in_range_explained_and_cites_real_steps(steps, ending):
    findings = findings_of(trace_of(*steps), ending=ending)

    assert list(findings.scores) == list(Signal)
    for score in findings.scores.values():
        assert score.basis
        assert score.value is None or 0 <= score.value <= 1
        assert score.value in (None, 1) or score.steps_against
        assert set(score.steps_for + score.steps_against) <= set(range(1, len(steps) + 1))
    assert Findings.from_json(json.loads(json.dumps(findings.to_json()))) == findings


@settings(max_examples=50)
@given(STEPS, st.integers(0, 25))
def test_text_added_by_the_harness_changes_nothing(steps, place):
    padded = deepcopy([*steps[:place], says("complaint", Origin.INJECTED), *steps[place:]])

    assert values(findings_of(trace_of(*padded))) == values(findings_of(trace_of(*steps)))


@given(LABELS, st.integers(0, 11))
def test_turning_a_reaction_into_a_complaint_never_helps(labels, place):
    worse = list(labels)
    worse[place % len(labels)] = Label.COMPLAINT
    before, after = values(findings_of(talk(*labels))), values(findings_of(talk(*worse)))

    for signal in (Signal.WEIGHTED_FEEDBACK, Signal.STEERING_EFFORT, Signal.PRAISE_OVER_COMPLAINT):
        assert None in (before[signal], after[signal]) or after[signal] <= before[signal] + 1e-12


@given(st.text(max_size=60) | COMMANDS, st.text(max_size=30))
def test_any_command_can_be_read(command, output):
    assert failed_programs(command, output) <= programs(command)
