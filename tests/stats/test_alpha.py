import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stats.alpha
from stats.alpha import LEVELS, alpha
from stats.inputs import StatsError


def long(table):
    return [item for item, row in enumerate(table) for _ in row], [value for row in table for value in row]


def noisy_table(items, seed=0):
    generator = np.random.default_rng(seed)
    return np.digitize(
        generator.normal(size=(items, 1)) + generator.normal(0, 0.55, (items, 3)), [-1.5, -0.5, 0.5, 1.5]
    )


def test_a_worked_example_leaves_out_missing_and_lone_ratings():
    result = alpha(*long([["a", "a"], ["b", "b"], ["a", "b"], ["c", None]]), level="nominal")
    assert result.estimate == pytest.approx(1 - 5 * 2 / 18)
    assert (result.items, result.ratings, result.too_few_items) == (3, 6, True)
    assert result.raw_agreement == pytest.approx(2 / 3)
    assert result.distribution == {"a": 3, "b": 3, "c": 1}


@pytest.mark.parametrize("level", LEVELS)
@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.lists(st.sampled_from([0, 1, 2.5, 7, 40]), min_size=1, max_size=5), min_size=1, max_size=8))
def test_our_arithmetic_equals_the_library(level, table):
    from_library = alpha(*long(table), level=level, draws=0).estimate
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stats.alpha, "_LIBRARY_CELLS", 0)
        assert alpha(*long(table), level=level, draws=0).estimate == pytest.approx(from_library, abs=1e-9)


@pytest.mark.parametrize(
    ("table", "reason"), [([], "two ratings"), ([[1], [2]], "two ratings"), ([[5, 5], [5, 5], [1]], "no variation")]
)
def test_undefined_alpha_has_a_reason(table, reason):
    result = alpha(*long(table), level="ordinal")
    assert (result.estimate, result.low, result.high) == (None, None, None)
    assert reason in result.reason


def test_draws_without_variation_are_counted_and_left_out():
    result = alpha(*long([[1, 1], [2, 2]]), level="interval")
    assert (result.low, result.high) == (1, 1)
    assert 400 < result.undefined_draws < 600


def test_ordinal_words_follow_the_given_order():
    words = ["poor", "fair", "good", "great", "best"]
    items, values = long(noisy_table(40))
    spelled = [words[value] for value in values]
    assert alpha(items, spelled, level="ordinal", categories=words).low == alpha(items, values, level="ordinal").low
    with pytest.raises(StatsError, match="in order"):
        alpha(items, spelled, level="ordinal")


def test_the_interval_matches_plain_resampling_and_ignores_row_order():
    table = noisy_table(80)
    items, values = long(table)
    result = alpha(items, values, level="ordinal", draws=4000)
    resamples = np.random.default_rng(1).integers(80, size=(300, 80))
    plain = [alpha(items, table[rows].ravel(), level="ordinal", draws=0).estimate for rows in resamples]
    assert [result.low, result.high] == pytest.approx(np.quantile(plain, [0.025, 0.975]), abs=0.025)
    assert alpha(items[::-1], values[::-1], level="ordinal", draws=4000) == result


def test_copies_of_an_item_within_a_task_do_not_narrow_the_interval():
    table = noisy_table(50)
    once = alpha(*long(table), level="interval")
    items, values = long(np.repeat(table, 4, axis=0))
    by_item = alpha(items, values, level="interval")
    by_task = alpha(items, values, level="interval", tasks=[item // 4 for item in items])
    assert by_task.high - by_task.low == pytest.approx(once.high - once.low, rel=0.15)
    assert by_item.high - by_item.low < 0.65 * (once.high - once.low)


@pytest.mark.parametrize("level", LEVELS)
def test_a_thousand_distinct_values_need_little_memory(level):
    generator = np.random.default_rng(0)
    values = (generator.integers(990, size=(5000, 1)) + generator.integers(11, size=(5000, 3))).ravel()
    tracemalloc.start()
    result = alpha(np.repeat(np.arange(5000), 3), values, level=level, draws=200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [result.low, result.high] == pytest.approx([result.estimate] * 2, abs=0.01)
    assert peak < 100e6
