import numpy as np
import pytest
from scipy import stats

from stats.correlation import order_agreement, rank_correlation


def runs(chance, tasks, each=3):
    """A coarse signal and a score that share a task's difficulty and a run's luck."""
    task = np.repeat(np.arange(tasks), each)
    shared = chance.normal(size=tasks)[task] + 0.5 * chance.normal(size=len(task))
    signal = np.digitize(shared + chance.normal(size=tasks)[task], [-1.5, -0.5])
    return signal, np.round(shared + 0.5 * chance.normal(size=len(task))), task


def test_it_is_spearmans_rho_over_the_complete_rows():
    signal, score, task = runs(np.random.default_rng(1), 40)
    gappy = np.where(task < 5, np.nan, signal)

    found = rank_correlation(gappy, score, task)

    assert found.estimate == pytest.approx(stats.spearmanr(signal[15:], score[15:]).statistic)
    assert found.n == 35


def test_its_interval_covers_when_runs_share_their_task():
    chance = np.random.default_rng(2)
    truth = stats.spearmanr(*runs(chance, 100_000)[:2]).statistic
    found = [rank_correlation(*runs(chance, 30)) for _ in range(600)]

    assert 0.92 <= np.mean([one.low <= truth <= one.high for one in found]) <= 0.98


def test_repeating_a_tasks_runs_adds_no_certainty():
    signal, score, task = runs(np.random.default_rng(3), 40)
    once, repeated = (rank_correlation(*(np.tile(column, n) for column in (signal, score, task))) for n in (1, 9))

    assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize(
    ("signal", "estimate", "reason"),
    [([None] * 3, None, "no run has both"), ([1, 1, 1], None, "never varies"), ([0, 0.5, 1], 1, "needs 10 tasks")],
)
def test_what_is_undefined_says_why(signal, estimate, reason):
    found = rank_correlation(signal, [1, 2, 3], [1, 2, 3])

    assert (found.estimate, found.low) == (estimate and pytest.approx(estimate), None) and reason in found.reason


def test_agreement_leaves_out_ties_and_weighs_tasks_alike():
    signal, preferred = [0.2, 0.1, -0.3, 0.5, 0, 0.4, None], [1, 1, -1, -1, 1, 0, 1]

    found = order_agreement(signal, preferred, [1, 1, 1, 2, 3, 4, 5])

    assert (found.estimate, found.n) == (0.5, 2)
    assert order_agreement([0], [1], [1]).estimate is None
