from collections import Counter
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db.models import Sum
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from core.errors import RuleError
from core.outbox import run_due_jobs
from experts import ledger
from qa import appeals, spot_checks
from qa.feedback import recent_feedback
from qa.measures import read_measures
from qa.models import SpotCheck
from scoring.access import own_reworks
from scoring.models import Judgment
from tasks.models import Task
from tests import factories
from tests.judging import judge
from tests.qa.checks.steps import claim, set_rates, spot_check
from tests.qa.rounds import pool, review, reviewed_task


@pytest.fixture
def judgment(round, manager):
    ledger.set_rates(actor=manager, rates={("reviewer", 2): Decimal(10)})
    return review(factories.make_task(round), factories.make_expert(round))


def earned(expert):
    return expert.earnings.aggregate(total=Sum("amount"))["total"]


def appeal(check):
    return appeals.appeal_check(actor=check.judgment.expert.user, check_id=check.pk, reason="Step 5 bears me out.")


def test_draw_takes_from_each_expert_in_turn_and_never_twice(round, manager):
    busy, quiet = pool(round, 2)
    for experts in ([busy, quiet], [busy], [busy]):
        reviewed_task(round, experts, [3, 3])

    def draw(count):
        drawn = spot_checks.draw_spot_checks(actor=manager, round_id=round.pk, count=count)
        return Counter(check.judgment.expert for check in drawn)

    assert draw(2) == {busy: 1, quiet: 1}
    assert draw(9) == {busy: 2}
    with pytest.raises(RuleError, match="no counted judgment"):
        draw(1)


def test_submits_are_drawn_at_the_projects_rate(round, judgment):
    assert not SpotCheck.objects.exists()
    set_rates(round.project, spot_check_percent=100)

    later = review(judgment.task, factories.make_expert(round))

    assert spot_checks.waiting_checks().get().judgment == later


def test_manager_accepts_a_judgment_from_its_page(judgment, manager):
    browser = factories.browser_for(manager)
    page = browser.post(reverse("check_judgment", args=[judgment.pk]), follow=True)
    browser.post(page.context["choices"][0][1], {"confirm": "yes"})
    run_due_jobs()

    assert [item.outcome for item in recent_feedback(judgment.expert)] == ["Accepted"]
    with pytest.raises(RuleError, match="already been decided"):
        spot_check(judgment, "rejected")


def test_rework_is_a_new_revision_that_returns_to_the_queue_and_is_paid_once(judgment):
    with pytest.raises(RuleError, match="what is wrong"):
        spot_check(judgment, "rework", " ")
    spot_check(judgment, "rework")
    assert recent_feedback(judgment.expert)[0].rework_path == reverse("workbench", args=[judgment.assignment_id])

    revision = judge(judgment.assignment, 2)

    assert (revision.revision, revision.supersedes) == (2, judgment)
    assert set(judgment.scores.values_list("value", flat=True)) == {3}
    assert list(Judgment.objects.counted()) == [revision] == [check.judgment for check in spot_checks.waiting_checks()]
    assert earned(judgment.expert) == 10 and not recent_feedback(judgment.expert)[0].rework_path


def test_rejection_reverses_pay_and_gives_the_seat_to_someone_else(round, judgment):
    spot_check(judgment, "rejected")

    assert earned(judgment.expert) == 0
    assert not Judgment.objects.counted().exists() and claim(judgment.expert) is None
    assert [claim(expert).task for expert in pool(round, 2)] == [judgment.task] * 2


def test_feedback_is_text_and_names_no_arm(judgment):
    arm = judgment.task.runs.get().arm
    spot_check(judgment, "rework", f"<b>{arm.name}</b> did not run the tests.")

    Task.objects.update(title=f"Undo what {arm.model} broke")
    browser = factories.browser_for(judgment.expert.user)

    page, home = browser.get(reverse("feedback")).text, browser.get(reverse("expert_home")).text

    assert "did not run the tests" in page and "&lt;b&gt;" in page and arm.name not in page
    assert home.count("Undo what") == 2 and arm.model not in page + home


def test_suspended_expert_can_appeal_but_reads_nothing_of_the_task(judgment):
    check, expert = spot_check(judgment, "rejected", "About the client's code."), judgment.expert
    expert.status = "suspended"
    expert.save()
    browser = factories.browser_for(expert.user)

    page = browser.post(reverse("appeal_check", args=[check.pk]), {"reason": "I was right."}, follow=True).text

    assert "Appeal waiting" in page and "About the client" not in page and judgment.task.title not in page


def test_upheld_appeal_restores_pay_and_record(judgment, manager):
    made = appeal(spot_check(judgment, "rejected"))
    appeals.decide_appeal(actor=manager, appeal_id=made.pk, outcome="upheld", reply="You are right.")
    run_due_jobs()

    assert earned(judgment.expert) == 10
    assert read_measures(judgment.task.project_id, judgment.expert_id)["rejected"].hits == 0
    assert recent_feedback(judgment.expert)[0].reply == "You are right."


def test_upheld_appeal_calls_rework_off(judgment, manager):
    made = appeal(spot_check(judgment, "rework"))
    assert own_reworks(judgment.expert.user).exists()

    appeals.decide_appeal(actor=manager, appeal_id=made.pk, outcome="upheld", reply="You are right.")

    assert not own_reworks(judgment.expert.user).exists()


def test_only_another_manager_can_deny_an_appeal(round, judgment, manager):
    denial = {"appeal_id": appeal(spot_check(judgment, "rejected")).pk, "outcome": "denied", "reply": "It stands."}
    with pytest.raises(RuleError, match="your own decision"):
        appeals.decide_appeal(actor=manager, **denial)

    appeals.decide_appeal(actor=factories.make_member(round.project, "manager"), **denial)

    assert earned(judgment.expert) == 0 and not appeals.open_appeals(round).exists()


def test_appeal_is_made_once_in_time_and_by_the_expert(round, judgment):
    check = spot_check(judgment, "rejected")
    with pytest.raises(Http404):
        appeals.appeal_check(actor=factories.make_expert(round).user, check_id=check.pk, reason="Unfair.")
    SpotCheck.objects.update(decided_at=timezone.now() - timedelta(days=15))
    with pytest.raises(RuleError, match="14 days"):
        appeal(check)
    SpotCheck.objects.update(decided_at=timezone.now() - timedelta(days=13))
    appeal(check)
    with pytest.raises(RuleError, match="already appealed"):
        appeal(check)
