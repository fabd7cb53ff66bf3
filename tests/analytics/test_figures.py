import json

import pytest
from scipy import stats

from analytics import results
from analytics.access import visible_results
from analytics.board import project_board
from analytics.cuts import Cut
from analytics.design import METHOD_VERSION, SEED
from analytics.exhibits import board_exhibits, round_exhibits
from analytics.results import current_result, cut_data
from tests import factories
from tests.analytics.rounds import close, judge_round
from tests.qa.rounds import review


def row(rows, **wanted):
    (found,) = [row for row in rows if wanted.items() <= row.items()]
    return found


def test_a_closed_round_stores_its_result_once_with_method_and_seed(world):
    result = current_result(world.dropped)

    assert list(world.dropped.results.all()) == [result]
    assert (result.method_version, result.seed) == (result.data["method_version"], SEED) == (METHOD_VERSION, SEED)
    assert "Robin" not in json.dumps([current_result(r).data for r in (world.dropped, world.gsb)], allow_nan=False)


def test_a_mean_has_the_t_interval_of_its_experts_and_its_stability(world):
    found = row(current_result(world.harder).data["scores"], arm=world.anchor.pk, dimension="context")
    scores = [2, 3, 2, 2, 2, 2]
    expected = stats.ttest_1samp(scores, 0).confidence_interval()

    assert [found["mean"][end] for end in ("low", "high", "n")] == pytest.approx([*expected, 6])
    assert (found["spread"], found["bad_share"]["estimate"]) == pytest.approx((stats.tstd(scores), 5 / 6))
    assert (found["adjusted"]["estimate"], found["adjusted"]["reason"]) == (None, "no run was scored by two experts")


def test_a_dimension_that_nobody_scored_is_null_with_a_reason(world):
    mean = row(current_result(world.dropped).data["scores"], arm=world.arm.pk, dimension="fluidity")["mean"]

    assert (mean["estimate"], mean["n"], bool(mean["reason"])) == (None, 0, True)


def test_adjusting_takes_out_the_severity_of_whoever_judged_a_cut(world):
    round = factories.make_round(world.project, reviewers=2)
    harsh, *others = world.experts[:3]
    for expert in world.experts[:3]:
        factories.join(expert, round)
    for difficulty, pair in ((1, [harsh, others[0]]), (1, [harsh, others[1]]), (2, others)):
        task = factories.make_task(round, difficulty=difficulty)
        for expert in pair:
            review(task, expert, 3 if expert == harsh else 4)

    data = cut_data(results.preview(round), Cut("difficulty", "2"))
    found = row(data["scores"], dimension="context")
    assert found["mean"]["estimate"] == 4
    assert 3.6 < found["adjusted"]["estimate"] < 3.95


def test_gsb_counts_by_arm_whichever_side_it_was_shown_on(world):
    data = current_result(world.gsb).data
    overall = data["gsb"]["rows"][0]

    assert (data["gsb"]["arm"], overall["good"], overall["same"], overall["bad"]) == (world.first.pk, 5, 1, 0)
    assert overall["p_value"] == pytest.approx(stats.ttest_1samp([0, 1, 1, 1, 1, 1], 0).pvalue)
    assert data["conclusion"].startswith(f"{world.first} is better than {world.second}: 5 Good, 1 Same and 0 Bad")
    assert data["gsb"]["both_good"] == 1
    assert data["regression"]["tests"] == []


def test_ties_alone_from_few_experts_do_not_make_arms_the_same(world):
    round = factories.make_round(world.project, "gsb", reviewers=1)
    for expert in world.experts[:2]:
        factories.join(expert, round)
    judge_round(round, world.experts[:2])

    assert results.preview(round).conclusion.startswith("The judgments do not settle")


def test_criteria_merge_wordings_and_list_the_most_missed_first(world):
    rows = current_result(world.gsb).data["criteria"]["rows"]

    assert [(r["text"], r["tasks"], r["missed"]) for r in rows] == [
        ("=Runs the tests", 3, 2),
        ("Asks [expert] first", 1, 1),
        ("Is short", 2, 0),
    ]
    assert rows[0]["passed"][0]["rate"]["estimate"] == pytest.approx(1 / 3)


def test_an_arm_that_never_lost_gets_an_explanation_in_place_of_a_number(world):
    data = current_result(world.ranking).data
    best, second, _ = data["ranking"]["standings"]

    assert (best["arm"], best["strength"]["estimate"]) == (world.ranked[0], None)
    assert best["strength"]["reason"] in round_exhibits(data)[0].rows[0][1].detail
    assert (best["share_first"]["estimate"], best["mean_rank"]["estimate"]) == (1, 1)
    assert (second["arm"], second["mean_rank"]["estimate"]) == (world.ranked[1], pytest.approx(7 / 3))


def test_the_board_ranks_groups_that_never_met_apart(world):
    board = project_board(visible_results(world.manager, world.project.rounds.all()))
    group_of = {standing["arm"]: standing["group"] for standing in board["standings"]}

    assert "3 groups that never met" in board["conclusion"]
    assert group_of[world.first.pk] == group_of[world.second.pk] != group_of[world.arm.pk] == group_of[world.anchor.pk]
    assert board_exhibits(board)[0].columns[0] == "Group"


def test_a_cut_holds_only_its_tasks_and_matches_the_breakdown(world):
    result = current_result(world.dropped)
    easy = cut_data(result, Cut("difficulty", "1"))
    place = [column["dimension"] for column in result.data["breakdown"]["columns"]].index("tool_use")
    change = row(easy["gaps"], dimension="tool_use")["change"]

    assert (easy["tasks"], easy["regression"], change["estimate"]) == (3, None, pytest.approx(-8 / 3))
    assert row(result.data["breakdown"]["rows"], cut="difficulty:1")["figures"][place] == change
    assert {r["cut"].partition(":")[0] for r in easy["breakdown"]["rows"]} == {
        "stack",
        "category",
        "difficulty",
        "length",
    }


@pytest.mark.parametrize("mode", ["single", "gsb", "ranking"])
def test_a_round_that_closes_empty_has_a_result_and_no_figures(world, mode):
    data = current_result(close(factories.make_round(world.project, mode))).data

    assert (data["conclusion"], round_exhibits(data)) == ("There are no judgments to go by.", [])
