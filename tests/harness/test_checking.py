"""The jobs, on real repositories."""

import io
import json
import subprocess

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from compliance.outside_model import allow_outside_model
from core.outbox import run_due_jobs
from harness.curation.grading import apply_reference, grade, lay_out
from harness.jobs.curation import refresh_curated_tasks
from harness.models import Candidate, CuratedTask
from harness.services import candidates, repositories
from jurybox.demo import curation as demo_curation
from jurybox.demo.world import Demo
from tasks.models import Task
from tasks.services import intake, snapshots
from tests import factories
from tests.chat_model import chat_model
from tests.harness.repositories import FIX, PROMPT, PYTEST, SHOP, Repo

pytestmark = pytest.mark.bubblewrap


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "shop", SHOP)
    repo.fix = repo.commit(FIX)
    return repo


@pytest.fixture
def repository(manager, project, repo, settings):
    settings.REPOSITORY_FOLDERS = [str(repo.path.parent)]
    values = {"name": "Shop", "path": str(repo.path), "test_command": PYTEST}
    return repositories.create_repository(actor=manager, project_id=project.pk, **values)


def settled(candidate):
    run_due_jobs()
    run_due_jobs("harness")
    return Candidate.objects.get(pk=candidate.pk)


def curate(repository, commit, prompt=PROMPT):
    actor = factories.manager_of(repository.project)
    return settled(candidates.add_candidate(actor=actor, repository_id=repository.pk, prompt=prompt, commit=commit))


def test_a_task_follows_its_code_until_it_goes_stale(manager, repository, repo):
    candidate = curate(repository, repo.fix[:8])
    first = CuratedTask.objects.get()
    assert (candidate.status, candidate.commit, first.revision) == ("accepted", repo.fix, repo.fix)
    page = factories.browser_for(manager).get(reverse("admin:harness_candidate_change", args=[candidate.pk]))
    assert "tests/test_stats.py::test_mean" in page.text and "max(len(values), 1)" in page.text
    assert curate(repository, repo.fix, "The same change, asked for in other words.").cause == "duplicate"

    refresh_curated_tasks()
    assert settled(candidate).checked_at == candidate.checked_at

    moved = repo.commit({"tests/test_more.py": "import shop.stats\n\n\ndef test_more():\n    pass\n"})
    refresh_curated_tasks()
    assert settled(candidate).status == "accepted"
    second = CuratedTask.objects.get()
    assert (second.revision, second.is_current, len(second.pass_to_pass)) == (moved, True, 2)
    assert not default_storage.exists(first.snapshot.name)

    repo.path.rename(repo.path.with_name("away"))
    refresh_curated_tasks()
    assert settled(candidate).status == "accepted" and "has nothing at" in settled(candidate).reason
    repo.path.with_name("away").rename(repo.path)

    repo.commit({"src/shop/stats.py": ("max(len(values), 1)", "(len(values) or 1)")})
    refresh_curated_tasks()
    candidate = settled(candidate)
    assert (candidate.status, candidate.stage, candidate.cause) == ("retired", "refresh", "conflict")
    assert not CuratedTask.objects.filter(is_current=True).exists()


def test_a_task_with_a_snapshot_becomes_one_that_can_be_graded(manager, project, repo, tmp_path):
    round, diff = factories.make_round(project), repo.git("show", "--format=", repo.fix)
    arm = round.pinned_arms.get().arm
    runs = [intake.FinishedRun(arm, factories.make_trace(project), diff=diff)]
    values = {"prompt": PROMPT, "accepted_change": diff, "test_command": PYTEST, "difficulty": 2}
    task = intake.add_task(actor=manager, round_id=round.pk, runs=runs, stack=factories.stack(), **values)
    code = subprocess.check_output(["git", "archive", "--format=zip", "--prefix=shop-main/", "HEAD^"], cwd=repo.path)
    snapshots.attach_snapshot(actor=manager, task_id=task.pk, snapshot=snapshots.redacted_snapshot(io.BytesIO(code)))

    candidate = settled(candidates.send_task(actor=manager, task_id=task.pk))

    curated = candidate.versions.get()
    assert (curated.reference_arm, curated.fail_to_pass) == (arm, ["tests/test_stats.py::test_mean"])
    with curated.opened() as spec:
        lay_out(spec, tmp_path / "work")
        apply_reference(spec, tmp_path / "work")
        assert grade(spec, tmp_path / "work").solved

    Task.objects.update(station="withdrawn")
    refresh_curated_tasks()
    assert settled(candidate).status == "retired"


def test_what_cannot_be_checked_is_not_rejected(manager, repository, repo):
    assert "has no commit" in curate(repository, "f" * 40).reason
    bundle = io.BytesIO(repo.bundle())
    repositories.update_repository(actor=manager, repository_id=repository.pk, bundle=bundle, test_command="nonesuch")

    candidate = curate(repository, repo.fix)

    assert (candidate.status, candidate.cause) == ("failed", "")
    assert "wrote no JUnit report" in candidate.reason and "nonesuch: not found" in candidate.reason


def test_a_working_tree_cannot_lead_out_of_the_allowed_folders(manager, repository, repo, settings, tmp_path):
    settings.REPOSITORY_FOLDERS = [str(tmp_path / "allowed")]
    repo.git("worktree", "add", "-q", "--detach", str(tmp_path / "allowed/tree"))
    repositories.update_repository(actor=manager, repository_id=repository.pk, path=str(tmp_path / "allowed/tree"))

    assert "The operator allows only" in curate(repository, repo.fix).reason


def test_the_model_is_asked_only_where_the_project_allows(manager, project, repository, repo, monkeypatch, settings):
    repo.commit({"src/shop/stats.py": ("max(len(values), 1)", "(len(values) or 1)")})  # ends it before any test runs
    with chat_model(monkeypatch, settings) as model:
        model.reply = lambda message: json.dumps({"kind": "visual"})
        assert curate(repository, repo.fix).decided_by == {"testability": "rules"}
        assert not model.requests

        allow_outside_model(actor=manager, project_id=project.pk, allowed=True)
        judged = curate(repository, repo.fix)
        assert (judged.cause, judged.decided_by) == ("visual", {"testability": "model"})

        model.reply = lambda message: "I cannot say."
        unjudged = curate(repository, repo.fix)
        assert (unjudged.cause, unjudged.decided_by) == ("conflict", {"testability": "rules"})


@pytest.mark.slow
def test_the_demo_shows_each_kind_of_verdict(manager, project):
    demo = Demo(None, "", manager, project, [], stacks={"Python": factories.stack()})
    demo_curation.add_candidates(demo)
    candidates.send_task(actor=manager, task_id=demo_curation.add_task_to_send(demo, factories.make_round(project)).pk)

    run_due_jobs("harness")

    verdicts = [candidate.cause or candidate.status for candidate in Candidate.objects.order_by("pk")]
    assert verdicts == [*["accepted"] * 4, "flaky", "irrelevant", "leak", "conflict", "documentation", "accepted"]
    assert len(set(CuratedTask.objects.values_list("snapshot"))) == 2
