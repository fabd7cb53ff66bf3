import csv
import hashlib
import json
from datetime import timedelta

import pytest
from django.test import Client as Browser
from django.urls import reverse
from django.utils import timezone

from compliance import audit, read_flags
from compliance.models import ReadFlag, Role
from core.errors import RuleError
from tests import factories
from tests.factories import browser_for, make_member
from tests.queries import count_for

LOG = reverse("admin:compliance_auditevent_changelist")


@pytest.fixture
def auditor(project):
    return make_member(project, Role.AUDITOR)


def found(browser, **search):
    lines = browser.get(LOG, search).context["lines"]
    return [(line.person, line.what, line.target) for line in lines]


def test_an_auditor_searches_by_person_project_action_target_and_date(manager, project, auditor):
    trace, browser = factories.make_trace(project), browser_for(auditor)
    browser_for(manager).get(reverse("trace", args=[trace.pk]))
    browser.get(reverse("trace", args=[trace.pk]), {"blind": ""})
    name, today = f"Trace {str(trace.pk)[:8]}", timezone.localdate()
    both = [(auditor.name, "Trace viewed", name), (manager.name, "Trace viewed", name)]

    assert found(browser, kind="reads") == found(browser, q="Viewed trace") == found(browser, q=name) == both
    assert found(browser, target=f"traces.trace:{trace.pk}", project=project.pk, first=today, last=today) == both
    assert found(browser, kind="unblinding") == found(browser, kind="reads", person=manager.email) == both[1:]
    assert found(browser, first=today + timedelta(days=1)) == found(browser, last=today - timedelta(days=1)) == []
    assert f"role: auditor; user: {auditor.name}" in browser.get(LOG, {"q": "grant"}).text
    event = browser.get(LOG, {"kind": "reads"}).context["lines"][0].event
    assert "Open its target" in browser.get(f"{LOG}{event.pk}/change/").text


@pytest.mark.parametrize("search", [{"first": "soon"}, {"last": "9999-12-31"}, {"project": 10**6}])
def test_a_bad_search_is_marked_and_finds_nothing(search, auditor):
    page = browser_for(auditor).get(LOG, search | {"format": "csv"})

    assert set(page.context["form"].errors) == set(search)


def test_an_auditor_sees_the_sign_ins_and_failures_of_members_only(manager, project, auditor):
    browser, stranger = browser_for(auditor), factories.make_user()
    attempts = [(stranger.email, "wrong"), ("typed@example.com", "wrong"), (manager.email.upper(), "wrong")]
    for email, password in [*attempts, (manager.email, factories.PASSWORD)]:
        Browser().post(reverse("account_login"), {"login": email, "password": password})

    assert found(browser, kind="sign-ins") == [
        (manager.name, "Signed in", manager.name),
        ("Someone", "Sign-in failed", manager.name),
        (auditor.name, "Signed in", auditor.name),
    ]
    assert ("Someone", "Sign-in failed", "No known account") in found(browser_for(manager), q="failed")


def test_the_export_follows_the_search_stays_text_and_can_be_checked_alone(manager, project, auditor):
    manager.name = "=1+1"
    manager.save()
    factories.make_project(factories.make_manager())
    browser = browser_for(auditor)
    audit.seal()

    table = browser.get(LOG, {"format": "csv", "q": "project created"}).getvalue().decode("utf-8-sig")
    lines = browser.get(LOG, {"format": "jsonl", "project": project.pk}).getvalue().splitlines()

    (row,) = csv.DictReader(table.splitlines())
    assert (row["person"], row["what"], row["project"]) == ("'=1+1", "Project created", project.name)
    first, second = map(json.loads, lines[:2])
    hashed = ["sequence", "at", "actor_id", "project_id", "action", "target_type", "target_id", "details"]
    content = json.dumps([first["digest"], *map(second.get, hashed)], sort_keys=True)
    assert hashlib.sha256(content.encode()).hexdigest() == second["digest"]
    assert len(found(browser, kind="downloads")) == 2


def read(user, project, numbers):
    for number in numbers:
        audit.record("release.task_viewed", actor=user, target=project, task=number)


def test_pages_miss_no_event_and_take_the_same_queries(project, auditor):
    browser = browser_for(auditor)
    few = count_for(browser, LOG)
    read(auditor, project, range(130))

    newest = browser.get(LOG, {"kind": "reads"}).context
    older = browser.get(LOG, {"kind": "reads", "before": newest["older"]}).context

    assert [line.event.details["task"] for line in newest["lines"] + older["lines"]] == list(range(130))[::-1]
    assert count_for(browser, LOG) == few


def test_many_different_reads_raise_one_flag_that_another_manager_closes(manager, project, auditor, settings):
    settings.READS_BEFORE_FLAG = 3
    colleague = make_member(project, Role.MANAGER)
    browser, flags = browser_for(colleague), reverse("admin:compliance_readflag_changelist")
    read(auditor, project, [1, 2, 3, 3, 3])
    for numbers in (range(4), range(5)):
        read(manager, project, numbers)
        read_flags.raise_flags()

    flag = ReadFlag.objects.get()
    assert (flag.user, flag.reads) == (manager, 5)
    assert "read unusually much" in browser.get("/admin/").text
    assert [len(browser.get(flags, {"state": state}).context["cl"].result_list) for state in ("open", "closed")] == [
        1,
        0,
    ]
    assert manager.email in browser.get(f"{flags}{flag.pk}/change/").text
    with pytest.raises(RuleError, match="another manager"):
        read_flags.close_flag(actor=manager, flag_id=flag.pk, reason="Mine.")

    browser.post(f"{flags}{flag.pk}/do/close/", {"confirm": "yes", "reason": "Checking a round."})
    read_flags.raise_flags()
    assert "read unusually much" not in browser.get("/admin/").text

    with_one = count_for(browser, flags)
    read(manager, project, range(4))
    read_flags.raise_flags()
    assert ReadFlag.objects.count() == 2
    assert count_for(browser, flags) == with_one


def test_a_manager_does_not_learn_of_another_projects_client(manager, project):
    own = make_member(project, Role.CLIENT)
    other = make_member(factories.make_project(factories.make_manager()), Role.CLIENT)
    for client in (own, other):
        browser_for(client)
        Browser().post(reverse("account_login"), {"login": client.email, "password": "wrong"})
    browser = browser_for(manager)

    assert len(found(browser, person=own.email, kind="sign-ins")) == 2
    assert found(browser, person=other.email) == []
