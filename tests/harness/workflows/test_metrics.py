import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.workflows import metrics
from harness.workflows.failures import Evidence, FailureType, classify_failure
from harness.workflows.report import report_on
from harness.workflows.results import FinishedRun, StagePlan, StageResult, describe_run
from stats.intervals import wilson
from stats.samples import difference_of_means, difference_of_shares
from tests.harness.workflows.folders import NAMES
from tests.harness.workflows.stored import results
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind

BUDGET = {"seconds": 20, "tokens": 1000, "cost_usd": 1}
PLAN = [StagePlan(name, n, 60, BUDGET, {"recovery": 10, "cascade": 10}) for n, name in enumerate(NAMES, 1)]


def run(mode, *scores, failure="reasoning"):
    return FinishedRun(PLAN, mode, results(mode, scores, failure))


def test_a_stage_that_began_from_a_swap_weighs_less():
    assert run("recovery", 100, 0, 100).mean_reward == pytest.approx((120 + 300) / (1.2 + 2.4 + 3))
    assert run("cascade", 100, 0, 100).mean_reward == pytest.approx(400 / 6)
    assert metrics.paper_mean_reward([100, 100, 100, 100, 68.4, 100]) == pytest.approx(93.39, abs=0.005)


@given(st.lists(st.tuples(st.floats(0, 100), st.floats(0.01, 50), st.booleans()), min_size=1, max_size=8))
def test_mean_reward_lies_among_the_scores(stages):
    scores, weights, recovered = zip(*stages, strict=True)
    assert min(scores) - 1e-9 <= metrics.mean_reward(scores, weights, recovered) <= max(scores) + 1e-9


def test_depth_stops_at_the_first_failure_and_lift_starts_at_the_floor():
    assert [run("recovery", *s).unaided_depth for s in ([0, 99, 99], [60, 59, 99], [60, 60, 60])] == [0, 1, 3]
    assert [metrics.lift(55, 10), metrics.lift(0, 20), metrics.lift(100, 100)] == [0.5, -0.25, None]


def test_efficiency_is_measured_against_the_budgets_and_each_term_is_clipped():
    assert run("cascade", 100, 100, 100).efficiency() == (pytest.approx(20 * (1 + 1 + 3 * 0.9)), None)
    most = metrics.Achievement(5, 100, 10, 10, 10)
    assert metrics.efficiency_index(metrics.Achievement(5, 100, 99, 99, 99), most) == 40


def test_efficiency_is_withheld_at_the_floor_and_without_a_figure():
    assert run("cascade", 10, 10, 10).efficiency() == (None, "the run did not beat doing nothing")
    untraced = [*results("cascade", [100, 100]), StageResult("three", 100, True, False, 2)]
    assert FinishedRun(PLAN, "cascade", untraced).efficiency() == (None, "a stage has no trace that gives its tokens")


def test_an_unfinished_run_has_no_figures():
    described = describe_run(PLAN, "cascade", results("cascade", [100]))
    assert (len(described["stages"]), described["mean_reward"], described["tokens"]) == (1, None, None)


def test_the_report_compares_the_modes():
    recovery = [run("recovery", 0, 100, 100), run("recovery", 100, 0, 100), run("recovery", 100, 100, 70)]
    cascade = [run("cascade", 0, 0, 0, failure="planning"), run("cascade", 100, 0, 0)]

    report = report_on(recovery + cascade)

    assert report["recovery_gain"]["estimate"] == pytest.approx((500 + 400 + 510) / 18 - 100 / 12)
    spread = [
        (row["difference"]["estimate"], row["cascade"]["n"], row["recovery"]["n"]) for row in report["propagation"]
    ]
    assert spread == [(1, 1, 1), (1, 2, 2)]
    last = report["modes"]["recovery"]["stages"][2]
    assert (last["completion"]["estimate"], last["perfect"]["estimate"]) == (1, pytest.approx(2 / 3))
    counted = {row["type"]: (row["stages"], row["first_failures"]) for row in report["failure_types"] if row["stages"]}
    assert counted == {"planning": (3, 1), "reasoning": (4, 3)}
    assert report["modes"]["cascade"]["efficiency_index"]["estimate"] is None, "its worst run has no index"


def test_one_mode_gives_no_gain_and_no_propagation():
    report = report_on([run("recovery", 0, 100, 100)])
    assert report["recovery_gain"]["reason"] == "it takes runs in both modes"
    assert [row["difference"]["estimate"] for row in report["propagation"]] == [None, None]


def test_differences_match_known_intervals():
    from scipy.stats import ttest_ind

    first, second = [83.0, 66, 85, 91], [0.0, 17, 40]
    found, known = difference_of_means(first, second), ttest_ind(first, second, equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(known))
    shares = difference_of_shares(wilson(56, 70), wilson(48, 80))  # Newcombe's first example
    assert (shares.low, shares.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def said(text, kind=StepKind.AGENT, **more):
    return Step(1, 1, kind, text, **more)


def ran(output="1 failed", exit_code=1):
    call = ToolCall("bash", ToolKind.SHELL, subject="pytest", output=output, status=Status.ERROR, exit_code=exit_code)
    return Step(1, 1, StepKind.TOOL, tool=call)


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        (Evidence(crash="It exited with status 127.", touched_outputs=False), "infrastructure"),
        (Evidence(crash="It exited.", last_output="litellm.ContextWindowExceededError: ..."), "context"),
        (Evidence(steps=[ran(), said("Prompt is too long")], touched_outputs=False), "context"),
        (Evidence(crash="It exited.", last_output="openai.RateLimitError: 429"), "tooling"),
        (Evidence(steps=[ran("Error: No such tool available: compile", None)]), "tooling"),
        (Evidence(steps=[*[ran()] * 3, said("This is too hard, so I'll skip it.")]), "planning"),
        (Evidence(touched_outputs=False), "planning"),
        (Evidence(steps=[ran()] * 3), "reasoning"),
        (Evidence(spent_budget=True, touched_outputs=False), "reasoning"),
        (Evidence(spent_budget=True, beat_floor=True), "unclassified"),
        (Evidence(steps=[ran("3 failed"), ran("2 failed"), ran("1 failed")]), "unclassified"),
        (Evidence(steps=[said("API Error: overloaded_error"), ran()]), "unclassified"),
        (Evidence(steps=[said("Handle rate limit errors.", StepKind.USER, origin=Origin.HUMAN)]), "unclassified"),
        (Evidence(steps=[said("The lexer now skips comments.")]), "unclassified"),
    ],
)
def test_a_failure_gets_its_main_cause(evidence, expected):
    assert classify_failure(evidence)[0] is FailureType(expected)
