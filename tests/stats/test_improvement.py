from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

from bench.improvement_simulations import SETTINGS, World, true_improvement
from stats.improvement import Sessions, models, net_improvement
from stats.improvement.sessions import Sample
from stats.inputs import StatsError


def simulated(seed=0, **world):
    return World(**{"users": 40, "sessions": 600} | world).simulate(np.random.default_rng(seed))


def board_of(sessions, **options):
    return net_improvement(sessions, headline=list(sessions.outcomes), **options)


def rates(board):
    return [standing.improvement.estimate for standing in board.headline.standings]


def test_raw_means_give_the_best_arm_the_wrong_sign_and_adjusting_repairs_it():
    adjusted, raw = (SETTINGS[name].run(runs=100, seed=0) for name in ("adjusted", "raw-means"))

    assert raw.mean < 0 < true_improvement()
    assert abs(adjusted.bias) < 1
    assert 0.9 <= adjusted.coverage < 1  # the bench has the runs for a narrower range


@pytest.mark.parametrize("name", ["randomised", "blind-outcome-model", "blind-arm-model"])
def test_stored_probabilities_or_either_model_alone_remove_the_bias(name):
    assert abs(SETTINGS[name].run(runs=25, seed=0).bias) < 1


def test_randomised_figures_follow_the_formulas_term_by_term():
    sessions = simulated(is_randomised=True, has_second_signal=True, sessions=1500)
    means, errors = np.zeros(3), np.zeros((40, 3))
    for outcomes in sessions.outcomes.values():
        for arm in range(3):
            own = (sessions.arms == arm) & ~np.isnan(outcomes)
            weights = 2 ** (-(365 - sessions.days[own]) / 30) / sessions.probabilities[own, arm]
            mean = np.average(outcomes[own], weights=weights)
            means[arm] += mean / 2
            np.add.at(errors[:, arm], sessions.users[own], weights * (outcomes[own] - mean) / weights.sum() / 2)

    headline = board_of(sessions, half_life=30).headline

    for found, weights in ((headline.standings[0].improvement, [2, -1, -1]), (headline.differences[2, 1], [0, -3, 3])):
        half = stats.t.ppf(0.975, 39) * np.sqrt(40 / 39 * ((errors @ weights / 3) ** 2).sum())
        expected = means @ weights / 3
        assert (found.n, found.estimate, found.high) == pytest.approx((40, expected, expected + half))


def test_the_ridge_fit_agrees_with_a_general_optimiser():
    generator = np.random.default_rng(0)
    design = np.vstack([np.ones(80), generator.normal(size=(2, 80))])
    targets = special.softmax(3 * generator.normal(size=(3, 3)) @ design, axis=0)
    penalty = np.array([models.INTERCEPT_PENALTY, models.SLOPE_PENALTY, models.SLOPE_PENALTY])

    def loss(flat):
        weights = flat.reshape(3, 3)
        return (penalty * weights**2).sum() / 2 - (targets * special.log_softmax(weights @ design, axis=0)).sum()

    fitted = models.fit_logistic(design.T, targets, models.Fit(np.full((3, 3), 9.0) * [[1], [-1], [0]], np.eye(9)))

    assert fitted.coefficients.ravel() == pytest.approx(optimize.minimize(loss, np.zeros(9)).x, abs=1e-3)


def test_a_users_outcomes_never_train_the_model_that_predicts_them():
    sessions = simulated()
    sample, outcomes, own = Sample.of(sessions, half_life=None, seed=0), sessions.outcomes["first"], sessions.users == 0

    before, after = (models.expected_outcomes(sample, values) for values in (outcomes, np.abs(own - outcomes)))

    assert after[:, own] == pytest.approx(before[:, own], abs=1e-3)
    assert np.abs(after - before).max() > 0.01


@settings(max_examples=15)
@given(st.integers(0, 1000), st.booleans(), st.permutations(range(3)))
def test_rates_sum_to_zero_and_follow_their_arms_in_any_order(seed, is_randomised, order):
    sessions = simulated(seed, is_randomised=is_randomised, pull=0.3)
    rows, chances = np.random.default_rng(seed).permutation(600), sessions.probabilities
    shuffled = Sessions(
        3,
        np.array(order)[sessions.arms[rows]],
        sessions.users[rows],
        sessions.days[rows] + 1000,
        {"first": sessions.outcomes["first"][rows]},
        {name: 7 * values[rows] + 3 for name, values in sessions.features.items()},
        chances[rows][:, np.argsort(order)] if is_randomised else None,
    )

    first, second = (rates(board_of(each, half_life=30)) for each in (sessions, shuffled))

    assert sum(first) == pytest.approx(0, abs=1e-12)
    assert [second[arm] for arm in order] == pytest.approx(first, abs=1e-6)


@settings(max_examples=40)
@given(st.integers(0, 1000), st.integers(0, 150), st.integers(1, 4), st.integers(0, 8), st.sampled_from([0, 9, 1e5]))
def test_any_sample_gives_finite_figures_or_a_reason(seed, count, arms, users, days):
    generator = np.random.default_rng(seed)
    outcomes = {"sparse": generator.choice([0, 0.5, 1, np.nan], count), "flat": np.ones(count)}
    outcomes["none"] = np.full(count, np.nan)
    features = {"wild": generator.standard_cauchy(count), "flat": np.zeros(count)}
    who, when = generator.integers(-1, users, count), generator.uniform(0, days, count)

    board = board_of(Sessions(arms, generator.integers(0, arms, count), who, when, outcomes, features), half_life=30)

    for standing in (standing for signal in board.signals.values() for standing in signal.comparison.standings):
        for figure in vars(standing).values():
            assert figure.reason or figure.low <= figure.estimate <= figure.high
            assert figure.estimate is None or np.isfinite(figure.estimate)


def test_a_signal_that_never_varies_gives_no_arm_a_lead():
    board = board_of(replace(simulated(), outcomes={"perfect": np.ones(600)}))

    assert rates(board) == pytest.approx([0, 0, 0], abs=1e-12)
    assert board.headline.differences[0, 1].low is None


def test_recency_lets_a_late_improvement_count_more():
    sessions = simulated(is_randomised=True)
    improved = replace(sessions, outcomes={"first": ((sessions.arms == 0) & (sessions.days > 60)).astype(float)})

    assert rates(board_of(improved, half_life=30))[0] > rates(board_of(improved))[0] + 0.1


def test_under_five_users_the_clusters_are_days():
    few, enough = (board_of(simulated(users=users, is_randomised=True)) for users in (4, 5))

    assert (few.is_clustered_by_day, few.headline.standings[0].improvement.n) == (True, 90)
    assert (enough.is_clustered_by_day, enough.headline.standings[0].improvement.n) == (False, 5)
    assert {"users", "dominance"} <= set(few.overlaps[0].failed)


def test_a_thin_arm_is_not_ranked_and_stays_out_of_the_baseline():
    sessions = simulated(pull=0.3)
    board = board_of(replace(sessions, arm_count=4, arms=np.where(np.arange(600) < 20, 3, sessions.arms)))

    assert board.ranked == [0, 1, 2]
    assert sum(rates(board)[:3]) == pytest.approx(0)
    assert board.headline.standings[3].improvement.reason == "not ranked"
    assert board.headline.standings[3].raw_mean.estimate == pytest.approx(sessions.outcomes["first"][:20].mean())


def test_a_signal_that_fails_for_one_arm_is_dropped_for_all():
    sessions = simulated(is_randomised=True)
    patchy = np.where((sessions.arms == 1) & (np.arange(600) > 50), np.nan, 1.0 * (sessions.arms == 0))

    board = board_of(replace(sessions, outcomes=sessions.outcomes | {"patchy": patchy}))

    assert (board.headline_signals, board.signals["patchy"].failing_arms) == (["first"], [1])
    assert rates(board) == rates(board_of(sessions))
    assert [signal.is_unevenly_scored for signal in board.signals.values()] == [False, True]


def test_arms_that_never_share_work_are_not_ranked_and_those_that_do_are_offered():
    sessions = simulated(sessions=2000)
    is_chat = np.arange(2000) % 2
    apart = replace(sessions, arms=np.where(is_chat, 2, np.arange(2000) // 2 % 2), features={"chat": 1.0 * is_chat})

    board = board_of(apart)

    assert (board.headline, board.overlapping) == (None, [0, 1])
    assert [overlap.unsupported for overlap in board.overlaps] == pytest.approx([0.5] * 3)


def test_balance_names_the_feature_that_weighting_left_uneven():
    sessions = simulated(is_randomised=True)
    tilted = replace(sessions, features=sessions.features | {"tilted": 1.0 * (sessions.arms == 0)})

    overlap = board_of(tilted).overlaps[0]

    assert (overlap.least_balanced, overlap.can_rank) == ("tilted", True)
    assert "balance" in overlap.failed


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"arm_count": 2}, "not among"),
        ({"outcomes": {"first": np.full(600, 2.0)}}, "between 0 and 1"),
        ({"features": {"gap": np.full(600, np.nan)}}, "a number for each feature"),
        ({"probabilities": np.zeros((600, 3))}, "could have been drawn"),
        ({"days": np.zeros(3)}, "differ in length"),
    ],
)
def test_bad_sessions_are_refused(change, words):
    with pytest.raises(StatsError, match=words):
        replace(simulated(), **change)
