"""Each check of the gate: passing, failing and undefined."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from qa.agreement.figures import Question, agreement_on
from qa.agreement.raters import rater_results
from qa.gate import checks, estimates
from qa.gate.leaks import LeakSearch
from qa.gate.state import Reviews
from qa.models import GatePolicy
from qa.policy import PILOT

POLICY = GatePolicy()
QUIET = Reviews([], [], [], [], (0, 0, False))
TASKS = {"wanted": 40, "settled": 40, "reviewed": 40, "unfinished": 0, "in_dispute": 0, "ended": 0}
TASKS["ended_after_dispute"] = 0


def needs(check):
    return check.outcome, check.more_seats, check.more_tasks


def test_coverage_takes_the_larger_of_a_number_and_a_share():
    assert needs(checks.coverage(POLICY, TASKS | {"settled": 32})) == ("pass", 0, 0)
    assert needs(checks.coverage(POLICY, TASKS | {"settled": 31})) == ("more_needed", 0, 1)
    assert needs(checks.coverage(POLICY, TASKS | {"wanted": 10, "settled": 10})) == ("more_needed", 0, 20)


def test_reviewed_share():
    assert needs(checks.reviewed_share(POLICY, TASKS | {"reviewed": 8})) == ("pass", 0, 0)
    assert needs(checks.reviewed_share(POLICY, TASKS | {"reviewed": 5})) == ("more_needed", 3, 0)
    assert checks.reviewed_share(POLICY, TASKS | {"reviewed": 0, "settled": 0}).outcome == "more_needed"


def test_anything_open_fails_the_gate():
    assert [checks.disputes(TASKS, QUIET).outcome, checks.flags(POLICY, QUIET).outcome] == ["pass", "pass"]
    failed = [
        checks.disputes(TASKS | {"in_dispute": 1}, QUIET),
        checks.disputes(TASKS, replace(QUIET, appeals=[1])),
        checks.disputes(TASKS, replace(QUIET, reworks=[1])),
        checks.flags(POLICY, replace(QUIET, flags=[1])),
        checks.redaction(LeakSearch(5, 5, {1: ["a key in a trace"]})),
    ]
    assert {check.outcome for check in failed} == {"fail"}


def test_one_experts_share():
    assert needs(checks.expert_share(POLICY, Counter({1: 4, 2: 3, 3: 3}))) == ("pass", 0, 0)
    assert needs(checks.expert_share(POLICY, Counter({1: 6, 2: 4}))) == ("more_needed", 5, 0)
    assert needs(checks.expert_share(POLICY, Counter())) == ("more_needed", 0, 0)


def test_task_mix():
    assert checks.task_mix(POLICY, []).outcome == "not_required"
    assert needs(checks.task_mix(POLICY, [{"name": "Go", "wanted": 10, "settled": 8}])) == ("pass", 0, 0)
    assert needs(checks.task_mix(POLICY, [{"name": "Go", "wanted": 10, "settled": 5}])) == ("more_needed", 0, 3)


@pytest.mark.parametrize(
    ("gold", "expected"),
    [
        ((7, 10, True), ("pass", 0, 0)),
        ((3, 20, True), ("fail", 0, 0)),
        ((6, 10, True), ("more_needed", 100, 0)),
        ((2, 2, True), ("more_needed", 10, 0)),
        ((0, 0, False), ("more_needed", 0, 0)),
    ],
)
def test_gold_accuracy(gold, expected):
    assert needs(estimates.gold(POLICY, replace(QUIET, gold=gold), 10)) == expected


@pytest.mark.parametrize(
    ("gap", "tasks", "owned", "expected"),
    [
        ((0.2, 0.0, 0.4), 12, 40, ("pass", 0, 0)),
        ((0.9, 0.7, 1.1), 12, 40, ("fail", 0, 0)),
        ((-0.9, -1.1, -0.7), 12, 40, ("fail", 0, 0)),
        ((0.6, 0.3, 0.9), 12, 40, ("more_needed", 12, 0)),
        ((0.0, -0.1, 0.1), 4, 6, ("more_needed", 2, 4)),
        ((None, None, None), 0, 20, ("more_needed", 10, 0)),
        ((None, None, None), 0, 0, ("not_required", 0, 0)),
    ],
)
def test_owners_generosity(gap, tasks, owned, expected):
    interval = dict(zip(("estimate", "low", "high"), gap, strict=True), n=4, reason="none")

    assert needs(estimates.generosity(POLICY, {"gap": interval, "tasks": tasks, "owned_tasks": owned})) == expected


def figure_of(table):
    """A row for each task, and a column for each expert. The first is the owner."""
    tasks, experts = np.indices(np.shape(table)).reshape(2, -1)
    columns = {"item": tasks, "task": tasks, "expert": experts, "is_owner": experts == 0, "value": np.ravel(table)}
    levels = {level: str(level) for level in range(1, 6)}
    return agreement_on(Question("context", "Context", "dimension", "ordinal", levels, pd.DataFrame(columns)), 0)


def agreement_of(table, policy=POLICY):
    tasks, experts = np.shape(table)
    return estimates.agreement(policy, figure_of(table), estimates.Design({experts: tasks}, 6, experts, 1))


def rated(tasks, experts, noise):
    generator = np.random.default_rng(1)
    latent = generator.normal(3, 1, (tasks, 1)) + generator.normal(0, noise, (tasks, experts))
    return np.clip(latent.round(), 1, 5).astype(int)


def test_agreement_passes_or_fails_only_on_its_whole_interval():
    assert agreement_of(rated(60, 3, 0.3)).outcome == "pass"
    assert agreement_of(rated(60, 3, 3)).outcome == "fail"
    assert agreement_of(rated(60, 3, 3), GatePolicy(**PILOT)).outcome == "not_required"
    unsure = agreement_of(rated(40, 2, 0.7))
    assert figure_of(rated(40, 2, 0.7))["alpha"]["estimate"] > 0.5
    assert (unsure.outcome, unsure.more_seats > 0) == ("more_needed", True)


def test_perfect_agreement_on_too_few_items_does_not_pass():
    assert needs(agreement_of(rated(20, 2, 0))) == ("more_needed", 0, 10)


@pytest.mark.parametrize("table", [np.full((50, 3), 5), rated(50, 1, 0)], ids=["no variation", "no overlap"])
def test_undefined_alpha_is_null_with_a_reason_and_never_passes(table):
    figure = figure_of(table)

    json.dumps(figure, allow_nan=False)
    assert (figure["alpha"]["estimate"], bool(figure["alpha"]["reason"])) == (None, True)
    assert agreement_of(table).outcome == "more_needed"


def test_a_high_ac2_does_not_pass():
    table = [[5, 5]] * 90 + [[5, 4], [4, 5]] * 5

    assert figure_of(table)["gwet"]["estimate"] > 0.95
    assert (agreement_of(table).outcome, "Harder tasks" in agreement_of(table).advice) == ("fail", True)


def test_owners_and_reviewers_are_shown_apart():
    table = rated(40, 3, 0)
    table[:, 0] = 6 - table[:, 0]

    figure = figure_of(table)

    assert figure["reviewer_reviewer"]["estimate"] == 1
    assert figure["owner_reviewer"]["estimate"] < -0.5


def raters_of(table):
    runs, experts = np.indices(table.shape).reshape(2, -1)
    means = pd.DataFrame({"run": runs, "expert": experts, "value": table.ravel().astype(float)})
    return rater_results(means, means.expert.value_counts(), {})[0], Counter(experts.tolist())


def test_careless_raters_stand_out_and_a_harsh_one_is_only_adjusted():
    table = rated(40, 7, 0.3)
    table[:, 0], table[:, 1] = np.random.default_rng(2).integers(1, 6, 40), 5
    table[:, 2] = np.maximum(table[:, 2] - 1, 1)

    raters, judgments = raters_of(table)

    found = [(rater.flags, rater.leaning) for rater in raters]
    assert found == [(("low_correlation",), ""), (("constant",), ""), ((), "harsh"), *[((), "")] * 4]
    assert estimates.outliers(POLICY, raters, QUIET, judgments).outcome == "fail"
    cleared = replace(QUIET, cleared_experts=[(0, "low_correlation"), (1, "constant")])
    assert estimates.outliers(POLICY, raters, cleared, judgments).outcome == "pass"


def test_raters_who_share_no_task_cannot_be_compared():
    raters, judgments = raters_of(rated(40, 1, 0))

    assert estimates.outliers(POLICY, raters, QUIET, judgments).outcome == "more_needed"


def test_a_careful_rater_is_not_blamed_for_sharing_tasks_with_one_who_never_varies():
    table = rated(60, 5, 0.2).astype(float)
    table[:, 0] = 5
    table[:30, 2:] = table[30:, 0] = table[35:, 1] = np.nan  # the second rater meets little but the first
    runs, experts = np.nonzero(~np.isnan(table))
    means = pd.DataFrame({"run": runs, "expert": experts, "value": table[runs, experts]})

    raters, _ = rater_results(means, means.expert.value_counts(), {})

    assert [rater.flags for rater in raters] == [("constant",), (), (), (), ()]
