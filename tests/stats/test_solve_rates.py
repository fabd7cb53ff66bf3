import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy_stats

from stats.solve_rates import rate_change, solve_rate

ATTEMPTS = st.dictionaries(st.integers(0, 12), st.lists(st.booleans(), min_size=1, max_size=3), min_size=2)


@given(ATTEMPTS)
def test_an_interval_always_has_width_and_holds_its_estimate(attempts):
    rate = solve_rate(attempts)

    assert rate.estimate == pytest.approx(sum(sum(each) / len(each) for each in attempts.values()) / len(attempts))
    assert 0 <= rate.low <= rate.estimate + 1e-9 and rate.estimate - 1e-9 <= rate.high <= 1 and rate.low < rate.high


def test_repeating_the_same_outcomes_adds_no_certainty():
    once, thrice = (solve_rate({task: [task < 6] * times for task in range(10)}) for times in (1, 3))

    assert (thrice.low, thrice.high) == pytest.approx((once.low, once.high))


def test_a_change_has_the_paired_t_interval_and_five_tasks_never_make_it_clear():
    before, after = [0, 1, 0, 2, 1], [3, 2, 2, 3, 3]

    change = rate_change(*({t: [k < n for k in range(3)] for t, n in enumerate(side)} for side in (before, after)))

    expected = scipy_stats.ttest_rel(after, before).confidence_interval()
    assert (change.difference.low, change.difference.high) == pytest.approx((expected.low / 3, expected.high / 3))
    assert (change.p_value, change.is_clear) == (0.0625, False)


def test_nothing_graded_or_shared_is_undefined():
    assert solve_rate({1: []}).estimate is None
    assert rate_change({1: [True]}, {2: [True]}).difference.estimate is None
