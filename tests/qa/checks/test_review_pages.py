import pytest
from django.urls import reverse

from compliance import grants
from core.errors import RuleError
from qa import appeals, exclusion, flags, queue, rules, spot_checks
from qa.exams import attempts
from qa.gold import authoring
from qa.models import Firing, Flag
from tests import factories
from tests.judging import judge
from tests.qa.checks.steps import claim, count_queries, set_rates, spot_check, write_gold
from tests.qa.rounds import review

pytestmark = pytest.mark.slow

PAUSE = {"measure": "rejected", "condition": "above", "limit": 0, "min_sample": 1, "action": "pause"}
BUDGETS = {
    "review_queue": 30,
    "gold_candidates": 12,
    "admin:qa_appeal_changelist": 12,
    "admin:qa_checkrates_changelist": 12,
    "admin:qa_examattempt_changelist": 12,
    "admin:qa_examitem_changelist": 12,
    "admin:qa_exclusion_changelist": 12,
    "admin:qa_firing_changelist": 12,
    "admin:qa_flag_changelist": 12,
    "admin:qa_gold_changelist": 12,
    "admin:qa_rule_changelist": 12,
    "admin:qa_spotcheck_changelist": 12,
}


def waiting_for(user):
    return {line.label: line.number for line in queue.waiting_counts(user) if line.number}


def get_into_trouble(round, expert, manager):
    """The expert meets gold, is flagged, waits for one spot check, and appeals a rejection. Returns a settled task."""
    factories.join(expert, round)
    settled, rejected = factories.make_task(round), factories.make_task(round)
    write_gold(round)
    set_rates(round.project, gold_percent=100)
    judge(claim(expert), 5)
    review(settled, factories.make_expert(round))
    spot_checks.open_spot_check(actor=manager, judgment_id=review(settled, expert, active_seconds=1).pk)
    check = spot_check(review(rejected, expert), "rejected")
    appeals.appeal_check(actor=expert.user, check_id=check.pk, reason="I was right.")
    return settled


def test_nobody_decides_on_their_own_work(round, manager):
    expert = factories.make_expert()
    rules.add_rule(actor=manager, project_id=round.project_id, **PAUSE)
    settled = get_into_trouble(round, expert, manager)
    grants.revoke_grant(actor=manager, grant_id=round.project.grants.get(user=expert.user).pk)
    grants.grant_role(actor=manager, project_id=round.project_id, user=expert.user, role="manager")
    actor, check = expert.user, spot_checks.waiting_checks().get()
    actor.refresh_from_db()
    gold, appeal = expert.assignments.get(task__purpose="gold").task.source.gold, appeals.open_appeals(round).get()
    decisions = [
        (flags.decide_flag, {"flag_id": Flag.objects.get().pk, "status": "dismissed"}),
        (spot_checks.open_spot_check, {"judgment_id": check.judgment_id}),
        (spot_checks.decide_spot_check, {"check_id": check.pk, "outcome": "accepted"}),
        (appeals.decide_appeal, {"appeal_id": appeal.pk, "outcome": "upheld", "reply": "Yes."}),
        (rules.review_pause, {"firing_id": Firing.objects.get().pk, "resume": True}),
        (authoring.promote_task, {"task_id": settled.pk}),
        (authoring.retire_gold, {"gold_id": gold.pk, "reason": "I missed it."}),
        (exclusion.exclude_work, {"expert_id": expert.pk, "round_id": round.pk, "reason": "Oops."}),
    ]

    assert waiting_for(manager) == {"Paused experts": 1, "Appeals": 1, "Flags": 1, "Spot checks": 1}
    assert waiting_for(actor) == waiting_for(factories.make_manager()) == {}
    for decide, values in decisions:
        with pytest.raises(RuleError, match="another manager"):
            decide(actor=actor, **values)
        decide(actor=manager, **values)


def test_pages_cost_the_same_however_much_they_list(project, manager):
    expert, browser = factories.make_expert(), factories.browser_for(manager)
    visits = {name: (browser, reverse(name), budget) for name, budget in BUDGETS.items()}
    visits["scorecard"] = (browser, reverse("scorecard", args=[expert.pk]), 25)
    visits["feedback"] = (factories.browser_for(expert.user), reverse("feedback"), 10)
    visits["exam"] = (visits["feedback"][0], reverse("exam"), 15)

    def add_rows_and_count():
        rules.add_rule(actor=manager, project_id=project.pk, **PAUSE | {"action": "raise_gold"})
        round = factories.make_round(project, max_share_percent=100)
        get_into_trouble(round, expert, manager)
        attempts.start_attempt(actor=factories.make_expert(status="exam").user)
        return {name: count_queries(lambda: visitor.get(path)) for name, (visitor, path, _) in visits.items()}  # noqa: B023

    few, more = add_rows_and_count(), add_rows_and_count()

    assert few == more
    assert not {name: count for name, count in more.items() if count > visits[name][2]}
