from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from compliance import projects
from compliance.models import AuditEvent, Role
from core.outbox import run_due_jobs
from tasks.models import Assignment
from tasks.services import intake
from tests import factories, judging
from tests.api.calls import ROOT, made, read, refusal, send


def test_a_script_runs_a_round_from_nothing(manager):
    api, expert = factories.api_for(manager), factories.make_expert()
    client = made(api, "clients/", name="Acme")["id"]
    project = made(api, "projects/", client=client, name="Agent")["id"]
    arms = [made(api, "arms/", project=project, name=name, key="sk-hidden")["id"] for name in ("New", "Old")]
    study = made(api, "studies/", project=project, name="Weekly", mode="gsb")["id"]
    (found,) = read(api, f"experts/?email={expert.user.email.upper()}")["results"]
    made(api, f"studies/{study}/pool/", experts=[found["id"]])
    deadline = (timezone.now() + timedelta(days=7)).isoformat()
    round = made(api, "rounds/", study=study, candidates=arms[:1], anchor=arms[1], deadline=deadline)["id"]
    made(api, f"rounds/{round}/tasks/", prompt="Fix the parser.", stack="python", difficulty=2, key="T-1")
    assert made(api, f"rounds/{round}/open/")["tasks"]["running"] == 1

    projects.sign_nda(actor=expert.user, project_id=project, version=1, signed_name="Signed")
    own = factories.api_for(expert.user, ["work"])
    assignment = made(own, "claims/")["assignment"]
    assert read(own, f"assignments/?status=held&round={round}")["results"] == [assignment]
    assert [arm["key"] for arm in read(own, f"assignments/{assignment['id']}/arms/")] == ["sk-hidden"] * 2
    assert "sk-hidden" not in str(read(api, "arms/"))

    assert refusal(send(api, f"rounds/{round}/close/"))[0] == 400
    assert made(api, f"rounds/{round}/close/", unfinished="drop")["status"] == "closed"
    assert read(api, f"rounds/{round}/tasks/?key=T-1")["results"][0]["station"] == "dropped"
    assert AuditEvent.objects.filter(action="round.closed", actor=manager).exists()


def test_an_expert_proposes_and_a_manager_grades(manager, project):
    round = factories.make_round(project)
    own = factories.api_for(factories.make_expert(round).user)
    assert [row["id"] for row in read(own, "open-rounds/")["results"]] == [round.pk]
    proposal = {"prompt": "Add retries.", "stack": "Python", "code_source": "Mine", "rights": "training"}
    task = made(own, f"open-rounds/{round.pk}/proposals/", **proposal, checklist=factories.EASY)

    assert read(own, f"assignments/{task['assignment']}/")["role"] == "owner"
    graded = made(factories.api_for(manager), f"tasks/{task['id']}/grade/", difficulty=3)
    assert (graded["grade"], graded["difficulty"]) == ("confirmed", 3)


def test_a_script_judges_blind_and_another_takes_the_round_to_a_release(manager, project):
    round = factories.make_round(project, reviewers=1)
    arm = round.pinned_arms.get().arm
    trace = factories.make_trace(project, answer=f"Done, says {arm.model}.", models=[arm.model])
    run = intake.FinishedRun(arm, trace, diff=f"+# by {arm.name}")
    intake.add_task(actor=manager, round_id=round.pk, runs=[run], prompt="P", stack=factories.stack(), difficulty=1)
    api, own = factories.api_for(manager), factories.api_for(factories.make_expert(round).user)
    mine = f"assignments/{made(own, 'claims/')['assignment']['id']}"

    first = read(own, f"{mine}/sides/A/steps/?limit=4")
    steps, side = first["results"] + own.get(first["next"]).json()["results"], read(own, f"{mine}/sides/A/")
    assert [step["number"] for step in steps] == [1, 2, 3, 4, 5, 6]
    assert (steps[2]["tool"]["output"], steps[5]["text"][:10], side["diff"][:5]) == ("1 failed", "Done, says", "+# by")
    assert "secret" not in str([steps, side]).lower()
    made(own, f"{mine}/submit/", answers=judging.answers_for(Assignment.objects.get()))
    run_due_jobs()

    made(api, f"rounds/{round.pk}/close/")
    assert made(api, f"rounds/{round.pk}/gate/") == {"is_running": True, "result": None}
    run_due_jobs()
    result = read(api, f"rounds/{round.pk}/gate/")["result"]
    assert refusal(send(api, "releases/", {"round": round.pk}))[1] == "gate_refused"
    waived = made(api, f"rounds/{round.pk}/gate/waivers/", result=result["id"], reason="A trial.")["result"]
    assert (result["status"], waived["status"]) == ("refused", "waived")
    assert made(api, "releases/", round=round.pk)["version"] == 1


def test_an_import_is_checked_then_confirmed(manager, project):
    api, round = factories.api_for(manager), factories.make_round(project)

    def checked(table):
        values = {"table": SimpleUploadedFile("tasks.csv", table), "stack": factories.stack().name}
        started = api.post(f"{ROOT}rounds/{round.pk}/imports/", values).json()
        run_due_jobs()
        return read(api, f"imports/{started['id']}/")

    refused, ready = checked(b"prompt,difficulty\nA,9\n"), checked(b"prompt,difficulty\nA,1\nB,2\n")
    assert (refused["status"], ready["status"], round.tasks.count()) == ("refused", "ready", 0)
    assert "Line 2" in refused["report"]["errors"][0]
    made(api, f"imports/{ready['id']}/confirm/")
    run_due_jobs()
    assert read(api, f"imports/{ready['id']}/")["report"]["new"] == round.tasks.count() == 2


def test_ids_in_a_body_are_hidden_like_those_in_an_address(project):
    round, stranger = factories.make_round(project), factories.make_manager()
    api, own = factories.api_for(stranger), factories.make_round(factories.make_project(stranger))
    arm, own_arm = round.pinned_arms.get().arm_id, own.pinned_arms.get().arm_id
    later = {"deadline": "2999-01-01T00:00Z"}
    calls = [
        ("projects/", {"client": project.client_id, "name": "N"}),
        ("arms/", {"project": project.pk, "name": "N"}),
        ("arms/", {"project": own.project_id, "name": "N", "replaces": arm}),
        ("studies/", {"project": project.pk, "name": "N", "mode": "gsb"}),
        ("rounds/", {"study": round.study_id, "candidates": [own_arm], **later}),
        ("rounds/", {"study": own.study_id, "candidates": [arm], **later}),
    ]

    assert [send(api, *call).status_code for call in calls] == [404] * len(calls)


@pytest.mark.parametrize("role", [Role.AUDITOR, Role.CLIENT, Role.MANAGER])
def test_only_a_manager_changes_what_all_three_read(project, role):
    round, api = factories.make_round(project), factories.api_for(factories.make_member(project, role))
    changes = {
        f"projects/{project.pk}/": {"name": "Renamed"},
        f"arms/{round.pinned_arms.get().arm_id}/": {"version": "2"},
        f"studies/{round.study_id}/": {"reviewers": 3},
        f"rounds/{round.pk}/": {"target_tasks": 5},
    }
    for path, change in changes.items():
        response = send(api, path, change, method="patch")
        assert response.json().items() >= change.items() if role == Role.MANAGER else response.status_code == 404


def test_lists_cost_the_same_however_long(manager, project):
    round = factories.make_round(project)
    expert = factories.make_expert(round)
    api, own = factories.api_for(manager), factories.api_for(expert.user)
    lists = ["clients/", "projects/", "experts/", "arms/", "studies/", "rounds/"]
    calls = [(api, path) for path in [*lists, f"rounds/{round.pk}/tasks/", f"studies/{round.study_id}/pool/"]]
    calls += [(own, "assignments/"), (own, "open-rounds/")]
    for _ in range(3):
        factories.join(expert, factories.make_round(factories.make_project(manager)))
        factories.make_expert(round)
        factories.propose(expert, round, is_fresh=True)

    for caller, path in calls:
        read(caller, path)
        with CaptureQueriesContext(connection) as queries:
            assert len(read(caller, path)["results"]) >= 3
        assert len(queries) <= 3, path
