"""A pilot round has almost no data. Every method must still give JSON with no NaN, and a reason for each gap."""

import json
import warnings
from dataclasses import fields, is_dataclass

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from stats.aggregate import dawid_skene, majority_vote
from stats.agreement import coincidences, fleiss_kappa, gwet_ac, icc
from stats.alpha import alpha
from stats.bradley_terry import bradley_terry, first_in_draws, side_advantage
from stats.davidson import davidson
from stats.gsb import gsb, position_bias
from stats.intervals import Interval
from stats.means import expert_mean, sign_flip_p_value
from stats.power import within_expert_correlation
from stats.rankings import head_to_head, summarise_rankings
from stats.raters import rater_quality
from stats.regression import anchored_test, paired_by_expert_test, trend
from stats.severity import fit_severity, owner_generosity
from stats.splits import rater_splits, split_half_correlation

few = st.integers(0, 3)


def plain(result):
    if isinstance(result, np.ndarray):
        return result.tolist()
    assert is_dataclass(result), type(result)
    if isinstance(result, Interval):
        assert result.reason or result.low <= result.high
    return {field.name: getattr(result, field.name) for field in fields(result)}


def columns(rows, count):
    return [[row[place] for row in rows] for place in range(count)]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(few, few, few), max_size=10))
@example([])
@example([(0, 0, 1), (0, 1, 1), (1, 0, 2), (1, 1, 2)])
@example([(0, 0, 1), (0, 1, 2), (1, 0, 2), (1, 1, 1)])
def test_ratings(rows):
    items, raters, values = columns(rows, 3)
    with warnings.catch_warnings(action="error"):
        results = [
            alpha(items, values, level="ordinal", tasks=[item // 2 for item in items], draws=20),
            alpha(items, values, level="ratio", draws=20),
            gwet_ac(items, values, weights="linear", categories=range(4)),
            fleiss_kappa(items, values),
            icc(items, raters, values),
            coincidences(items, values),
            rater_quality(items, raters, values, min_items=1),
            rater_splits(raters, values, arms=items, halves=3),
            split_half_correlation(items, raters, values, halves=3),
            majority_vote(items, values),
            dawid_skene(items, raters, values, pseudo_count=0, max_iterations=5),
            fit_severity(items, raters, values),
            owner_generosity(values, items, [0.5] * len(rows), owners=raters),
            expert_mean(values, raters, tasks=items, bad_at_most=1),
            sign_flip_p_value(values, raters),
            within_expert_correlation(values, raters),
            anchored_test(values, items, raters, level=0.0001),
            paired_by_expert_test(values, raters, values, items, level=0),
            trend(values, margin=0.2),
        ]
    assert json.dumps(results, default=plain, allow_nan=False)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(few, few, st.integers(-1, 1), few).filter(lambda row: row[0] != row[1]), max_size=12))
@example([])
def test_battles(rows):
    *battles, experts = columns(rows, 4)
    first, second, outcomes = battles
    with warnings.catch_warnings(action="error"):
        board = bradley_terry(*battles, clusters=experts)
        results = [
            board,
            board.difference(0, 1),
            side_advantage(*battles),
            davidson(*battles, clusters=experts),
            first_in_draws(*battles, clusters=experts, draws=2),
            head_to_head(*battles, clusters=experts),
            gsb(outcomes, tasks=experts, margin=0.1),
            position_bias(outcomes, [arm < 2 for arm in first], experts),
            summarise_rankings([*range(len(rows))] * 2, first + second, [0] * len(rows) + outcomes),
        ]
    assert json.dumps(results, default=plain, allow_nan=False)
    assert abs(sum(standing.strength.estimate or 0 for standing in board.arms.values())) < 1e-6
