"""Typed work is never lost. tests/browser/test_autosave.py covers the page's half."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from core.outbox import run_due_jobs
from scoring.form import form_of
from scoring.judgments import request_rework
from scoring.models import Draft, Judgment
from tasks.models import Assignment
from tasks.services import runs
from tasks.services.claims import claim_seat
from tests.factories import api_for, browser_for, make_expert, make_round, make_trace
from tests.judging import answers_for, end_runs, judge
from tests.scoring.rounds import expire


class Tab:
    def __init__(self, assignment, prefix="workbench"):
        self.client = (browser_for if prefix == "workbench" else api_for)(assignment.expert.user)
        self.draft, self.submission = (
            reverse(f"{prefix}_{name}", args=[assignment.pk]) for name in ("draft", "submit")
        )

    def read(self):
        return self.client.get(self.draft).json()

    def save(self, revision, answers=None, **more):
        return self.client.put(self.draft, {"revision": revision, "answers": answers, **more}, "application/json")

    def submit(self, answers):
        return self.client.post(self.submission, {"answers": answers}, "application/json")


@pytest.fixture
def assignment(project, seat):
    return seat(round=make_round(project, reviewers=1))


@pytest.mark.parametrize("prefix", ["workbench", "api"])
def test_a_second_tab_cannot_overwrite_what_it_has_not_seen(assignment, prefix):
    first, second = Tab(assignment, prefix), Tab(assignment, prefix)
    assert first.save(0, {"comment": "From the first"}).json()["revision"] == 1

    assert second.save(0, {"comment": "From the second"}).status_code == 409

    assert second.read()["answers"] == {"comment": "From the first"}
    assert second.save(1, {"comment": "Both"}).json()["revision"] == 2


def test_a_late_autosave_changes_neither_the_judgment_nor_its_rework(assignment, manager):
    tab = Tab(assignment)
    tab.save(0, {"comment": "Early"})
    judgment = judge(assignment, comment="Final")

    assert tab.save(1, {"comment": "Late"}).status_code == 409
    request_rework(actor=manager, judgment_id=judgment.pk, comment="Look again.")
    assert tab.save(1, {"comment": "Late"}).status_code == 409

    assert tab.read()["is_open"] and tab.read()["answers"]["comment"] == "Final"


def test_a_refused_submit_and_a_new_sign_in_keep_the_draft(assignment):
    tab, typed = Tab(assignment), {"comment": "Half  a <thought> 思 "}
    tab.save(0, typed)
    assert tab.submit(typed).status_code == 400
    tab.client.logout()

    assert tab.save(1, {}).status_code == 302
    assert Tab(assignment).read()["answers"] == typed


def test_work_renews_the_lease_and_a_retry_counts_no_time_twice(assignment):
    Assignment.objects.update(lease_expires_at=timezone.now() + timedelta(minutes=1))
    tab = Tab(assignment)

    for seconds in (90, 90, 40):
        tab.save(0, active_seconds=seconds)

    assert Assignment.objects.get().lease_expires_at > timezone.now() + timedelta(hours=1)
    tab.submit(answers_for(assignment))
    assert Judgment.objects.get().active_seconds == 90


def test_an_expired_lease_is_won_back_while_the_seat_is_free(assignment):
    expire(assignment)

    assert Tab(assignment).save(0, {"comment": "Back from lunch"}).json()["status"] == "held"


def test_after_the_seat_is_refilled_the_work_is_kept_but_does_not_count(assignment):
    tab = Tab(assignment)
    expire(assignment)
    successor = claim_seat(actor=make_expert(assignment.task.round).user)

    assert tab.save(0, {"comment": "Too late"}).json()["status"] == "expired"
    assert tab.submit(answers_for(assignment, comment="Too late")).json() == {"counts": False}

    assert Judgment.objects.get().comment == "Too late"
    assert [judge(successor)] == list(Judgment.objects.counted())


def test_a_retried_submit_gets_the_same_receipt(assignment):
    tab, answers = Tab(assignment, "api"), answers_for(assignment)
    tab.save(0, answers)

    receipt = tab.submit(answers).json()
    run_due_jobs()

    assert tab.submit(answers).json() == receipt
    assert Judgment.objects.count() == 1
    assert Draft.objects.get().answers == {}  # it was never redacted


def test_a_replaced_trace_keeps_the_text_and_drops_what_pointed_at_steps(seat):
    assignment = seat("single", with_traces=False)
    end_runs(assignment)
    tab, stamp = Tab(assignment), form_of(assignment).trace_stamp("A")
    tab.save(0, {"runs": {"A": {"trace": stamp, "reason": "Typed", "citations": [2], "labels": {"3": "good"}}}})

    runs.use_trace(assignment.runs.get(), make_trace(assignment.task.project), assignment.expert.user)

    assert tab.read()["answers"] == {"runs": {"A": {"trace": form_of(assignment).trace_stamp("A"), "reason": "Typed"}}}


def test_a_bad_save_is_refused_and_leaves_the_draft(assignment):
    tab = Tab(assignment)
    tab.save(0, {"comment": "NUL \0 and \ud800"})
    bodies = [
        b"{",
        b"[" * 100_000,
        b'{"revision": "1"}',
        b'{"revision": 1, "answers": []}',
        b'{"revision": 1, "active_seconds": -1}',
        b'{"revision": 1, "\\ud800": 1}',
        b'{"revision": 1, "answers": {"a": [[[[[[[[[]]]]]]]]]}}',
    ]

    assert {tab.client.put(tab.draft, body, "application/json").status_code for body in bodies} == {400}
    assert tab.read()["answers"] == {"comment": "NUL \ufffd and ?"}
