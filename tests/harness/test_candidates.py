"""Curation as a manager and a script meet it. Nothing here needs the sandbox."""

import io

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import IntegrityError
from django.urls import reverse

from compliance.models import AuditEvent, Role
from core.errors import RuleError
from core.models import Job
from core.outbox import run_due_jobs
from harness.models import Candidate, Repository
from harness.services import candidates, repositories
from tasks.services import snapshots
from tests import factories
from tests.queries import count_for

BUNDLE = b"# v2 git bundle\n" + b"a" * 40 + b" HEAD\n\nPACK"
TOKEN = "ghp_" + "x7Qm2LpV9aZ4" * 3


@pytest.fixture
def repository(manager, project):
    return repositories.create_repository(actor=manager, project_id=project.pk, name="Shop", bundle=io.BytesIO(BUNDLE))


def add(repository, prompt="Fix the mean.", **state):
    actor = factories.manager_of(repository.project)
    candidate = candidates.add_candidate(actor=actor, repository_id=repository.pk, prompt=prompt, commit="abc1234")
    Candidate.objects.filter(pk=candidate.pk).update(**state)
    return candidate


def rejected(stage, cause, status="rejected"):
    return {"status": status, "stage": stage, "cause": cause, "reason": f"Because of <{cause}>."}


def post_repository(manager, project, **values):
    values = {"project": project.pk, "name": "New", "test_command": "pytest", "seconds": 600} | values
    return factories.browser_for(manager).post(reverse("admin:harness_repository_add"), values)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"PK\x03\x04", "not a git bundle"), (b"# v2 git bundle\n-abc\nabc HEAD\n\n", "only a part"), (None, "Upload a")],
)
def test_a_repository_needs_a_whole_bundle(manager, project, content, message):
    upload = {"bundle": SimpleUploadedFile("code.bundle", content)} if content else {}

    assert message in post_repository(manager, project, **upload).text
    assert not Repository.objects.exists()


def test_a_path_must_lie_in_a_folder_that_the_operator_allows(manager, project, settings, tmp_path):
    allowed = tmp_path / "allowed"
    allowed.mkdir()
    (allowed / "link").symlink_to(tmp_path)
    assert "JURYBOX_REPOSITORY_FOLDERS names" in post_repository(manager, project, path=allowed / "shop").text

    settings.REPOSITORY_FOLDERS = [str(allowed)]
    for outside in (tmp_path, allowed / "../other", allowed / "link/other", f"{allowed}-too", "shop"):
        assert "The operator allows only" in post_repository(manager, project, path=outside).text
    assert post_repository(manager, project, path=allowed / "shop").status_code == 302


def test_a_new_bundle_replaces_the_old(manager, repository, django_capture_on_commit_callbacks):
    old, page = repository.bundle.name, reverse("admin:harness_repository_change", args=[repository.pk])
    values = {"name": "Shop", "test_command": "pytest", "seconds": 600}
    browser = factories.browser_for(manager)
    assert browser.post(page, values | {"branch": "next"}).status_code == 302
    assert Repository.objects.get().bundle.name == old

    with django_capture_on_commit_callbacks(execute=True):
        browser.post(page, values | {"bundle": SimpleUploadedFile("new.bundle", BUNDLE + b"2")})
    run_due_jobs()

    assert Repository.objects.get().bundle.read() == BUNDLE + b"2"
    assert not default_storage.exists(old)
    assert Job.objects.filter(queue="harness", name__endswith="refresh_repository").exists()


def test_a_refused_repository_leaves_no_file(manager, project, repository):
    before = default_storage.listdir("repositories")
    with pytest.raises(RuleError, match="has a repository of this name"):
        repositories.create_repository(actor=manager, project_id=project.pk, name="Shop", bundle=io.BytesIO(BUNDLE))
    assert default_storage.listdir("repositories") == before


def test_the_form_queues_a_candidate_without_its_secrets(manager, repository):
    values = {"repository": repository.pk, "prompt": f"Log in with {TOKEN}", "commit": " abc1234 ", "on_parent": "on"}

    factories.browser_for(manager).post(reverse("admin:harness_candidate_add"), values)

    candidate = Candidate.objects.get()
    assert (candidate.status, candidate.commit, candidate.base) == ("waiting", "abc1234", "parent")
    assert TOKEN not in candidate.prompt + candidate.title
    assert Job.objects.get(queue="harness").arguments == {"candidate_id": candidate.pk}
    assert AuditEvent.objects.filter(action="candidate.added", actor=manager).exists()


def test_an_arm_of_another_project_cannot_be_credited(manager, repository):
    arm = factories.make_arm(factories.make_project(manager))
    with pytest.raises(RuleError, match="no such arm"):
        candidates.add_candidate(
            actor=manager, repository_id=repository.pk, prompt="Fix it.", commit="abc", reference_arm_id=arm.pk
        )


def test_one_action_sends_the_tasks_that_have_what_it_takes(manager, project):
    round = factories.make_round(project)
    ready = factories.make_task(round, accepted_change="+x\n", test_command="node --test")
    snapshots.attach_snapshot(actor=manager, task_id=ready.pk, snapshot=io.BytesIO(b"code"))
    chosen = [ready.pk, factories.make_task(round).pk]
    values = {"action": "send_to_curation", "_selected_action": chosen, "confirm": "yes", "seconds": 60}

    for _ in range(2):
        page = factories.browser_for(manager).post(reverse("admin:tasks_task_changelist"), values, follow=True)

    assert "done for 1 of 2" in page.text and "needs the task&#x27;s snapshot" in page.text
    assert list(Candidate.objects.values_list("task", "test_command", "seconds")) == [(ready.pk, "node --test", 60)]


def test_checking_again_can_move_a_candidate_to_the_parent(manager, repository):
    candidate = add(repository, **rejected("back_out", "conflict"))
    page = reverse("admin:harness_candidate_decide", args=[candidate.pk, "check_again"])

    factories.browser_for(manager).post(page, {"confirm": "yes", "on_parent": "on"})

    assert Candidate.objects.values_list("status", "base", "cause").get() == ("waiting", "parent", "")


def test_without_bubblewrap_a_candidate_waits_and_says_why(manager, repository, without_bubblewrap):
    candidate = add(repository)

    run_due_jobs("harness")

    page = factories.browser_for(manager).get(reverse("admin:harness_candidate_change", args=[candidate.pk]))
    assert "Waiting." in page.text and "apt install bubblewrap" in page.text


def test_a_rejection_always_has_its_stage_and_reason(repository):
    with pytest.raises(IntegrityError):
        add(repository, status="rejected")


def test_the_funnel_shows_what_each_stage_rejected(manager, repository):
    states = [rejected("prompt", "leak")] * 3 + [rejected("prompt", "template"), rejected("stability", "flaky")]
    for state in [
        *states,
        rejected("refresh", "conflict", "retired"),
        {"status": "accepted"},
        {"status": "failed"},
        {},
    ]:
        add(repository, **state)

    funnel = factories.api_for(manager).get(reverse("api_curation_funnel")).json()
    browser = factories.browser_for(manager)
    page = browser.get(reverse("curation_funnel"), {"repository": repository.pk})

    assert [stage["entered"] for stage in funnel["stages"]] == [7, 7, 3, 3, 3, 3, 3, 2, 2]
    assert [stage["rejected"] for stage in funnel["stages"]] == [0, 4, 0, 0, 0, 0, 1, 0, 1]
    assert funnel["stages"][1]["reasons"] == [{"cause": "leak", "count": 3}, {"cause": "template", "count": 1}]
    assert page.text.count("Because of &lt;leak&gt;.") == 2
    leaks = browser.get(f"{page.context['listing']}stage__exact=prompt&cause__exact=leak")
    assert leaks.context["cl"].result_count == 3
    assert "Candidates that curation could not check" in browser.get(reverse("admin:index")).text


@pytest.mark.parametrize(
    "name", ["curation_funnel", "admin:harness_candidate_changelist", "admin:harness_repository_changelist"]
)
def test_lists_cost_the_same_however_long(manager, project, repository, name):
    browser = factories.browser_for(manager)
    add(repository, **rejected("prompt", "leak"))
    few = count_for(browser, reverse(name))
    other = repositories.create_repository(actor=manager, project_id=project.pk, name="Two", bundle=io.BytesIO(BUNDLE))
    for stage, cause in [("link", "not_merged"), ("stability", "flaky"), ("stability", "failing")]:
        add(other, **rejected(stage, cause))

    assert count_for(browser, reverse(name)) <= min(few, 16)


def test_a_script_adds_a_repository_and_follows_a_candidate(manager, project):
    script, as_json = factories.api_for(manager), {"content_type": "application/json"}
    upload = {"project": project.pk, "name": "Shop", "bundle": SimpleUploadedFile("code.bundle", BUNDLE)}
    repository = script.post(reverse("api_repositories"), upload).json()
    assert repository["test_command"] == "pytest" and "bundle" not in repository
    address = reverse("api_repository", args=[repository["id"]])
    assert script.patch(address, {"test_command": "npm test"}, **as_json).json()["test_command"] == "npm test"

    values = {"repository": repository["id"], "prompt": "Fix the mean.", "commit": "abc1234"}
    sent = script.post(reverse("api_candidates"), values, **as_json)
    few = count_for(script, reverse("api_candidates"))
    script.post(reverse("api_candidates"), values, **as_json)

    assert (sent.status_code, sent.json()["status"], sent.json()["fail_to_pass"]) == (202, "waiting", [])
    assert count_for(script, reverse("api_candidates")) <= few
    for name, body in [("api_retire_candidate", {"reason": "Old"}), ("api_check_candidate", {})]:
        assert script.post(reverse(name, args=[sent.json()["id"]]), body, **as_json).status_code == 409
    auditor = factories.api_for(factories.make_member(project, Role.AUDITOR))
    assert auditor.post(reverse("api_candidates"), values, **as_json).status_code == 404
