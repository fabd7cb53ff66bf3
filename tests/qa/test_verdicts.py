"""Consensus, and how seats grow with doubt."""

import random

import pytest
from django.db import DatabaseError, transaction
from django.db.models import F

from core.errors import RuleError
from qa.exclusion import exclude_work
from qa.models import GatePolicy, Verdict
from qa.policy import set_policy
from qa.verdicts import awaiting_manager, settle_task, settle_waiting_tasks
from qa.verdicts.consensus import Values, consensus, find_dispute
from qa.verdicts.settling import MICROSECONDS_IN_HOUR
from tasks.services.claims import claim_seat
from tests import factories
from tests.judging import judge
from tests.qa.rounds import pool, review, reviewed_task


@pytest.mark.parametrize(
    ("scores", "is_disputed", "middle"),
    [
        ([3, 4], False, 3.5),
        ([2, 4], True, 3),
        ([2, 3, 4], False, 3),
        ([1, 4, 4], True, 4),
        ([1, 4, 4, 5], False, 4),
        ([None, 5], False, 5),
        ([None, None], False, None),
    ],
)
def test_scores_agree_within_a_level_of_the_middle(scores, is_disputed, middle):
    judged = [Values(scores={"1": {"context": score}}) for score in scores]

    assert bool(find_dispute(judged, GatePolicy())) == is_disputed
    assert consensus(judged).scores == {"1": {"context": middle}}


@pytest.mark.parametrize(
    ("votes", "is_disputed", "agreed"),
    [("AA", False, "A"), ("A=", False, "="), ("AB", True, "="), ("AAB", True, "A"), ("BBBA", False, "B")],
)
def test_only_opposite_preferences_are_a_dispute(votes, is_disputed, agreed):
    ranks = {"A": {"1": 1, "2": 2}, "B": {"1": 2, "2": 1}, "=": {"1": 1, "2": 1}}
    judged = [Values(preference=ranks[vote]) for vote in votes]

    assert bool(find_dispute(judged, GatePolicy())) == is_disputed
    assert consensus(judged).preference == ranks[agreed]


def test_the_order_of_judgments_changes_nothing():
    for _ in range(200):
        judged = [
            Values({run: {"context": random.randint(1, 5)} for run in "123"}, {r: random.randint(1, 3) for r in "123"})
            for _ in range(random.randint(1, 5))
        ]
        shuffled = random.sample(judged, len(judged))

        assert consensus(shuffled) == consensus(judged)
        assert find_dispute(shuffled, GatePolicy()) == find_dispute(judged, GatePolicy())


@pytest.fixture
def round(project):
    return factories.make_round(project)


def open_seats(task):
    return list(task.seats.filter(state="open").values_list("role", "reason"))


def test_agreement_settles_a_task_once_and_for_good(round):
    first, second = pool(round, 2)
    task = reviewed_task(round, [first], [3])
    assert not task.verdicts.exists()

    review(task, second, 4)

    verdict = settle_task(task.pk)
    assert (task.station, list(task.verdicts.all())) == ("settled", [verdict])
    assert (verdict.method, verdict.is_reviewed) == ("consensus", True)
    assert {value for scores in verdict.scores.values() for value in scores.values()} == {3.5}
    with pytest.raises((DatabaseError, RuleError)), transaction.atomic():
        Verdict.objects.update(scores={})


def test_an_added_reviewer_can_end_the_doubt(round):
    experts = pool(round, 4)
    task = reviewed_task(round, experts, [2, 4])
    assert open_seats(task) == [("reviewer", "doubt")]

    review(task, experts[2], 3)

    assert Verdict.objects.current().get(task=task).method == "consensus"


def test_past_the_cap_the_highest_uninvolved_tier_adjudicates(round):
    involved, junior, senior = (
        pool(round, 3, tier=5),
        factories.make_expert(round),
        factories.make_expert(round, tier=4),
    )
    task = reviewed_task(round, involved, [1, 5, 5])
    assert open_seats(task) == [("adjudicator", "doubt")]
    assert [claim_seat(actor=expert.user) for expert in (*involved, junior)] == [None] * 4

    ruling = judge(claim_seat(actor=senior.user), 2)

    verdict = Verdict.objects.current().get(task=task)
    assert (verdict.method, verdict.judgment_ids[-1]) == ("adjudicator", ruling.pk)
    assert {value for scores in verdict.scores.values() for value in scores.values()} == {2}


def test_the_cap_is_the_projects_to_set(round, manager):
    set_policy(actor=manager, project_id=round.project_id, doubt_reviewers=2)

    assert open_seats(reviewed_task(round, pool(round, 5), [1, 5, 5])) == [("reviewer", "doubt")]


def test_a_seat_that_nobody_takes_moves_on_to_an_adjudicator_and_then_a_manager(round, manager):
    task = reviewed_task(round, pool(round, 4), [1, 5])

    def wait_a_day():
        task.seats.update(position=F("position") - 25 * MICROSECONDS_IN_HOUR)
        settle_waiting_tasks()

    wait_a_day()
    assert open_seats(task) == [("adjudicator", "doubt")]
    assert not awaiting_manager(manager).exists()
    wait_a_day()
    assert list(awaiting_manager(manager)) == [task]


def test_an_expert_who_joins_takes_the_dispute_from_the_manager(round, manager):
    task = reviewed_task(round, pool(round, 2), [1, 5])
    assert list(awaiting_manager(manager)) == [task]

    factories.make_expert(round)
    settle_waiting_tasks()

    assert open_seats(task) == [("adjudicator", "doubt")]
    assert not awaiting_manager(manager).exists()


def test_excluded_work_retires_the_verdict_and_its_replacement_makes_a_new_one(round, manager):
    careless, careful, fresh = pool(round, 3)
    task = reviewed_task(round, [careless, careful], [5, 4])

    exclude_work(actor=manager, expert_id=careless.pk, round_id=round.pk, reason="Careless.")
    assert not Verdict.objects.current().exists()
    review(task, fresh, 3)

    history = [(v.is_current, *{s["context"] for s in v.scores.values()}) for v in task.verdicts.order_by("pk")]
    assert history == [(False, 4.5), (True, 3.5)]
