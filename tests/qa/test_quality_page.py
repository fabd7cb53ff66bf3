"""The round's quality page and the policy page, as a manager uses them."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from compliance.models import Role
from core.models import Job
from core.outbox import run_due_jobs
from qa import gate
from qa.gate.running import gate_jobs
from qa.policy import policy_of
from tasks.models import Seat
from tests import factories
from tests.qa.rounds import pool, reviewed_task

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _no_drawing(monkeypatch):
    """Drawing is slow. One test undoes this."""
    monkeypatch.setattr("core.charts._render", lambda *_: "")


@pytest.fixture
def round(project):
    return factories.make_round(project, "gsb")


@pytest.fixture
def experts(round):
    experts = pool(round, 3)
    for scores in ([2, 2], [4, 5]):
        reviewed_task(round, experts, scores)
    return experts


@pytest.fixture
def visitor(manager):
    return factories.browser_for(manager)


def page_of(visitor, round, **options):
    return visitor.get(reverse("round_quality", args=[round.pk]), **options)


def run(visitor, round):
    visitor.post(reverse("run_gate", args=[round.pk]))
    run_due_jobs()
    return page_of(visitor, round).text


def test_the_gate_runs_in_the_background_and_the_page_follows_it(visitor, round, experts, monkeypatch):
    monkeypatch.undo()
    asking = {"headers": {"HX-Request": "true"}}
    assert "has not checked this round" in page_of(visitor, round).text

    for _ in range(2):
        visitor.post(reverse("run_gate", args=[round.pk]))
    assert gate_jobs(round).count() == 1
    assert "The gate is running" in page_of(visitor, round).text
    assert page_of(visitor, round, **asking).status_code == 204

    run_due_jobs()
    assert page_of(visitor, round, **asking).headers["HX-Refresh"] == "true"
    page = page_of(visitor, round).text
    assert "Refused." in page
    assert "2 tasks settled, of 30 wanted." in page
    assert "Which levels get confused?" in page
    assert page.count('class="chart"') == 2


def test_a_run_that_broke_is_shown(visitor, round):
    visitor.post(reverse("run_gate", args=[round.pk]))
    gate_jobs(round).update(status=Job.Status.FAILED, error="MemoryError")

    assert "The last run broke" in page_of(visitor, round).text
    assert "The last run broke" not in run(visitor, round)


def test_a_waiver_needs_a_reason_and_goes_stale_with_the_work(visitor, manager, round, experts):
    run(visitor, round)
    path = reverse("waive_checks", args=[gate.latest_result(round).pk])
    keys = visitor.get(path).context["form"].initial["check_keys"]

    assert "This field is required" in visitor.post(path, {"check_keys": keys, "reason": " "}).text
    page = visitor.post(path, {"check_keys": keys, "reason": "A <small> trial."}, follow=True).text
    assert "Passed under a waiver" in page
    assert f"Waived by {manager}" in page
    assert "A &lt;small&gt; trial." in page

    reviewed_task(round, experts, [3, 3])
    assert "Out of date" in page_of(visitor, round).text


def test_the_button_opens_the_seats_once(visitor, project, manager):
    round = factories.make_round(project, reviewers=1)
    experts = pool(round, 3)
    for score in (2, 4):
        reviewed_task(round, experts, [score])
    assert "Ask for more judgments" in run(visitor, round)
    path = reverse("open_gate_seats", args=[gate.latest_result(round).pk])

    assert "Opened 2 seats" in visitor.post(path, {"check": "agreement:tool_use"}, follow=True).text
    assert "open already" in visitor.post(path, {"check": "agreement:tool_use"}, follow=True).text
    assert Seat.objects.filter(reason="gate").count() == 2


def test_an_auditor_reads_the_page_and_gets_no_buttons(visitor, project, round, experts):
    run(visitor, round)

    page = page_of(factories.browser_for(factories.make_member(project, Role.AUDITOR)), round).text

    assert "Refused." in page
    assert [text for text in ("Run the gate<", "Waive checks", "Ask for more", "/scorecards/") if text in page] == []


def test_the_pages_queries_do_not_grow_with_the_round(visitor, round, experts):
    def queries():
        run(visitor, round)
        with CaptureQueriesContext(connection) as captured:
            page_of(visitor, round)
        return len(captured)

    reviewed_task(round, experts, [1, 5, 3])
    few = queries()
    for _ in range(2):
        reviewed_task(round, pool(round, 3), [1, 5, 3])

    assert queries() == few <= 35


def test_a_manager_chooses_the_pilot_policy_or_limits_of_their_own(visitor, project):
    path = reverse("gate_policy", args=[project.pk])

    form = visitor.post(path, {"preset": "pilot"}, follow=True).context["form"]
    assert policy_of(project.pk).descriptive_only

    values = {name: "" if value is None else value for name, value in form.initial.items()}
    assert "Nothing was saved" in visitor.post(path, values | {"min_alpha": 1.5}).text
    assert policy_of(project.pk).min_alpha is None
    assert "limits of its own" in visitor.post(path, values | {"min_alpha": 0.667}, follow=True).text
    assert policy_of(project.pk).min_alpha == 0.667


def test_an_earlier_result_can_be_read_but_not_acted_on(visitor, round, experts):
    run(visitor, round)
    earlier = gate.latest_result(round)
    reviewed_task(round, experts, [3, 3])
    run(visitor, round)

    page = page_of(visitor, round, data={"result": earlier.pk}).text

    assert "An earlier result, which refused the round" in page
    assert "2 tasks settled" in page
    assert "Waive checks" not in page
    assert "3 tasks settled" in page_of(visitor, round, data={"result": "nonsense"}).text


def test_a_large_round_is_compared_with_its_result_after_the_page_shows(visitor, manager, round, experts, monkeypatch):
    monkeypatch.setattr("qa.views.quality.COMPARED_AT_ONCE", 1)
    gate.run_gate(actor=manager, round_id=round.pk)
    path = reverse("round_quality", args=[round.pk])

    def compared():
        return visitor.get(f"{path}?compare=1", headers={"HX-Request": "true"}).text

    first = visitor.get(path).text
    assert 'hx-get="?compare=1"' in first
    assert not any(words in first for words in ("Waive checks", "Out of date", "Refused."))
    assert "Waive checks" in compared()
    assert "compare=1" not in compared()
    reviewed_task(round, experts, [3, 3])
    assert "Out of date" in compared()
