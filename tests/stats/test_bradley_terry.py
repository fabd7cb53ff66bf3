import math

import pytest

from stats.bradley_terry import bradley_terry, first_in_draws, side_advantage
from stats.davidson import davidson
from stats.inputs import StatsError
from stats.rankings import head_to_head, summarise_rankings


def battles(**records):
    """`ab=(3, 1, 2)`: a came first against b, and won three, tied one and lost two."""
    rows = [
        (*pair, outcome)
        for pair, counts in records.items()
        for outcome, count in zip((1, 0, -1), counts, strict=True)
        for _ in range(count)
    ]
    return tuple(zip(*rows, strict=True))


def test_two_arms_differ_by_the_log_odds_with_ties_as_halves():
    board = bradley_terry(*battles(ba=(1, 2, 5)))
    assert list(board.arms) == ["a", "b"]
    assert board.arms["a"].strength.estimate == pytest.approx(math.log(3) / 2)
    assert (board.arms["a"].wins, board.arms["a"].ties, board.arms["a"].losses) == (5, 2, 1)
    assert board.difference("a", "b").high == pytest.approx(2 * board.arms["a"].strength.high)


def test_repeating_each_experts_battles_adds_no_certainty():
    once = battles(ab=(5, 1, 2), bc=(4, 2, 3), ac=(6, 0, 1))
    plain = bradley_terry(*once).arms["a"].strength
    repeated = bradley_terry(*(column * 10 for column in once), clusters=[*range(24)] * 10).arms["a"].strength
    assert (repeated.low, repeated.high) == pytest.approx((plain.low, plain.high))


def test_groups_that_never_met_are_ranked_only_within():
    board = bradley_terry(*battles(ab=(3, 0, 1), cd=(3, 0, 0)))
    assert all(standing.strength.estimate is None for standing in board.arms.values())
    assert "never met" in board.difference("a", "c").reason
    assert board.difference("a", "b").estimate == pytest.approx(math.log(3))
    assert [list(group.arms) for group in board.groups] == [["a", "b"], ["c", "d"]]


def test_an_unbeaten_arm_gets_a_bound_and_the_rest_keep_their_strengths():
    board = bradley_terry(*battles(ab=(10, 0, 0), bc=(2, 0, 2), cd=(4, 0, 0)))
    best, worst = board.arms["a"], board.arms["d"]
    assert list(board.arms) == ["a", "b", "c", "d"]
    assert (best.strength.estimate, best.strength.high, worst.strength.low) == (None, None, None)
    assert (1 + math.exp(-best.strength.low)) ** -10 == pytest.approx(0.05)
    assert best.with_prior > board.arms["b"].strength.estimate == pytest.approx(0)


def test_side_advantage_and_where_it_has_no_answer():
    assert side_advantage(*battles(ab=(6, 0, 2), ba=(6, 0, 2))).estimate == pytest.approx(math.log(3))
    assert "never changed sides" in side_advantage(*battles(ab=(6, 0, 2))).reason
    assert "finite" in side_advantage(*battles(ab=(6, 0, 0), ba=(6, 0, 0))).reason


def test_davidson_has_a_closed_form_for_two_arms():
    fit = davidson(*battles(ab=(8, 6, 2)))
    assert fit.strengths["a"].estimate == pytest.approx(math.log(4) / 2)
    assert fit.nu.low < fit.nu.estimate == pytest.approx(6 / math.sqrt(8 * 2))
    assert davidson(*battles(ab=(8, 6, 0))).nu.estimate is None


def test_head_to_head_joins_both_orders_and_corrects_for_the_pairs():
    first, second = head_to_head(*battles(ab=(4, 1, 0), ba=(0, 0, 4), bc=(1, 0, 1)))
    assert (first.arm, first.other, first.result.good, first.result.same, first.result.bad) == ("a", "b", 8, 1, 0)
    assert (first.holm_p, second.holm_p) == pytest.approx((2 * 2 / 2**8, 1))


def test_first_in_draws_shows_how_settled_the_lead_is():
    assert first_in_draws(*battles(ab=(30, 0, 3)), draws=20).shares == {"a": 1, "b": 0}
    assert 0.2 < first_in_draws(*battles(ab=(10, 0, 10)), clusters=range(20), draws=40).shares["a"] < 0.8


def test_rankings_keep_their_ties():
    summary = summarise_rankings([1, 2, 1, 2, 1, 2], list("aabbcc"), [1, 2, 1, 3, 3, 1])
    assert (summary.rankings, summary.board.battles, summary.board.units) == (2, 6, 2)
    assert {arm: rank.estimate for arm, rank in summary.mean_rank.items()} == {"a": 1.75, "b": 2.25, "c": 2}
    assert {arm: share.estimate for arm, share in summary.share_first.items()} == {"a": 0.25, "b": 0.25, "c": 0.5}
    assert list(summary.board.arms) == ["a", "c", "b"]
    with pytest.raises(StatsError, match="twice"):
        summarise_rankings([1, 1], list("aa"), [1, 2])


def test_experts_who_agree_on_the_same_tasks_do_not_narrow_the_interval():
    by_task = [1] * 12 + [-1] * 8
    tasks, experts = [task for task in range(20) for _ in range(10)], list(range(10)) * 20
    outcomes = [0 if task == expert else by_task[task] for task, expert in zip(tasks, experts, strict=True)]

    shared = bradley_terry(["a"] * 200, ["b"] * 200, outcomes, clusters=experts, tasks=tasks).arms["a"].strength
    once = bradley_terry(["a"] * 20, ["b"] * 20, by_task).arms["a"].strength

    assert shared.standard_error == pytest.approx(once.standard_error, rel=0.2)
