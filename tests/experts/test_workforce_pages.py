import csv
from datetime import timedelta

import pytest
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from experts import ledger
from experts.models import Earning, Expert, Policy, Stack, TierProposal, TierRule
from experts.pool import working_pool
from experts.services import appeals, move_expert, propose_tier_change, set_tier
from experts.services.policy import POLICY_FIELDS, RULE_FIELDS
from tests.factories import browser_for, make_expert, make_manager, make_project, make_round, stack

pytestmark = pytest.mark.slow

EXPERTS = "/admin/experts/expert/"
MANAGER_BUDGETS = {
    EXPERTS: 12,
    f"{EXPERTS}?needs=probation&o=5": 12,
    f"{EXPERTS}?tier=2&availability=working&q=example": 12,
    "/admin/experts/stack/": 8,
    "/admin/experts/tierproposal/": 9,
    "/admin/experts/appeal/": 8,
    "/admin/experts/earning/": 9,
    "/admin/experts/rate/": 8,
    "/admin/workforce/pool/": 10,
    "/admin/workforce/statements/": 7,
    "/admin/workforce/statement.csv?first=2000-01-01&last=2999-01-01": 5,
    "/admin/workforce/statement.csv?first=2000-01-01&last=2999-01-01&detail=totals": 5,
}
EXPERT_BUDGETS = {"/expert/standing/": 12, "/expert/tiers/": 16, "/expert/earnings/": 12}


def bulk(browser, path, action, rows, **values):
    data = {"action": action, "_selected_action": [row.pk for row in rows], "confirm": "yes"}
    return browser.post(path, data | values, follow=True).text


def listed(browser, query):
    return set(browser.get(f"{EXPERTS}?{query}").context["cl"].result_list)


@pytest.fixture
def no_charts(monkeypatch):
    monkeypatch.setattr("experts.views.manager.count_bars", lambda *_: "")


def test_lists_take_a_fixed_number_of_queries(project, manager, no_charts):
    reader = make_expert()
    pages = [(browser_for(manager), path, most) for path, most in MANAGER_BUDGETS.items()]
    pages += [(browser_for(manager), f"{EXPERTS}{reader.pk}/change/", 28)]
    pages += [(browser_for(reader.user), path, most) for path, most in EXPERT_BUDGETS.items()]

    def grow(number):
        other = Stack.objects.create(name=f"Stack {number}")
        ledger.set_rates(actor=manager, rates={("run", 1): number})
        newcomer = make_expert(status="probation")
        newcomer.qualities.create(stack=other, accepted=9)
        for expert in (reader, newcomer):
            mine = {"actor": manager, "expert_id": expert.pk, "reason": "Because."}
            tier = set_tier(stack=other, level=2, **mine)
            appeals.appeal_tier(actor=expert.user, tier_id=tier.pk, reason="Too low.")
            propose_tier_change(expert_id=expert.pk, step=1, evidence="A rule fired.", stack_ids=[other.pk])
            move_expert(status="suspended", **mine)
            appeals.appeal_status(actor=expert.user, reason="Unfair.")
            move_expert(status="probation", **mine)
            line = {"work": "run", "difficulty": 1, "amount": 1, "key": f"{expert.pk}:{number}"}
            Earning.objects.create(
                expert=expert, project=project, made_at=timezone.now() - timedelta(40 * number), **line
            )

    def count(browser, path):
        with CaptureQueriesContext(connection) as queries:
            response = browser.get(path)
            assert (response.status_code, bool(response.getvalue())) == (200, True)
        return sum("SAVEPOINT" not in query["sql"] for query in queries)

    ContentType.objects.get_for_model(Expert)  # the admin asks once in each process
    grow(0)
    few = {path: count(browser, path) for browser, path, _ in pages}
    for number in range(1, 6):
        grow(number)
    assert {path: count(browser, path) for browser, path, _ in pages} == few
    assert {path: few[path] for _, path, most in pages if few[path] > most} == {}


def test_filters_and_the_pool_count_the_same_people(manager):
    today = timezone.now().date()
    senior = make_expert(tier=5, years_of_experience=15, hours_a_week=10, employers="Acme")
    junior = make_expert(tier=1, years_of_experience=2, away_until=today + timedelta(days=1))
    expired, suspended = make_expert(tier=5, years_of_experience=3), make_expert(tier=5, status="suspended")
    expired.tiers.update(expires_at=timezone.now())
    set_tier(actor=manager, expert_id=junior.pk, stack=stack("Go"), level=4, reason="Because.")
    browser, python = browser_for(manager), stack().pk

    assert listed(browser, "tier=4") == {senior, junior, suspended}
    assert listed(browser, f"tier=4&stack={python}&availability=working") == {senior}
    assert listed(browser, "availability=away") == {junior}
    assert listed(browser, "needs=tier") == {expired}
    assert listed(browser, "q=acme") == {senior}
    assert listed(browser, "tier=4&stack=x") == listed(browser, "tier=" + "9" * 30) == set()

    pool = working_pool()
    assert (pool.size, pool.full_time, pool.part_time_hours, pool.away) == (3, 2, 10, 1)
    assert dict(pool.cover)[stack()] == [2, 1, 1, 1, 1]
    assert {name: n for name, n in pool.by_tier if n} == {"Tier 5": 1, "Tier 4": 1, "No tier": 1}
    assert {name: n for name, n in pool.by_years if n} == {"0–2": 1, "3–5": 1, "15+": 1}
    assert "Experts by stack: Python: 2, Go: 1" in browser.get(reverse("pool_charts")).text


def test_a_bulk_step_leaves_alone_those_who_stand_elsewhere(manager):
    people = [make_expert(status=status) for status in ("screening", "screening", "exam")]
    page = bulk(browser_for(manager), EXPERTS, "pass_screening", people, reason="You fit.")
    assert "done for 2 of 3" in page
    assert [expert.moves.count() for expert in people] == [1, 1, 0]


def test_the_chosen_experts_download_as_text(manager):
    chosen, _ = make_expert(name="王", employers="=1+1", hours_a_week=10), make_expert()
    chosen.stacks.add(stack(), stack("Go"))
    response = browser_for(manager).post(EXPERTS, {"action": "download", "_selected_action": [chosen.pk], "index": 0})
    (row,) = csv.DictReader(response.getvalue().decode("utf-8-sig").splitlines())
    expected = {"name": "王", "employers": "'=1+1", "stacks": "Go, Python", "tiers": "Python 3", "hours a week": "10"}
    assert expected.items() <= row.items()


def test_proposals_are_confirmed_in_bulk(manager):
    experts = [make_expert(tier=tier) for tier in (1, 2)]
    for expert in experts:
        propose_tier_change(expert_id=expert.pk, step=1, evidence="A rule fired.")
    bulk(browser_for(manager), "/admin/experts/tierproposal/", "confirm", TierProposal.objects.all())
    assert [expert.tiers.current().get().level for expert in experts] == [2, 3]


def test_experts_join_a_study_from_the_list_but_only_one_of_this_managers(project, manager, letters):
    study, theirs = make_round(project).study, make_round(make_project(make_manager()), name="Hushed study")
    experts, browser = [make_expert(theirs), make_expert()], browser_for(manager)
    assert "Select a valid choice" in bulk(browser, EXPERTS, "add_to_study", experts, study=theirs.study_id)
    letters()
    for quota in (3, 4):
        bulk(browser, EXPERTS, "add_to_study", experts, study=study.pk, quota=quota)
    assert sorted(letter.to[0] for letter in letters()) == sorted(expert.user.email for expert in experts)
    assert {(member.expert, member.quota) for member in study.pool.all()} == {(expert, 4) for expert in experts}
    page = browser.get(f"{EXPERTS}{experts[0].pk}/change/").text
    assert study.name in page
    assert "Hushed" not in page


def test_an_invitation_can_carry_a_tier_for_its_stacks(manager):
    browser, values = browser_for(manager), {"email": "ada@example.org", "start": "nda", "tier": 3}
    assert "Tick the stacks" in browser.post(f"{EXPERTS}add/", values).text

    browser.post(f"{EXPERTS}add/", values | {"stacks": [stack("Go").pk]})

    assert [(tier.stack.name, tier.level) for tier in Expert.objects.get().tiers.current()] == [("Go", 3)]


def test_a_manager_invites_and_edits_in_the_admin(manager):
    browser, values = browser_for(manager), {"email": "Ada@example.org", "start": "exam", "stacks": [stack().pk]}
    browser.post(f"{EXPERTS}add/", values)
    assert "already on the list" in browser.post(f"{EXPERTS}add/", values).text
    expert = Expert.objects.get()
    changes = {"years_of_experience": 4, "capacity": 9, "clearance": 2, "stacks": [stack("Go").pk], "status": "active"}
    browser.post(f"{EXPERTS}{expert.pk}/change/", changes)
    expert.refresh_from_db()
    assert (expert.status, expert.capacity, [*expert.stacks.all()]) == ("exam", 9, [stack("Go")])


def test_the_policy_page_saves_all_or_nothing(manager):
    browser, path = browser_for(manager), reverse("admin:experts_policy_changelist")
    values = {name: getattr(Policy.current(), name) for name in POLICY_FIELDS} | {"pass_mark": 90}
    values |= {f"{rule.level}-{name}": getattr(rule, name) for rule in TierRule.objects.all() for name in RULE_FIELDS}
    assert "asks less than tier 4" in browser.post(path, values | {"5-min_quality": 1}).text
    assert Policy.current().pass_mark == 70
    browser.post(path, values | {"5-min_quality": 95})
    assert (Policy.current().pass_mark, TierRule.objects.get(level=5).min_quality) == (90, 95)
