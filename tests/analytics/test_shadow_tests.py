import pytest
from django.urls import reverse

from analytics import results
from analytics.board import project_board
from compliance.models import Role
from core.outbox import run_due_jobs
from scoring.desk import open_desk
from scoring.drafts import save_draft
from tasks.services import claims, intake, proposals, runs
from tests.analytics.conversations import COMPLAINT, EDIT, PRAISE, TALK, conversation
from tests.analytics.rounds import close
from tests.factories import api_for, browser_for, make_expert, make_member, make_round, manager_of, propose, stack
from tests.judging import judge
from tests.queries import count_for
from tests.releases.rounds import released
from traces.formats.model import Usage
from traces.services import store_trace

pytestmark = pytest.mark.slow

SMOOTH, ROUGH = (EDIT, PRAISE), (EDIT, COMPLAINT, EDIT, PRAISE)


@pytest.fixture
def round(project):
    return make_round(project, "gsb", is_shadow_test=True, reviewers=1, review_percent=0, max_share_percent=100)


@pytest.fixture
def owner(round):
    return make_expert(round, tier=None, name="Quincy Vale")


def run_both(round, owner, *traces, outcome="completed", **task):
    """The traces go to the arms in the order of their ids."""
    assignment = propose(owner, round, **task).assignments.get()
    for run, trace in zip(assignment.runs.order_by("arm"), traces, strict=True):
        runs.use_trace(run, store_trace(round.project, trace), owner.user)
        runs.end_run(actor=owner.user, assignment_id=assignment.pk, position=run.position, outcome=outcome)
    run_due_jobs()
    return assignment


def figures(round, query=""):
    return api_for(manager_of(round.project)).get(f"/api/v1/rounds/{round.pk}/results/{query}").json()["figures"]


def test_mined_counts_prefill_the_form_until_the_owner_has_a_draft(round, owner):
    assignment = run_both(round, owner, conversation(*ROUGH), conversation(*ROUGH, human_turns=None))
    desk = open_desk(owner.user, assignment.pk)
    side = min(desk.form.sides, key=lambda side: desk.form.sides[side].arm_id)

    assert desk.answers == {"runs": {side: {"interventions": 1, "rework_rounds": 1}}}
    save_draft(
        actor=owner.user, assignment_id=assignment.pk, revision=0, answers={"runs": {side: {"interventions": 4}}}
    )
    assert open_desk(owner.user, assignment.pk).answers["runs"][side]["interventions"] == 4
    assert browser_for(owner.user).get(reverse("workbench", args=[assignment.pk])).text.count("Mined: 1") == 2


def test_the_owners_answer_wins_over_what_was_mined(round, owner):
    paid = conversation(*ROUGH, seconds=30, usage=Usage(1000, None, 200, 0.5))
    both = (paid, conversation(*SMOOTH))
    judge(run_both(round, owner, *both), interventions=0, rework_rounds=0)
    judge(run_both(round, owner, *both), interventions=1, rework_rounds=2, result="after_edits")
    judge(run_both(round, owner, *both), result="unusable")
    judge(run_both(round, owner, *both, outcome="agent_failed", category="tests"))

    data = figures(round)
    arm, other = data["shadow"]["arms"]

    assert list(arm["classes"].values()) == [1, 0, 1, 2, 0]
    assert data["shadow"]["runs"][0]["mined"] == {"interventions": 1, "rework_rounds": 1}
    names = ["first_try_rate", "rework_rate", "rounds_to_mergeable", "response_seconds", "input_tokens", "cost_usd"]
    assert [arm[name]["estimate"] for name in names] == [0.25, 0.25, 2, 30, 1000, 0.5]
    assert (other["cost_usd"]["estimate"], other["cost_usd"]["reason"]) == (None, "no trace states a cost")
    assert figures(round, "?cut=category:tests")["shadow"]["arms"][0]["runs"] == 1
    assert data["gsb"] is None and not project_board([results.current_result(round)])["standings"]


def test_runs_without_an_owner_are_mined_and_may_be_unknown(round, owner, manager):
    traces = [store_trace(round.project, conversation(*parts)) for parts in (ROUGH, [EDIT])]
    finished = [intake.FinishedRun(pin.arm, trace) for pin, trace in zip(round.pinned_arms.all(), traces, strict=True)]
    intake.add_task(actor=manager, round_id=round.pk, runs=finished, prompt="Fix it.", stack=stack(), difficulty=2)
    review = claims.claim_seat(actor=owner.user)
    assert open_desk(owner.user, review.pk).answers == {}
    judge(review)

    found = figures(round)["shadow"]

    assert [(run["class"], run["source"]) for run in found["runs"]] == [("one_reminder", "mined"), ("unknown", "mined")]
    assert found["arms"][1]["first_try_rate"]["estimate"] is None


def test_a_client_reads_traces_only_while_they_are_shared_and_without_names(round, owner, manager):
    trace = conversation(EDIT, "Quincy Vale here. That works, thanks!", TALK)
    assignment = run_both(round, owner, trace, trace, title="=Quincy Vale's <b>parser</b>")
    judge(assignment)
    client = browser_for(make_member(round.project, Role.CLIENT))
    page, run = (
        reverse("round_results", args=[round.pk]),
        reverse("shadow_run", args=[round.pk, assignment.runs.first().pk]),
    )
    assert client.get(run).status_code == 404

    results.share_results(actor=manager, round_id=round.pk)
    later = run_both(round, owner, trace, trace)
    judge(later)

    assert run in client.get(page).text and "here. That works" in client.get(run).text
    for path in (page, run, f"{page}?csv=tasks", f"{page}evidence/"):
        shown = client.get(path)
        assert shown.status_code == 200 and "Quincy" not in shown.text
    assert "<b>parser" not in client.get(page).text
    assert client.get(reverse("shadow_run", args=[round.pk, later.runs.first().pk])).status_code == 404
    proposals.withdraw_task(actor=owner.user, task_id=assignment.task_id, reason="Not ours to show.")
    assert client.get(run).status_code == 404


def test_the_page_takes_no_more_queries_for_more_tasks(round, owner, manager):
    browser, path, counts = browser_for(manager), reverse("round_results", args=[round.pk]), []
    for _ in range(3):
        judge(run_both(round, owner, conversation(*SMOOTH), conversation(*ROUGH)))
        counts.append(count_for(browser, f"{path}?csv=tasks"))

    assert counts[1] == counts[2]
    assert not results.is_stale(results.current_result(close(round)))


def test_a_shadow_test_can_still_be_released(round, owner, manager):
    judge(run_both(round, owner, conversation(*SMOOTH), conversation(*ROUGH)))

    release = released(round)

    assert (
        "How much help each agent needed" in browser_for(manager).get(reverse("portal_report", args=[release.pk])).text
    )
