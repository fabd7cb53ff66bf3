"""Each operation is proved by searching the whole database and all stored files afterwards."""

from datetime import timedelta
from importlib import import_module

import pytest
from click.testing import CliRunner
from django.core.files.base import ContentFile
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from compliance import audit, holds
from compliance.models import AuditEvent, AuditHead, Erasure, Purge, Tombstone
from core import frozen
from core.errors import RuleError
from harness.models import Repository
from jurybox.cli.audit import audit as audit_command
from jurybox.privacy import erasure, purging, retention
from releases.archive.verification import verify_archive
from releases.build import storage
from releases.models import Bundle, Release
from releases.reading import stored_audit_heads
from releases.services import signoff
from scoring.models import Score
from tasks.services.closing import close_round
from tasks.services.rounds import reopen_round
from tests import factories
from tests.factories import browser_for
from tests.privacy.everywhere import places_of, stored_files
from tests.privacy.story import NAME, SECRET, apply_rules_after, purge, run_jobs, search
from tests.queries import count_for
from tests.releases.rounds import content_of, sign
from traces.models import Step


def figures():
    steps = Step.objects.order_by("trace", "number").values_list("trace", "number", "kind", "is_failure")
    return list(steps), list(Score.objects.order_by("pk").values_list("value", "judgment__expert"))


def status_of(release):
    return Release.objects.get(pk=release.pk).status


def test_a_manager_purges_a_secret_from_every_copy_and_releases_again(story, caplog):
    browser, before, planted = browser_for(story.manager), figures(), places_of(SECRET)
    assert {"traces_stepbundle.data", "traces_step.label", "tasks_task.title", "scoring_runanswer.reason"} < planted
    assert {place.split("/")[0] for place in planted if " " in place} == {
        "file releases",
        "file bundles",
        "file snapshots",
    }

    page = browser.post(reverse("retention", args=[story.project.pk]), {"do": "purge", "secret": f" {SECRET}\r\n"}).url
    run_jobs()
    assert "Withdrawn, and the file removed" in browser.get(page).text
    assert places_of(SECRET) == planted  # the search changed nothing, and stored it nowhere
    browser.post(page, {"confirm": ""})
    run_jobs()

    assert places_of(SECRET) == set()
    assert SECRET not in caplog.text
    assert Purge.objects.values_list("status", "encrypted_secret").get() == ("done", "")
    assert figures() == before
    assert (status_of(story.release), status_of(story.clean), Bundle.objects.count()) == ("withdrawn", "published", 0)
    assert "It held a secret" in browser_for(story.client).get(reverse("portal_release", args=[story.release.pk])).text
    assert "[REDACTED:marked]" in browser.get(reverse("trace", args=[story.task.runs.first().trace_id])).text
    assert holds.tombstones(type(story.task), story.task.pk).filter(cause="purge").exists()
    audit.seal()
    assert audit.verify_chain(stored_audit_heads()).problem is None

    again = sign(story.release.round, "Without the secret.")
    run_jobs()
    assert (status_of(again), places_of(SECRET)) == ("published", set())


def test_a_purge_neither_sees_nor_touches_another_project(story):
    other = factories.make_project(story.manager)
    before = places_of(SECRET)

    found = search(story.manager, other)

    assert (found.status, found.encrypted_secret, places_of(SECRET)) == ("not_found", "", before)


def test_a_purge_that_was_killed_starts_again(story, monkeypatch):
    found = search(story.manager, story.project)
    purging.confirm_purge(actor=story.manager, purge_id=found.pk)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("releases.services.signoff.tell_client", lambda *_: 1 / 0)
        purging.purge_project(found.pk)
    assert status_of(story.release) == "published"

    run_jobs()

    assert (status_of(story.release), places_of(SECRET)) == ("withdrawn", set())


@pytest.mark.parametrize("removes", [False, True])
def test_the_manager_decides_on_a_git_bundle(removes, story):
    bundle = ContentFile(b"# v2 git bundle\n", "code.bundle")
    Repository.objects.create(project=story.project, name="Shop", bundle=bundle)

    done = purge(story.manager, story.project, "found nowhere", removes_unreadable_files=removes)

    assert [place["is_unreadable"] for place in done.places] == [True]
    assert ("code.bundle" in stored_files()) is not removes


def test_an_undecided_purge_forgets_its_secret(story):
    found = search(story.manager, story.project)
    Purge.objects.update(asked_at=timezone.now() - timedelta(days=2))

    purging.forget_undecided()

    assert Purge.objects.values_list("status", "encrypted_secret").get() == ("cancelled", "")
    with pytest.raises(RuleError, match="not waiting"):
        purging.confirm_purge(actor=story.manager, purge_id=found.pk)
    with pytest.raises(RuleError, match="from 8"):
        search(story.manager, story.project, " short  ")


def test_retention_empties_what_ended_and_spares_gold_in_an_open_round(story):
    browser, before, planted = browser_for(story.manager), figures(), places_of(SECRET)
    page = reverse("retention", args=[story.project.pk])
    browser.post(page, {"do": "rule", "days": 30})
    queries = count_for(browser, page)
    apply_rules_after(29)
    assert places_of(SECRET) == planted

    apply_rules_after(31)
    copy = story.later.tasks.get()
    assert SECRET in copy.prompt and copy.snapshot.name in stored_files()
    assert SECRET in browser.get(reverse("trace", args=[copy.runs.first().trace_id])).text
    close_round(actor=story.manager, round_id=story.later.pk, unfinished="drop")
    apply_rules_after(2)  # neither round is old enough today, and what is gone stays gone
    apply_rules_after(31)

    assert (places_of(SECRET), stored_files(), figures()) == (set(), [], before)
    assert status_of(story.release) == "expired"
    assert "still verifies" in browser_for(story.client).get(reverse("portal_release", args=[story.release.pk])).text
    assert "retention rule removed" in browser.get(reverse("trace", args=[copy.runs.first().trace_id])).text
    assert count_for(browser, page) == queries
    with pytest.raises(RuleError, match="retention rule"):
        reopen_round(actor=story.manager, round_id=story.task.round_id, reason="More.")
    count = Tombstone.objects.count()
    apply_rules_after(32)
    assert Tombstone.objects.count() == count


def test_a_new_rule_waits_a_day_and_says_what_it_will_take(story):
    long_ago = timezone.now() - timedelta(days=9)
    story.project.rounds.exclude(pk=story.later.pk).update(closed_at=long_ago, released_at=long_ago)
    retention.set_rule(actor=story.manager, project_id=story.project.pk, days=1)

    apply_rules_after(0.9)

    assert not Tombstone.objects.exists()
    assert "2 rounds and" in browser_for(story.manager).get(reverse("retention", args=[story.project.pk])).text


def test_a_hold_blocks_all_three_even_once_they_were_decided(story):
    manager, project_id, before = story.manager, story.project.pk, (places_of(SECRET), places_of(NAME))
    found = search(manager, story.project)
    retention.set_rule(actor=manager, project_id=project_id, days=1)
    purging.confirm_purge(actor=manager, purge_id=found.pk)
    erasure.erase_expert(actor=manager, expert_id=story.expert.pk)
    hold = holds.place_hold(actor=manager, project_id=project_id, reason="A dispute.")

    apply_rules_after(5)

    assert (places_of(SECRET), places_of(NAME)) == before
    with pytest.raises(holds.HeldError):
        purging.confirm_purge(actor=manager, purge_id=found.pk)
    with pytest.raises(holds.HeldError):
        erasure.erase_expert(actor=manager, expert_id=factories.make_expert(story.later).pk)

    browser_for(manager).post(reverse("lift_hold", args=[hold.pk]))
    purging.confirm_purge(actor=manager, purge_id=found.pk)
    run_jobs()
    assert (places_of(SECRET), places_of(NAME)) == (set(), set())


def test_an_expert_exports_their_own_data_and_nothing_of_a_project(story):
    response = browser_for(story.expert.user).get(reverse("download_own_data"))

    data = response.json()
    assert data["compliance.user"][0]["name"] == NAME
    assert data["experts.expert"][0]["background"] == "At Zebrafish Ltd."
    assert len(data["scoring.score"]) == Score.objects.filter(judgment__expert=story.expert).count() > 0
    assert "judgment.submitted" in [event["action"] for event in data["actions"]]
    assert not any(text in response.text for text in (SECRET, story.project.name, "md5$", "gold"))


def test_a_managers_copy_holds_only_the_work_in_their_own_projects(story):
    path = reverse("download_expert_data", args=[story.expert.pk])

    own, other = (browser_for(manager).get(path).json() for manager in (story.manager, factories.make_manager()))

    for name in ("scoring.judgment", "scoring.score", "compliance.ndasignature"):
        assert own[name] and not other[name]
    assert other["experts.expert"] == own["experts.expert"] and "judgment.submitted" not in str(other["actions"])


def test_an_erased_expert_is_named_nowhere_and_their_work_and_releases_stay(story, settings, tmp_path):
    settings.HAS_MAIL_SERVER = True
    user, before, release = story.expert.user, figures(), content_of(story.release)
    own, script, browser = browser_for(user), factories.api_for(user), browser_for(story.manager)
    traces_of_them = [*NAME.split(), user.email, "Zebrafish"]
    own.post(reverse("own_data"), {"ask": ""})
    assert "ask to be erased" in browser.get("/admin/").text
    assert {"traces_stepbundle.data", "scoring_runanswer.reason"} < places_of(NAME)

    browser.post(
        reverse("admin:experts_expert_decide", args=[story.expert.pk, "erase"]), {"confirm": "", "is_sure": "on"}
    )
    assert (own.get(reverse("own_data")).status_code, script.get("/api/v1/projects/").status_code) == (302, 401)
    run_jobs()

    assert [places_of(text) for text in traces_of_them] == [set()] * 4
    assert Erasure.objects.get().done_at and figures() == before
    assert (
        f"Erased expert {story.expert.pk}"
        in browser.get(reverse("admin:compliance_auditevent_changelist"), {"q": "judgment"}).text
    )
    (tmp_path / "release.zip").write_bytes(content_of(story.release))
    assert content_of(story.release) == release and not verify_archive(tmp_path / "release.zip").problems
    assert places_of(SECRET) > {"scoring_runanswer.reason"}
    with pytest.raises(RuleError, match="already"):
        erasure.erase_expert(actor=story.manager, expert_id=story.expert.pk)


def test_an_expert_with_another_role_is_not_erased(story):
    expert = factories.make_expert()
    factories.grants.grant_role(actor=story.manager, project_id=story.project.pk, user=expert.user, role="client")

    with pytest.raises(RuleError, match="End those roles"):
        erasure.erase_expert(actor=story.manager, expert_id=expert.pk)


def test_a_build_that_read_the_secret_starts_again_without_it(story, monkeypatch):
    round = story.release.round
    signoff.withdraw_release(actor=story.manager, release_id=story.release.pk, reason="To be made again.")
    found = search(story.manager, story.project)
    store = storage.store

    def purge_meanwhile(*arguments):
        monkeypatch.undo()
        purging.confirm_purge(actor=story.manager, purge_id=found.pk)
        purging.purge_project(found.pk)
        return store(*arguments)

    monkeypatch.setattr(storage, "store", purge_meanwhile)
    again = sign(round, "Again.")
    run_jobs()

    assert (status_of(again), places_of(SECRET)) == ("published", set())


def test_audit_verify_holds_the_chain_against_releases_and_given_heads(story, tmp_path, monkeypatch):
    def verify(*arguments):
        result = CliRunner().invoke(audit_command, ["verify", *map(str, arguments)])
        return result.exit_code, result.output or str(result.exception)

    monkeypatch.setattr(import_module("jurybox.cli.audit"), "start_django", lambda _: None)
    (tmp_path / "copy.zip").write_bytes(content_of(story.clean))
    audit.seal()
    code, printed = verify("--release", tmp_path / "copy.zip")
    assert (code, "agrees with: 3" in printed) == (0, True)
    assert verify("--head", printed.split()[-1])[0] == 0
    assert "rewritten" in verify("--head", f"1:{'0' * 64}")[1]
    assert "A head is" in verify("--head", "1")[1]

    connection.check_constraints()
    frozen.drop_triggers(using="default")
    AuditEvent.objects.filter(sequence__gt=5).delete()
    AuditHead.objects.update(sequence=5, digest=AuditEvent.objects.get(sequence=5).digest)
    code, printed = verify()
    assert (code, "cut off after event 5" in printed) == (1, True)
