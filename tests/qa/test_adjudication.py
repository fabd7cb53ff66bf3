"""What the adjudicator and the manager see of a dispute, and how they settle it."""

import pytest
from django.http import Http404
from django.urls import reverse

from compliance.grants import grant_role, revoke_grant
from compliance.models import Role
from core.errors import RuleError
from core.outbox import run_due_jobs
from qa.models import Verdict
from qa.policy import set_policy
from qa.verdicts import adjudicate, awaiting_manager
from scoring.desk import open_desk
from tasks.models import Task
from tasks.services.claims import claim_seat
from tests import factories
from tests.judging import judge
from tests.qa.rounds import owned_task, pool, review, reviewed_task


@pytest.fixture
def round(project, manager):
    set_policy(actor=manager, project_id=project.pk, doubt_reviewers=0)
    return factories.make_round(project, "gsb")


def favouring(position):
    """The runs differ on tool use alone."""
    return lambda run, key: 3 if key != "tool_use" else 5 if run.position == position else 1


@pytest.fixture
def disputed(round):
    """Its two reviewers are the whole pool, so it waits for a manager."""
    return reviewed_task(round, pool(round, 2), [favouring(1), favouring(2)])


def test_the_adjudicator_reads_the_judgments_without_names_and_settles_the_task(round):
    owner, first, second, senior = [factories.make_expert(round, name=f"Expert Q{n}x") for n in range(4)]
    arm = round.pinned_arms.first().arm
    task = owned_task(round, owner, favouring(1), reason=f"I, {owner}, ran {arm.name} as {arm.codename}.")
    review(task, first, favouring(2), reason=f"Skips the <b>test</b>. Signed, {first}", citations=[3])
    review(task, second, favouring(2))
    assignment = claim_seat(actor=senior.user)

    page = factories.browser_for(senior.user).get(reverse("workbench", args=[assignment.pk])).text

    assert "Judgment 3" in page
    assert page.count(">Disputed<") == 3  # the preference, and tool use on each run
    assert "Skips the &lt;b&gt;test&lt;/b&gt;." in page
    assert 'data-step="3"' in page
    hidden = [*map(str, (owner, first, second)), arm.name, arm.codename, "Fluidity", "intervention"]
    assert [text for text in hidden if text in page] == []

    judge(assignment, 4)

    verdict = Verdict.objects.current().get(task=task)
    assert verdict.method == "adjudicator"
    assert [(scores["tool_use"], scores["fluidity"]) for scores in verdict.scores.values()] == [(4, 3), (4, 3)]


def test_the_adjudicators_form_starts_from_what_is_agreed(round):
    first, second, senior = pool(round, 3)
    reviewed_task(round, [first, second], [{"tool_use": 1, "context": 4}, {"tool_use": 5, "context": 3}])

    answers = open_desk(senior.user, claim_seat(actor=senior.user).pk).answers

    assert answers["runs"]["A"]["scores"] == {"completeness": {"value": 3}, "error_repair": {"value": 3}}
    assert set(answers["preferences"]) == {"completeness", "error_repair", "context"}


def test_a_reviewer_sees_no_other_judgment(round):
    first, second = pool(round, 2)
    reviewed_task(round, [first], [3], reason="A telling reason.")

    page = factories.browser_for(second.user).get(reverse("workbench", args=[claim_seat(actor=second.user).pk]))

    assert "A telling reason." not in page.text


def ruling_for(page):
    return {"score-A-tool_use": 4, "score-B-tool_use": 4, "better": "both_good", "reason": "Both <i>work</i>."} | {
        "seen": page.context["form"]["seen"].value()
    }


def test_a_manager_rules_from_the_review_queue(manager, disputed):
    browser, path = factories.browser_for(manager), reverse("rule_on_task", args=[disputed.pk])
    assert path in browser.get(reverse("review_queue")).text

    incomplete = browser.post(path, ruling_for(browser.get(path)) | {"better": ""})
    assert "Both &lt;i&gt;work" in incomplete.text
    assert not disputed.verdicts.exists()
    browser.post(path, ruling_for(incomplete))

    verdict = Verdict.objects.current().get(task=disputed)
    assert (verdict.method, verdict.manager, verdict.tie) == ("manager", manager, "both_good")
    assert [(scores["tool_use"], scores["context"]) for scores in verdict.scores.values()] == [(4, 3), (4, 3)]
    assert not awaiting_manager(manager).exists()
    assert "Both &lt;i&gt;work" in browser.get(path).text


def test_a_manager_ranks_three_runs(project, manager):
    round = factories.make_round(project, "ranking")
    first, second = pool(round, 2)
    task = reviewed_task(round, [first], [3], ranks=lambda run: run.position)
    review(task, second, 3, ranks=lambda run: -run.position)
    browser, path = factories.browser_for(manager), reverse("rule_on_task", args=[task.pk])
    seen = browser.get(path).context["form"]["seen"].value()

    browser.post(path, {"place-A": 2, "place-B": 1, "place-C": 1, "reason": "A broke it.", "seen": seen})

    preference = task.verdicts.get().preference
    assert [preference[str(run.pk)] for run in task.runs.order_by("position")] == [3, 1, 1]


def test_a_ruling_on_judgments_that_changed_is_refused_once(manager, disputed):
    browser, path = factories.browser_for(manager), reverse("rule_on_task", args=[disputed.pk])

    refused = browser.post(path, ruling_for(browser.get(path)) | {"seen": "0"})

    assert "The judgments changed" in refused.text
    assert browser.post(path, ruling_for(refused)).status_code == 302


def test_a_ruling_must_answer_all_that_is_disputed(manager, disputed):
    first, second = disputed.runs.values_list("pk", flat=True)
    whole = {"scores": {first: {"tool_use": 2}, second: {"tool_use": 3}}, "ranks": {first: 2, second: 1}, "reason": "R"}
    faults = [
        ({"scores": {first: {"tool_use": 2}}}, "wherever it is disputed"),
        ({"scores": {first: {"tool_use": 6}}}, "from 1 to 5"),
        ({"scores": {first: {"fluidity": 2}}}, "no score for fluidity"),
        ({"ranks": {first: 1}}, "a rank for each run"),
        ({"tie": "both_good"}, "share a rank"),
        ({"reason": " "}, "Give a reason"),
    ]
    for fault, message in faults:
        with pytest.raises(RuleError, match=message):
            adjudicate(actor=manager, task_id=disputed.pk, **whole | fault)

    adjudicate(actor=manager, task_id=disputed.pk, **whole)
    with pytest.raises(RuleError, match="not waiting"):
        adjudicate(actor=manager, task_id=disputed.pk, **whole)


def test_nobody_settles_a_task_that_they_judged(round, manager, disputed):
    judged = disputed.assignments.first().expert.user
    with pytest.raises(Http404):
        adjudicate(actor=judged, task_id=disputed.pk, reason="I was right.")
    assert claim_seat(actor=judged) is None

    revoke_grant(actor=manager, grant_id=round.project.grants.get(user=judged).pk)
    grant_role(actor=manager, project_id=round.project_id, user=judged, role=Role.MANAGER)
    with pytest.raises(RuleError, match="had a part"):
        adjudicate(actor=judged, task_id=disputed.pk, reason="I was right.")
    run_due_jobs()
    assert Task.objects.get(pk=disputed.pk).station == Task.Station.ADJUDICATING
