import pytest
from django.urls import reverse

from analytics.models import MinedTrace
from analytics.results import share_results
from compliance.models import Role
from core.outbox import run_due_jobs
from tasks.services import grading, intake
from tests.analytics.conversations import BAD_CALL, GOOD_CALL, conversation
from tests.factories import api_for, browser_for, make_expert, make_member, make_round, manager_of, stack
from tests.qa.rounds import review
from tests.queries import count_for
from traces.services import store_trace

pytestmark = pytest.mark.slow


@pytest.fixture
def round(project):
    return make_round(project, "gsb", reviewers=1, max_share_percent=100)


def settle(round, expert, *runs):
    """Each run is its failed shell calls out of four, and its score."""
    arms = [pin.arm for pin in round.pinned_arms.all()]
    traces = [conversation(*[BAD_CALL] * failed, *[GOOD_CALL] * (4 - failed)) for failed, _ in runs]
    finished = [intake.FinishedRun(arm, store_trace(round.project, t)) for arm, t in zip(arms, traces, strict=True)]
    values = {"prompt": "Fix it.", "stack": stack(), "difficulty": 2}
    task = intake.add_task(actor=manager_of(round.project), round_id=round.pk, runs=finished, **values)
    review(task, expert, lambda run, key: runs[arms.index(run.arm)][1])
    run_due_jobs()
    return task


def checked(user, path):
    figures = api_for(user).get(f"/api/v1/{path}/cross-check/").json()["figures"]
    return figures, {row["signal"]: row for row in figures["signals"]}


def test_a_signal_that_follows_the_scores_is_found_to_track_them(round, manager):
    expert = make_expert(round)
    for runs in [((0, 5), (3, 2)), ((2, 3), (1, 4)), ((4, 1), (0, 4))] * 3 + [((1, 2), (2, 3)), ((1, 4), (1, 3))]:
        settle(round, expert, *runs)
    grading.drop_task(actor=manager, task_id=settle(round, expert, (0, 1), (4, 5)).pk, reason="Broken.")

    figures, signals = checked(manager, f"studies/{round.study_id}")
    bash, unscored = signals["bash_reliability"], signals["confirmed_success"]

    assert (figures["tasks"], figures["runs"], figures["preferences"]) == (11, 22, 11)
    assert bash["correlations"]["overall"]["low"] > 0 and bash["correlations"]["tool_use"]["n"] == 11
    assert (bash["agreement"]["estimate"], bash["pairs"]) == (0.9, 10)
    assert unscored["correlations"]["overall"]["estimate"] is None and unscored["agreement"]["reason"]
    page = browser_for(manager).get(reverse("project_cross_check", args=[round.project_id]))
    assert "scores rise with bash reliability" in page.text


def test_a_client_gets_only_the_verdicts_that_were_shared(round, manager):
    expert, client, path = make_expert(round), make_member(round.project, Role.CLIENT), f"projects/{round.project_id}"
    settle(round, expert, (0, 5), (3, 2))
    assert checked(client, path)[0]["runs"] == 0

    share_results(actor=manager, round_id=round.pk)
    settle(round, expert, (0, 5), (3, 2))

    assert [checked(user, path)[0]["runs"] for user in (client, manager)] == [2, 4]


def test_it_follows_new_signals_in_a_fixed_number_of_queries(round, manager):
    expert, browser, counts = make_expert(round), browser_for(manager), []
    for _ in range(3):
        settle(round, expert, (0, 5), (3, 2))
        counts.append(count_for(browser, f"{reverse('study_cross_check', args=[round.study_id])}?csv=scores"))
    row = MinedTrace.objects.filter(project=round.project).order_by("pk").first()
    row.bash_reliability, row.mined_at = None, row.mined_at.replace(year=2099)
    row.save()

    assert counts[1] == counts[2]
    assert checked(manager, f"studies/{round.study_id}")[1]["bash_reliability"]["runs"] == 5
