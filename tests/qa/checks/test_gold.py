import re
from pathlib import Path
from unittest.mock import patch

import pytest
from django.urls import reverse

from compliance import grants
from core.errors import RuleError
from core.outbox import run_due_jobs
from qa import exclusion
from qa.gold import authoring, gold_accuracy
from qa.gold.serving import gold_for
from qa.models import Gold, GoldResult, Verdict
from qa.references import Expected
from qa.track_records import report_track_records
from tasks.eligibility import uninvolved_tiers
from tasks.models import Assignment, Task
from tasks.services.assignments import assign_by_hand, skip_assignment
from tasks.services.closing import close_round
from tasks.services.stations import end_task
from tests import factories
from tests.judging import judge
from tests.qa.checks.steps import claim, count_queries, set_rates, write_gold
from tests.qa.rounds import pool, reviewed_task

EXAMPLE = Path(__file__).parents[3] / "examples/traces/claude-code.jsonl"


@pytest.fixture
def always(round):
    """Every review is gold where it can be, and there is work for gold to hide among."""
    set_rates(round.project, gold_percent=100)
    return factories.make_task(round, prompt="Fix the sum.")


def is_gold(assignment):
    return assignment.task.purpose == "gold"


def promoted(round, manager):
    experts = pool(round, 2)
    gold = authoring.promote_task(actor=manager, task_id=reviewed_task(round, experts, [4, 4]).pk)
    run_due_jobs()
    return gold, experts


@pytest.mark.parametrize(("status", "percent"), [("active", 10), ("probation", 30)])
def test_gold_comes_at_the_set_rate(round, status, percent):
    factories.make_task(round)
    write_gold(round)
    expert, lane = factories.make_expert(round, status=status), round.lanes.get()

    def is_served(roll):
        with patch("random.random", return_value=roll / 100):
            return gold_for(expert, lane) is not None

    assert is_served(0) and is_served(percent - 0.1) and not is_served(percent + 0.1)
    set_rates(round.project, gold_percent=0)
    assert not is_served(0)


def test_gold_is_graded_paid_and_kept_out_of_the_rounds_work(round, always):
    write_gold(round, 5)
    right, wrong = pool(round, 2)
    judge(claim(right), 4)
    judge(claim(wrong), 3)

    assert dict(GoldResult.objects.values_list("judgment__expert", "is_right")) == {right.pk: True, wrong.pk: False}
    assert (gold_accuracy(round).right, gold_accuracy(round).total) == (1, 2)
    assert wrong.earnings.count() == 1
    assert list(round.tasks.live_work()) == [always] and not Verdict.objects.exists()


def test_gold_never_comes_twice_even_after_a_skip_or_in_another_round(round, always, project):
    write_gold(round)
    expert = factories.make_expert(round)
    first = claim(expert)
    skip_assignment(actor=expert.user, assignment_id=first.pk, reason="unfamiliar")
    later = factories.make_round(project)
    factories.join(expert, later)
    factories.make_task(later)
    run_due_jobs()

    assert is_gold(first) and not is_gold(claim(expert)) and not is_gold(claim(expert))
    assert is_gold(claim(factories.make_expert(later)))


def test_gold_stays_in_its_project_stack_and_shape(round, always, project, manager):
    write_gold(round, stack=factories.stack("Go"))
    assert not is_gold(claim(factories.make_expert(round)))
    assert b"Python, difficulty 2" in factories.browser_for(manager).get(reverse("admin:qa_gold_changelist")).content

    write_gold(round)
    for other in (factories.make_round(factories.make_project(manager)), factories.make_round(project, "gsb")):
        set_rates(other.project, gold_percent=100)
        factories.make_task(other)
        run_due_jobs()
        assert not is_gold(claim(factories.make_expert(other)))


def test_nobody_meets_both_a_task_and_its_gold_copy(round, manager):
    gold, (first, second) = promoted(round, manager)
    set_rates(round.project, gold_percent=100)
    work, newcomer = factories.make_task(round), factories.make_expert(round)
    assert claim(first).task == work
    assert is_gold(claim(newcomer))

    exclusion.exclude_work(actor=manager, expert_id=second.pk, round_id=round.pk, reason="Careless.")

    assert claim(newcomer).task == work and claim(newcomer) is None
    assert uninvolved_tiers(Task.objects.get(pk=gold.source_id)) == []
    with pytest.raises(RuleError, match="as gold"):
        assign_by_hand(actor=manager, task_id=gold.source_id, expert_id=newcomer.pk)
    gold.refresh_from_db()
    assert gold.status == "suspect"


def test_whoever_could_read_the_answer_gets_no_gold(round, always, manager):
    write_gold(round)
    auditor = factories.make_expert()
    grant = grants.grant_role(actor=manager, project_id=round.project_id, user=auditor.user, role="auditor")
    grants.revoke_grant(actor=manager, grant_id=grant.pk)
    factories.join(auditor, round)

    assert not is_gold(claim(auditor))


def test_nothing_that_an_expert_is_sent_tells_gold_from_work(round, always):
    write_gold(round, prompt=always.prompt)
    changing = (
        r"[0-9a-f]{8}-[0-9a-f-]{27}|\b[0-9a-f]{12}\b|[A-Za-z0-9]{64}|\d\d:\d\d(:[\d.]+)?|Person \d+|user\d+@|tiers/\d+"
    )
    own_pages = ["expert_home", "standing", "expert_tiers", "earnings", "feedback"]

    def everything_sent(percent):
        set_rates(round.project, gold_percent=percent, probation_percent=percent)
        expert = factories.make_expert(round, status="probation")
        api, browser = factories.api_for(expert.user), factories.browser_for(expert.user)
        sent = {"claim": api.post(reverse("api_claim"), {}, "application/json")}
        assignment = Assignment.objects.get(expert=expert)
        for name in ("api_assignment", "api_judgment_form", "api_draft"):
            sent[name] = api.get(reverse(name, args=[assignment.pk]))
        for name in ("assignment", "workbench_draft", "skip_assignment"):
            sent[name] = browser.get(reverse(name, args=[assignment.pk]), follow=True)
        judge(assignment, 1, reason="It failed.")
        report_track_records()
        sent |= {name: browser.get(reverse(name)) for name in own_pages}
        assert {response.status_code for response in sent.values()} == {200, 201}
        texts = {name: re.sub(changing, "", response.text) for name, response in sent.items()}
        return assignment, {name: re.sub(r'(leases?_seconds[a-z_]*": ?)\d+', "", text) for name, text in texts.items()}

    factories.make_task(round, prompt=always.prompt)  # so that both are left with something to claim
    (gold, as_gold), (work, as_work) = everything_sent(100), everything_sent(0)

    assert is_gold(gold) and not is_gold(work)
    for name in as_gold:
        assert as_gold[name].splitlines() == as_work[name].splitlines(), name


@pytest.mark.parametrize("percent", [1, 100])
def test_claim_with_gold_on_keeps_its_query_budget(round, always, percent):
    write_gold(round)
    set_rates(round.project, gold_percent=percent)
    expert = factories.make_expert(round)
    api, key = factories.api_for(expert.user), {"Idempotency-Key": "one"}

    with patch("random.random", return_value=0.5):
        assert count_queries(lambda: api.post(reverse("api_claim"), {}, "application/json", headers=key)) <= 12
    assert is_gold(expert.assignments.get()) == (percent == 100)


def test_gold_that_good_experts_miss_is_suspect_until_corrected(round, always, manager):
    gold = write_gold(round, 5)
    for expert in pool(round, 3, status="probation"):
        judge(claim(expert), 2)
    gold.refresh_from_db()
    assert gold.status == "in_use"

    for expert in pool(round, 3):
        judge(claim(expert), 2)
    gold.refresh_from_db()
    assert gold.status == "suspect" and gold_accuracy(round).total == 0
    assert not is_gold(claim(factories.make_expert(round)))

    gold = authoring.correct_gold(actor=manager, gold_id=gold.pk, scores=[Expected(1, "completeness", 2)])
    assert gold.status == "in_use" and (gold_accuracy(round).right, gold_accuracy(round).total) == (6, 6)


def test_retired_gold_is_not_served(round, always, manager):
    authoring.retire_gold(actor=manager, gold_id=write_gold(round).pk, reason="Outdated.")

    assert not is_gold(claim(factories.make_expert(round)))


def test_withdrawing_a_task_takes_its_gold_copies_back(round, always, manager):
    gold, _ = promoted(round, manager)
    expert = factories.make_expert(round)
    held = claim(expert)

    end_task(gold.source, Task.Station.WITHDRAWN, actor=manager, note="The code is not mine.")

    assert is_gold(held)
    assert factories.browser_for(expert.user).get(reverse("workbench", args=[held.pk])).status_code == 404


def test_gold_does_not_hold_a_round_open(round, manager):
    promoted(round, manager)

    assert close_round(actor=manager, round_id=round.pk).status == "closed"


def test_answer_that_nobody_could_miss_is_refused(round, manager):
    gold = write_gold(round)

    with pytest.raises(RuleError, match="small enough"):
        authoring.correct_gold(actor=manager, gold_id=gold.pk, scores=[Expected(1, "completeness", 3, 2)])


def test_manager_writes_and_promotes_gold_from_the_pages(round, manager):
    browser, settled = factories.browser_for(manager), reviewed_task(round, pool(round, 2), [4, 4])
    browser.post(reverse("gold_candidates"), {"tasks": [settled.pk], "tolerance": 1})
    values = {"prompt": "Fix it.", "stack": factories.stack().pk, "difficulty": 2, "category": "other"}
    with EXAMPLE.open("rb") as trace:
        path = browser.post(reverse("write_gold"), values | {f"trace-{round.pinned_arms.get().pk}": trace}).url
    tolerances = {name: 0 for name in browser.get(path).context["form"].fields if name.startswith("tolerance")}
    browser.post(path, tolerances | {"score-1-context": 2})

    first, second = Gold.objects.order_by("pk")
    assert first.source == settled and {score["value"] for score in first.reference.scores} == {4}
    assert second.reference.scores == [{"position": 1, "dimension": "context", "value": 2, "tolerance": 0}]
