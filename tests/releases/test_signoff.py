"""From the gate to a published release, and the ways in which that can stop."""

import json

import pytest
from django.db import IntegrityError, transaction
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from compliance.models import Role, Sensitivity
from compliance.projects import update_project
from core.errors import RuleError
from core.models import Job
from core.outbox import MAX_ATTEMPTS, run_due_jobs
from qa import queue
from qa.gate import run_gate
from qa.models import GatePolicy
from releases.build import building, documents
from releases.jobs import build_release, tidy_builds
from releases.models import Archive, Release
from releases.services import keys, signoff
from tasks.services import grading
from tasks.services.closing import close_round
from tasks.services.rounds import reopen_round
from tests import factories
from tests.qa.rounds import pool
from tests.releases.rounds import add_judged_task, files_of, pass_gate, rows_of, sign, small_round

pytestmark = pytest.mark.slow


def after_jobs(release):
    run_due_jobs()
    return Release.objects.get(pk=release.pk)


def test_a_manager_signs_on_the_round_page_and_sees_progress(world):
    browser, path = factories.browser_for(world.manager), reverse("round_release", args=[world.unsigned.pk])
    assert b"Ready to release" in browser.get(path).content

    assert b"Waiting for a worker" in browser.post(path, follow=True).content
    assert b"already under way" in browser.post(path).content
    run_due_jobs()

    assert browser.get(path, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert b"Version 1 is published" in browser.get(path).content
    assert world.unsigned.releases.count() == 1
    events = Job.objects.filter(arguments__event="release.published", arguments__payload__round_id=world.unsigned.pk)
    assert events.count() == 1


def test_nothing_leaves_without_a_passed_or_waived_gate(world):
    round = small_round(world.project, tasks=1)
    with pytest.raises(RuleError, match="Close the round"):
        sign(round)
    close_round(actor=world.manager, round_id=round.pk)
    with pytest.raises(RuleError, match="has not checked"):
        sign(round)
    run_gate(actor=world.manager, round_id=round.pk)
    with pytest.raises(RuleError, match="gate refuses"):
        sign(round)
    assert not round.releases.exists()


def test_a_gate_that_went_stale_before_the_build_stops_it(world):
    release = sign(world.unsigned)
    GatePolicy.objects.create(project=world.project, min_tasks=500)

    release = after_jobs(release)

    assert (release.status, hasattr(release, "archive")) == ("failed", False)
    assert "Run the gate again" in release.end_reason


def test_a_round_that_is_reopened_during_the_build_is_not_published(world, monkeypatch):
    def reopen_first(*arguments, add=documents.add_documents):
        reopen_round(actor=world.manager, round_id=world.unsigned.pk, reason="One more task.")
        add(*arguments)

    monkeypatch.setattr(documents, "add_documents", reopen_first)

    release = after_jobs(sign(world.unsigned))

    assert release.status == "failed"
    assert not release.tasks.exists()


def test_a_second_manager_signs_where_the_project_asks_for_it(world):
    signoff.set_policy(actor=world.manager, project_id=world.project.pk, needs_second_signer=True)
    with pytest.raises(RuleError, match="no other manager"):
        sign(world.unsigned)
    second = factories.make_member(world.project, Role.MANAGER)
    release = after_jobs(sign(world.unsigned))
    assert release.status == "waiting"
    assert [queue.next_path(user, "signatures") is None for user in (world.manager, second)] == [True, False]

    with pytest.raises(RuleError, match="Another manager"):
        signoff.countersign_release(actor=world.manager, release_id=release.pk)
    with pytest.raises(IntegrityError), transaction.atomic():
        Release.objects.filter(pk=release.pk).update(status="building")
    browser = factories.browser_for(second)
    assert b"Sign and release" in browser.get(reverse("round_release", args=[release.round_id])).content
    browser.post(reverse("countersign_release", args=[release.pk]))

    signatures = after_jobs(release).archive.manifest["release"]["signatures"]
    assert [signature["name"] for signature in signatures] == [world.manager.name, second.name]


def test_a_confidential_project_always_asks_for_a_second_signature(world):
    under_way = sign(world.unsigned)
    factories.with_second_factor(world.manager)
    update_project(actor=world.manager, project_id=world.project.pk, sensitivity=Sensitivity.CONFIDENTIAL)

    assert "two signatures" in after_jobs(under_way).end_reason
    with pytest.raises(RuleError, match="always"):
        signoff.set_policy(actor=world.manager, project_id=world.project.pk, needs_second_signer=False)
    second = factories.make_member(world.project, Role.MANAGER)
    with pytest.raises(RuleError, match="no other manager"):
        sign(world.unsigned)
    factories.with_second_factor(second)
    assert after_jobs(sign(world.unsigned)).status == "waiting"


def test_a_restricted_report_carries_its_readers_name(world):
    factories.with_second_factor(world.manager)
    browser, path = factories.browser_for(world.manager), reverse("portal_report", args=[world.release.pk])
    assert world.manager.email not in browser.get(path).text

    update_project(actor=world.manager, project_id=world.project.pk, sensitivity=Sensitivity.RESTRICTED)

    assert world.manager.email in browser.get(path).text.partition('<svg class="watermark"')[2]


def test_only_a_manager_of_the_project_signs(world):
    for user in (world.client, factories.make_member(world.project, Role.AUDITOR), factories.make_manager()):
        with pytest.raises(Http404):
            signoff.request_release(actor=user, round_id=world.unsigned.pk)


def test_a_cancelled_release_is_never_built_and_frees_its_version(world):
    release = sign(world.unsigned)
    signoff.cancel_release(actor=world.manager, release_id=release.pk, reason="Too early.")

    assert not hasattr(after_jobs(release), "archive")
    assert after_jobs(sign(world.unsigned)).version == 1


def test_a_published_release_never_changes(world):
    release = Release.objects.filter(pk=world.release.pk)
    archive = Archive.objects.filter(pk=world.release.pk)
    changes = [lambda: release.update(note="x"), lambda: release.update(version=2), lambda: archive.update(sha256="")]
    for change in (*changes, archive.delete):
        with pytest.raises(IntegrityError, match="never change"), transaction.atomic():
            change()
    with pytest.raises(RuleError, match="has been released"):
        sign(world.release.round)

    build_release(world.release.pk)  # a job may be delivered twice

    assert files_of(release.get()) == world.files


def test_a_correction_supersedes_and_lists_what_changed(world):
    round = world.release.round
    removed, changed = round.tasks.order_by("pk")
    reopen_round(actor=world.manager, round_id=round.pk, reason="A correction.")
    round.refresh_from_db()
    grading.drop_task(actor=world.manager, task_id=removed.pk, reason="It leaked.")
    changed.runs.update(diff="+fixed")
    added = add_judged_task(round, pool(round, 2))
    pass_gate(round)
    with pytest.raises(RuleError, match="Tell the client why"):
        sign(round)

    correction = after_jobs(sign(round, note="One task had leaked."))

    assert (correction.version, correction.supersedes) == (2, world.release)
    assert rows_of(files_of(correction), "data/changes") == [
        {"task_id": changed.pk, "change": "changed", "tables": ["runs"]},
        {"task_id": added.pk, "change": "added", "tables": []},
        {"task_id": removed.pk, "change": "removed", "tables": []},
    ]
    assert files_of(world.release) == world.files
    browser = factories.browser_for(world.client)
    assert b"corrects this release" in browser.get(reverse("portal_release", args=[world.release.pk])).content
    assert b"One task had leaked" in browser.get(reverse("portal_release", args=[correction.pk])).content


def test_a_build_that_keeps_failing_ends_with_a_reason(world, monkeypatch):
    monkeypatch.setattr(documents, "add_documents", lambda *_: 1 / 0)
    release = sign(world.unsigned)
    for _ in range(MAX_ATTEMPTS):
        Job.objects.update(run_at=timezone.now())
        release = after_jobs(release)
    assert (release.status, release.build_attempt) == ("failed", MAX_ATTEMPTS)


def test_a_build_whose_workers_all_died_is_ended(world):
    release = sign(world.unsigned)
    Job.objects.filter(name=build_release.name, status="pending").update(attempts=MAX_ATTEMPTS)
    run_due_jobs()
    tidy_builds()
    assert after_jobs(release).status == "failed"


def test_a_worker_that_was_given_up_for_dead_publishes_nothing(world, monkeypatch):
    def overtaken(*arguments, add=documents.add_documents):
        monkeypatch.undo()
        add(*arguments)
        building.build(release.pk)

    monkeypatch.setattr(documents, "add_documents", overtaken)
    release = sign(world.unsigned)

    release = after_jobs(release)

    assert (release.status, release.build_attempt) == ("published", 2)
    assert "manifest.json" in files_of(release)


def test_a_new_key_signs_later_releases_only(world):
    new = keys.replace_key()
    release = after_jobs(sign(world.unsigned))
    assert json.loads(files_of(release)["manifest.json"])["key_fingerprint"] == new.fingerprint
    shown = factories.browser_for(world.client).get(reverse("portal_key", args=[world.release.pk])).content
    assert shown == world.files["public-key.pem"] != new.public_pem.encode()
