from unittest.mock import patch

import pytest
from django.urls import reverse

from core.errors import RuleError
from core.outbox import run_due_jobs
from experts.models import TierProposal
from qa import gate, rules
from qa.gold.serving import gold_for
from qa.models import Firing, Rule
from qa.scorecard import scorecard
from tests import factories
from tests.judging import judge
from tests.qa.checks.steps import claim, set_rates, spot_check, write_gold
from tests.qa.rounds import pool, review, reviewed_task


@pytest.fixture
def expert(round):
    return factories.make_expert(round)


def add_rule(round, action, **values):
    values = {"measure": "rejected", "condition": "above", "limit": 50, "min_sample": 1} | values
    return rules.add_rule(
        actor=factories.manager_of(round.project), project_id=round.project_id, action=action, **values
    )


def check(round, expert, outcome):
    spot_check(review(factories.make_task(round), expert), outcome)
    expert.refresh_from_db()


def test_rule_waits_for_its_sample_fires_once_and_ceases(round, expert):
    add_rule(round, "raise_gold", min_sample=2, limit=70)
    episodes = []
    for outcome in ("rejected", "rejected", "rejected", "accepted", "accepted"):
        check(round, expert, outcome)
        episodes.append([firing.ended_at is None for firing in Firing.objects.filter(action="raise_gold")])

    assert episodes == [[], [True], [True], [True], [False]]


def test_missed_gold_raises_the_gold_rate_until_the_rule_is_off(round, expert, manager):
    rule = add_rule(round, "raise_gold", measure="gold_accuracy", condition="below")
    factories.make_task(round)
    write_gold(round, 5), write_gold(round, 5)
    set_rates(round.project, gold_percent=10, raised_percent=40)

    def is_served(roll):
        with patch("random.random", return_value=roll):
            return gold_for(expert, round.lanes.get()) is not None

    assert not is_served(0.39)
    with patch("random.random", return_value=0):
        judge(claim(expert), 2)
    assert is_served(0.39) and not is_served(0.41)
    rules.update_rule(actor=manager, rule_id=rule.pk, is_active=False)
    run_due_jobs()
    assert not is_served(0.39)


def test_pause_returns_seats_and_lasts_until_a_manager_ends_it(round, manager):
    expert = factories.make_expert(round, status="probation")
    add_rule(round, "pause")
    factories.make_task(round)
    held = claim(expert)
    check(round, expert, "rejected")
    held.refresh_from_db()
    assert expert.status == "suspended" and held.status != "held"

    rules.review_pause(actor=manager, firing_id=rules.pauses_to_review().get().pk, resume=True)
    check(round, expert, "rejected")

    assert expert.status == "probation" and Firing.objects.count() == 1


@pytest.mark.parametrize(("action", "level"), [("propose_lower", 2), ("propose_higher", 4)])
def test_rule_proposes_a_tier_and_changes_none(round, expert, action, level):
    add_rule(round, action)
    check(round, expert, "rejected")

    assert TierProposal.objects.get(expert=expert, status="open").level == level
    assert expert.tiers.current().get().level == 3


def test_gate_feeds_the_correlation_to_rules_and_the_scorecard(project, manager):
    round = factories.make_round(project, reviewers=3, max_share_percent=100)
    add_rule(round, "raise_gold", measure="correlation", condition="below", limit=0, min_sample=4)
    first, _, contrary = experts = pool(round, 3)
    for scores in ([2, 2, 3], [3, 3, 2], [2, 2, 3], [3, 3, 2]):
        reviewed_task(round, experts, scores)
    reviewed_task(round, experts, [3, 3, 3])

    gate.run_gate(actor=manager, round_id=round.pk)
    run_due_jobs()

    assert Firing.objects.get().expert == contrary
    assert scorecard(project, first).rounds[0].correlation.value > 0


def test_new_rule_applies_at_once_and_only_in_its_project(round, expert, manager):
    elsewhere = factories.make_round(factories.make_project(manager))
    factories.join(expert, elsewhere)
    check(round, expert, "rejected")
    add_rule(elsewhere, "raise_gold")
    rule = add_rule(round, "raise_gold")
    run_due_jobs()

    assert Firing.objects.get().rule == rule


@pytest.mark.parametrize(("measure", "limit"), [("rejected", 101), ("correlation", 20), ("rejected", float("nan"))])
def test_limit_must_fit_its_measure(round, measure, limit):
    with pytest.raises(RuleError, match="lies between"):
        add_rule(round, "pause", measure=measure, limit=limit)


def test_manager_adds_and_edits_a_rule_in_the_admin(project, manager):
    browser = factories.browser_for(manager)
    values = {"measure": "rejected", "condition": "above", "limit": 33, "min_sample": 4, "action": "pause"}
    browser.post(reverse("admin:qa_rule_add"), values | {"project": project.pk, "is_active": "on"})
    rule = Rule.objects.get(limit=33)

    browser.post(reverse("admin:qa_rule_change", args=[rule.pk]), values | {"limit": 25})

    rule.refresh_from_db()
    assert (rule.limit, rule.is_active) == (25, False)
