import numpy as np
import pytest
from scipy import stats as reference

from stats.gsb import gsb, position_bias
from stats.inputs import StatsError
from stats.means import expert_mean, sign_flip_p_value
from stats.power import (
    design_error,
    plan_study,
    smallest_detectable,
    study_power,
    tasks_for_gsb,
    tasks_for_mean,
    within_expert_correlation,
)
from stats.regression import alpha_to_spend, anchored_test, paired_by_expert_test, shares_differ, trend


def test_experts_weigh_equally_in_a_mean():
    result = expert_mean([5, 5, 5, 5, 2, 3, 1, None], list("aaaabccc"), bad_at_most=2)
    assert (result.mean.estimate, result.mean.n, result.ratings) == (3, 3, 7)
    assert (result.mean.low, result.mean.high) == pytest.approx(
        reference.ttest_1samp([5, 2, 2], 0).confidence_interval()
    )
    assert 0 < result.bad_share.low < result.bad_share.estimate == 0.5 < result.bad_share.high < 1


def test_experts_who_rate_the_same_tasks_do_not_hide_the_doubt_about_tasks():
    generator = np.random.default_rng(0)
    table = generator.normal(size=(10, 1)) + generator.normal(0, 0.1, (10, 20))
    tasks, experts = np.indices(table.shape).reshape(2, -1)
    error = expert_mean(table.ravel(), experts, tasks=tasks).mean.standard_error
    assert error == pytest.approx(reference.sem(table.mean(axis=1)), rel=0.1)


def test_gsb_tests_experts_not_tasks():
    result = gsb([1] * 40 + [-1, 1, 0, -1], ["keen"] * 40 + list("bbcd"))
    assert (result.good, result.same, result.bad) == (41, 1, 2)
    assert result.sign_test_p < 1e-6
    assert (result.score.estimate, result.conclusion) == (0, "inconclusive")


@pytest.mark.parametrize(("experts", "conclusion"), [(5, "inconclusive"), (6, "better")])
def test_unanimous_experts_get_the_sign_flip_test(experts, conclusion):
    result = gsb([1] * experts, range(experts))
    assert result.p_value == sign_flip_p_value([1] * experts, range(experts)) == 2 / 2**experts
    assert (result.conclusion, result.score.low) == (conclusion, None)


def test_sampled_sign_flips_match_the_binomial():
    p_value = sign_flip_p_value([1] * 20 + [-1] * 10, range(30))
    assert p_value == pytest.approx(reference.binomtest(20, 30).pvalue, abs=0.01)


def test_same_needs_a_margin_and_enough_experts():
    outcomes, experts = [1, -1] + [0] * 38, range(40)
    assert gsb(outcomes, experts).conclusion == "inconclusive"
    assert gsb(outcomes, experts, margin=0.1).conclusion == "same"
    assert gsb([0] * 40, experts, margin=0.1).conclusion == "same"
    assert gsb([0] * 3, range(3), margin=0.1).conclusion == "inconclusive"


def test_position_bias_is_not_mistaken_for_strength():
    first = [True] * 30 + [False] * 10
    assert position_bias([1] * 40, first).estimate == 0
    assert position_bias([1] * 30 + [1, -1] * 5, first).estimate == 0.5
    assert "both sides" in position_bias([1, -1], [True, True]).reason


@pytest.mark.parametrize("planned", [None, 12])
def test_spending_never_exceeds_the_promise(planned):
    spent = sum(5 * alpha_to_spend(look, dimensions=5, planned_looks=planned) for look in range(1, 1000))
    assert 0.0499 < spent < 0.05 + 1e-12


def test_the_anchored_test_is_a_one_sided_paired_t_test():
    candidate, anchor = [3, 2, 4, 3, 2, 3], [4, 4, 4, 4, 3, 5]
    result = anchored_test(candidate, anchor, range(6), level=0.01)
    assert result.p_value == pytest.approx(reference.ttest_rel(candidate, anchor, alternative="less").pvalue)
    assert (result.outcome, result.anchored) == ("alert", True)
    assert anchored_test(candidate, anchor, range(6), level=0.001).outcome == "watch"
    assert anchored_test(anchor, candidate, range(6), level=0.01).outcome == "none"
    assert anchored_test(candidate, anchor, ["one"] * 6, level=0.01).outcome == "untestable"


def test_only_returning_experts_count_without_an_anchor():
    result = paired_by_expert_test([3, 4, 1], list("abc"), [4, 4, 5], list("abd"), level=0.01)
    assert (result.change.estimate, result.change.n, result.anchored) == (-0.5, 2, False)


@pytest.mark.parametrize(
    ("means", "error", "direction"),
    [
        ([3, 3.2, None, 3.6, 3.9], 0.05, "rising"),
        ([3.9, 3.6, 3.4, 3.2, 3], 0.05, "falling"),
        ([3, 3.02, 2.99, 3.01, 3], 0.03, "steady"),
        ([3, 4, 2.5, 3.9, 3.1], 0.05, "too_noisy"),
        ([3, 3.1, 3.2], 0.5, "too_noisy"),
        ([3, 5], 0.01, "too_noisy"),
    ],
)
def test_trend_direction(means, error, direction):
    assert trend(means, [error] * len(means), margin=0.2).direction == direction


def test_sample_sizes():
    assert [tasks_for_gsb(score, 0.3) for score in (0.1, 0.2, 0.3)] == [570, 148, 68]
    assert tasks_for_mean(0.5, 1) == 32
    plan = plan_study(0.3, 1, tasks_each=10, correlation=0.16)
    assert plan.power >= 0.8 > study_power(0.3, 1, experts=plan.experts - 1, tasks_each=10, correlation=0.16)
    with pytest.raises(StatsError, match="larger"):
        plan_study(0, 1, tasks_each=10, correlation=0.16)


@pytest.mark.parametrize(("experts", "level"), [(20, 0.05), (20, 0.0008), (3, 0.0008), (2, 0.0008)])
def test_the_smallest_detectable_change_has_the_stated_power(experts, level):
    change = smallest_detectable(design_error(1, experts, 10, 0.2), experts, level=level, one_sided=True)
    power = study_power(change, 1, experts=experts, tasks_each=10, correlation=0.2, level=level, one_sided=True)
    assert power == pytest.approx(0.8, abs=1e-3)


def test_the_within_expert_correlation_is_recovered():
    generator = np.random.default_rng(0)
    experts = generator.integers(1000, size=10_000)
    values = generator.normal(0, 0.5, 1000)[experts] + generator.normal(size=10_000)
    assert within_expert_correlation(values, experts) == pytest.approx(0.2, abs=0.03)


def test_the_unanchored_test_is_the_paired_t_test_until_experts_share_tasks():
    generator = np.random.default_rng(0)
    now, before = (generator.normal(size=(6, 1)) + generator.normal(0, 0.1, (6, 8)) for _ in range(2))
    tasks, experts = np.indices(now.shape).reshape(2, -1)
    ratings = now.ravel(), experts, before.ravel(), experts

    apart = paired_by_expert_test(*ratings, level=0.01)
    shared = paired_by_expert_test(*ratings, level=0.01, tasks=tasks, baseline_tasks=tasks)

    expected = reference.ttest_rel(now.mean(axis=0), before.mean(axis=0), alternative="less")
    assert apart.p_value == pytest.approx(expected.pvalue)
    assert shared.change.standard_error > 5 * apart.change.standard_error


@pytest.mark.parametrize("table", [(0, 10, 5, 10), (3, 7, 3, 7), (9, 20, 0, 60), (0, 4, 0, 9), (1, 1, 0, 1)])
def test_shares_differ_by_fishers_test(table):
    hits, total, other_hits, other_total = table
    expected = reference.fisher_exact([[hits, total - hits], [other_hits, other_total - other_hits]])
    assert shares_differ(*table) == pytest.approx(expected.pvalue)
