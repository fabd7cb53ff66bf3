import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats as reference

from stats.agreement import coincidences, fleiss_kappa, gwet_ac, icc, is_skewed
from stats.alpha import alpha
from stats.intervals import compare_with_limit, holm, wilson


def test_one_common_value_sinks_alpha_but_not_ac1():
    items, values = np.arange(200) // 2, [5, 5] * 90 + [5, 4] * 10
    result = alpha(items, values, level="nominal", draws=0)
    assert is_skewed(result.distribution)
    assert result.estimate < 0
    assert gwet_ac(items, values).estimate == pytest.approx((0.9 - 0.095) / (1 - 0.095))
    assert gwet_ac(items, values, categories=range(1, 6)).estimate == pytest.approx((0.9 - 0.02375) / (1 - 0.02375))


def test_kappa_needs_equal_numbers_of_ratings():
    assert fleiss_kappa([1, 1, 2, 2, 3, 3], list("aabbab")).estimate == pytest.approx(1 / 3)
    assert "unequal" in fleiss_kappa([1, 1, 2, 2, 2], list("aabba")).reason


def test_icc_tells_consistency_from_agreement_and_needs_a_complete_table():
    items, raters, values = np.arange(8) // 2, np.arange(8) % 2, [1, 3, 2, 4, 3, 5, 4, 6]
    forms = icc(items, raters, values).forms
    assert forms["3_1"].estimate == pytest.approx(1)
    assert forms["2_1"].estimate == pytest.approx(5 / 11)
    assert "every item once" in icc(items[1:], raters[1:], values[1:]).reason


def test_icc_intervals_cover():
    generator = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        table = generator.normal(size=(30, 1)) + generator.normal(0, 0.5, 6) + generator.normal(size=(30, 6))
        forms = icc(np.arange(180) // 6, np.arange(180) % 6, table.ravel()).forms
        truths = {"2_1": 1 / 2.25, "3_1": 0.5, "2_k": 1 / (1 + 1.25 / 6), "3_k": 6 / 7}
        covered.append([forms[form].low < truth < forms[form].high for form, truth in truths.items()])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.035)


def test_coincidences_count_each_rating_once():
    result = coincidences([1, 1, 1, 2, 2, 3], list("aabbcc"))
    assert result.table == [[1, 1, 0], [1, 0, 1], [0, 1, 0]]
    assert result.most_confused() == [("a", "b", 0.4), ("b", "c", 0.4)]


@pytest.mark.parametrize(
    ("interval", "n", "outcome", "more_items"),
    [
        ((0.7, 0.6, 0.8), 50, "pass", None),
        ((0.3, 0.2, 0.4), 50, "fail", None),
        ((0.625, 0.375, 0.8), 50, "more_needed", 150),
        ((1, 1, 1), 4, "more_needed", 26),
        ((0.5, 0.4, 0.6), 50, "more_needed", None),
        ((None, None, None), 50, "more_needed", None),
    ],
)
def test_an_interval_against_a_limit(interval, n, outcome, more_items):
    check = compare_with_limit(*interval, n=n, limit=0.5, min_items=30)
    assert (check.outcome, check.more_items) == (outcome, more_items)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 50), st.integers(1, 50))
def test_wilson_equals_scipy(successes, failures):
    share = wilson(successes, successes + failures)
    expected = reference.binomtest(successes, successes + failures).proportion_ci(method="wilson")
    assert (share.low, share.high) == pytest.approx(expected)


def test_holm_steps_down_and_skips_undefined():
    assert holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])
