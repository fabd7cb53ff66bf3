import numpy as np
import pytest

from stats.aggregate import dawid_skene, majority_vote
from stats.inputs import StatsError
from stats.raters import rater_quality
from stats.severity import fit_severity, owner_generosity
from stats.splits import rater_splits, split_half_correlation


def complete(table):
    items, raters = np.indices(table.shape)
    return items.ravel(), raters.ravel(), table.ravel()


def test_the_clicker_and_the_constant_rater_are_flagged_and_the_harsh_one_is_not():
    generator = np.random.default_rng(0)
    latent = generator.normal(3, 1, (60, 1)) + generator.normal(0, 0.5, (60, 10))
    latent[:, 0], latent[:, 1], latent[:, 2] = generator.integers(1, 6, 60), 5, latent[:, 2] - 0.8
    pool = rater_quality(*complete(latent.round().clip(1, 5)))
    assert {rater: pool.raters[rater].flags for rater in pool.flagged} == {0: ("low_correlation",), 1: ("constant",)}
    assert pool.raters[2].offset.high < -0.5
    assert pool.raters[1].correlation.estimate is None


def test_a_constant_rater_is_not_flagged_where_nearly_everyone_agrees():
    table = np.full((20, 3), 5)
    table[0, 1] = 4
    assert rater_quality(*complete(table)).flagged == []


def test_raters_are_left_out_of_their_own_consensus_even_when_they_repeat():
    pool = rater_quality([1, 1, 1, 2], ["a", "a", "b", "c"], [4, 2, 1, 5])
    assert [quality.offset.estimate for quality in pool.raters.values()] == [2, -2, None]


def test_severity_equals_a_direct_ridge_fit():
    generator = np.random.default_rng(0)
    items, raters, values = np.arange(60) // 3, generator.integers(5, size=60), generator.normal(size=60)
    design = np.block([[np.eye(20)[items], np.eye(5)[raters]], [np.zeros((5, 20)), np.eye(5) * 0.75**0.5]])
    offsets = np.linalg.lstsq(design, np.append(values, np.zeros(5)))[0][20:]
    fit = fit_severity(items, raters, values)
    assert [fit.offsets[rater].estimate for rater in range(5)] == pytest.approx(offsets)
    assert fit.adjusted == pytest.approx(values - offsets[raters])
    assert fit.connected


def test_severity_names_unlinked_groups_and_leaves_a_lone_rater_unadjusted():
    values = np.array([1, 3, 4, 4, 5, np.nan])
    fit = fit_severity([1, 1, 2, 2, 3, 3], list("abcdea"), values)
    assert (fit.connected, fit.groups) == (False, [["a", "b"], ["c", "d"], ["e"]])
    assert fit.offsets["e"].estimate is None
    assert fit.adjusted[4] == 5
    assert np.isnan(fit.adjusted[5])
    assert values[0] == 1


def test_generosity_weighs_by_inverse_probability_and_ignores_unsampled_tasks():
    result = owner_generosity([5, 3, 1, 4], [4, 3, 5, None], [0.25, 1, None, 0.5])
    assert (result.gap.estimate, result.tasks) == (pytest.approx(0.8), 2)
    with pytest.raises(StatsError, match="probability"):
        owner_generosity([5], [4], [0])


def test_dawid_skene_learns_whom_to_trust():
    generator = np.random.default_rng(0)
    truth = generator.integers(3, size=(500, 1))
    careful = generator.random((500, 6)) < [0.95, 0.9, 0.2, 0.2, 0.2, 0.2]
    items, raters, values = complete(np.where(careful, truth, generator.integers(3, size=(500, 6))))
    fit = dawid_skene(items, raters, values)
    assert fit.converged
    assert np.mean(fit.values == truth.ravel()) > 0.93 > 0.88 > np.mean(majority_vote(items, values).values == truth.T)
    assert fit.accuracy[0] > 0.9 > 0.6 > fit.accuracy[5]
    assert fit.confusion[5].sum(axis=1) == pytest.approx(1)


def test_a_vote_marks_its_ties():
    vote = majority_vote(list("xxxyy"), ["no", "yes", "yes", "yes", "no"])
    assert (vote.values, vote.confidence, vote.tied) == (["yes", "no"], [2 / 3, 0.5], [False, True])


def test_splits_show_a_conclusion_that_rests_on_one_rater():
    raters, arms = np.arange(12) // 2, ["new", "old"] * 6
    solid = rater_splits(raters, [4, 3] * 6, arms=arms)
    fragile = rater_splits(raters, [5, 1] + [3, 3.5] * 5, arms=arms, folds=6)
    assert (solid.survives, solid.halves_agreeing) == (True, 1)
    assert (fragile.survives, fragile.halves_agreeing) == (False, 0)
    assert [fold.left_out for fold in fragile.folds if not fold.same_conclusion] == [[0]]
    assert rater_splits([1, 2, 3], [1, 1, -1]).survives is False


def test_split_halves_correlate_as_the_noise_predicts():
    generator = np.random.default_rng(0)
    table = generator.normal(size=(2000, 1)) + generator.normal(size=(2000, 6))
    assert split_half_correlation(*complete(table), halves=20).estimate == pytest.approx(0.75, abs=0.03)
