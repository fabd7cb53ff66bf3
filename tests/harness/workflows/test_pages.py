import csv

import pytest
from django.urls import reverse

from analytics import charts
from compliance.models import Role
from core.outbox import run_due_jobs
from harness.models import Workflow
from harness.queue import QUEUE
from harness.services.agents import set_agent
from tests import factories
from tests.harness.workflows import folders
from tests.harness.workflows.stored import ready_workflow, stored_run
from tests.queries import count_for


@pytest.fixture
def staff(manager):
    return factories.browser_for(manager)


@pytest.fixture
def workflow(project):
    return ready_workflow(project)


@pytest.fixture
def arm(manager, project):
    return set_agent(actor=manager, arm_id=factories.make_arm(project, name="<i>Hasty</i>").pk, command="true").arm


@pytest.fixture
def without_charts(monkeypatch):
    monkeypatch.setattr(charts, "intervals", lambda *_, **__: "")


def add(staff, project, **values):
    return staff.post(
        reverse("admin:harness_workflow_add"), {"project": project.pk, "_save": "1"} | values, follow=True
    ).text


def test_a_manager_adds_the_example_and_versions_of_their_own(staff, project):
    assert "optimiser" in add(staff, project, example="on")
    assert "chain, version 1" in add(staff, project, archive=folders.zipped())
    assert "has these very files already" in add(staff, project, archive=folders.zipped())
    assert "chain, version 2" in add(staff, project, archive=folders.zipped(folders.files() | {"prompt.md": "Go."}))


def test_a_refused_workflow_stores_nothing(staff, project):
    assert "Choose either a ZIP or the example" in add(staff, project)
    assert "prompt.md is empty" in add(staff, project, archive=folders.zipped(folders.files() | {"prompt.md": ""}))
    assert not Workflow.objects.exists()


def test_runs_wait_for_bubblewrap_and_the_page_says_so(staff, workflow, arm, without_bubblewrap):
    values = {"arms": [arm.pk], "modes": ["recovery", "cascade"], "attempts": 2, "confirm": "1"}
    address = reverse("admin:harness_workflow_decide", args=[workflow.pk, "run_arms"])

    page = staff.post(address, values, follow=True).text
    run_due_jobs(QUEUE)

    assert "apt install bubblewrap" in page
    assert list(workflow.runs.values_list("status", flat=True)) == ["waiting"] * 4


def test_results_have_charts_and_leave_void_runs_out(staff, workflow, arm):
    for mode, scores in [("recovery", [0, 100, 100]), ("cascade", [0, 0, 100])]:
        stored_run(workflow, mode, scores, arm=arm)
    stored_run(workflow, "cascade", [100], arm=arm, status="void", void_reason="The grader broke.")

    page = staff.get(workflow.get_absolute_url()).text
    table = staff.get(workflow.get_absolute_url(), {"csv": "recovery-gain"}).text

    assert page.count("<svg") >= 5 and "<i>Hasty" not in page
    assert "from 2 finished runs. 1 is void" in page
    (row,) = csv.DictReader(table.splitlines())
    assert (row["Runs"], float(row["Recovery gain"])) == ("2", pytest.approx(200 / 6))


def test_a_client_sees_only_what_is_shared_and_never_a_log(staff, workflow, project, without_charts):
    run = stored_run(workflow, "recovery", [100, 0, 100], with_traces=True)
    member = factories.make_member(project, Role.CLIENT)
    client, script = factories.browser_for(member), factories.api_for(member)
    pages = [workflow.get_absolute_url(), run.get_absolute_url(), reverse("workflow_trace", args=[run.pk, 1])]
    assert [client.get(page).status_code for page in pages] == [404] * 3
    assert script.get(reverse("api_workflows", args=[project.pk])).json()["results"] == []

    staff.post(reverse("admin:harness_workflow_decide", args=[workflow.pk, "share"]), {"confirm": "1"})

    assert [client.get(page).status_code for page in pages] == [200] * 3
    own, theirs = staff.get(pages[1]).text, client.get(pages[1]).text
    assert "&lt;b&gt;written" in theirs
    for private in ("the hidden answer", "what it printed", "--private-flag"):
        assert private in own and private not in theirs


def test_only_staff_learn_why_a_run_is_void(manager, project):
    run = stored_run(ready_workflow(project, is_shared=True), "cascade", [], status="void", void_reason="It quotes.")
    readers = [manager, factories.make_member(project, Role.CLIENT)]

    answers = [factories.api_for(reader).get(reverse("api_workflow_run", args=[run.pk])).json() for reader in readers]

    assert [answer["void_reason"] for answer in answers] == ["It quotes.", None]


def test_lists_take_the_same_queries_however_long_they_are(manager, staff, workflow, project, without_charts):
    script = factories.api_for(manager)
    visits = [
        (staff, workflow.get_absolute_url()),
        (staff, reverse("project_workflows", args=[project.pk])),
        (staff, reverse("admin:harness_workflow_changelist")),
        (staff, reverse("admin:harness_workflowrun_changelist")),
        (script, reverse("api_workflows", args=[project.pk])),
        (script, reverse("api_workflow_runs", args=[workflow.pk])),
    ]
    stored_run(workflow, "recovery", [100, 0, 100])
    few = [[count_for(*visit) for visit in visits] for _ in range(2)][1]
    for number in range(3):
        stored_run(workflow, "cascade", [100, 0, 0])
        stored_run(ready_workflow(project, f"other-{number}"), "cascade", [0])

    assert [count_for(*visit) for visit in visits] == few


def test_a_script_adds_runs_cancels_and_reads(manager, project, workflow, arm):
    script, as_json = factories.api_for(manager), {"content_type": "application/json"}
    added = script.post(
        reverse("api_workflows", args=[project.pk]), {"archive": folders.zipped(folders.files("other"))}
    )
    address = reverse("api_workflow_runs", args=[added.json()["id"]])
    foreign = factories.make_arm(factories.make_project(manager))

    started = script.post(address, {"arms": [arm.pk], "modes": ["cascade"]}, **as_json).json()["runs"]
    refused = script.post(address, {"arms": [arm.pk, foreign.pk], "modes": ["cascade"]}, **as_json)
    cancel = reverse("api_cancel_workflow_run", args=[started[0]])
    stored_run(workflow, "recovery", [100, 0, 100], arm=arm)

    assert (added.status_code, len(started), refused.status_code) == (201, 3, 400)
    assert [script.post(cancel, **as_json).status_code for _ in range(2)] == [200, 409]
    assert len(script.get(address, {"status": "waiting"}).json()["results"]) == 2
    (report,) = script.get(reverse("api_workflow_results", args=[workflow.pk])).json()["arms"]
    assert report["modes"]["recovery"]["unaided_depth"]["estimate"] == 1
