from datetime import timedelta
from itertools import product
from pathlib import Path
from unittest.mock import patch

import pytest
from django.db import transaction
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from core.errors import RuleError
from core.outbox import run_due_jobs
from experts.models import Earning, Policy
from experts.services.admission import move_expert
from qa import queue
from qa.exams import attempts, items
from qa.exams.practice import open_practice
from qa.exams.shipped import starter_items
from qa.models import ExamItem, Flag
from qa.references import Mark, expected_scores
from scoring.judgments import submit_judgment
from tasks.models import Assignment, Task
from tasks.services.assignments import expire_leases, skip_assignment
from tasks.services.claims import claim_seat
from tests import factories
from tests.exams import reference_scores, sit_exam
from tests.judging import answers_for, judge

EXAMPLE = Path(__file__).parents[3] / "examples/traces/claude-code.jsonl"


@pytest.fixture(scope="module", autouse=True)
def _installed_once(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic():
        items.exam_round()
        yield
        transaction.set_rollback(True)


@pytest.fixture
def applicant(db):
    return factories.make_expert(status="exam", tier=None)


def fail_exam(expert):
    return sit_exam(expert, lambda task: 3)


def tasks_of(attempt):
    return {entry.assignment.task_id for entry in attempt.entries.all()}


def days_later(days):
    return patch("django.utils.timezone.now", return_value=timezone.now() + timedelta(days=days))


def test_reference_answers_pass_and_lead_to_the_nda_unpaid(applicant):
    attempt = sit_exam(applicant)

    assert attempt.result.passed and attempt.result.right == attempt.result.total >= 10
    assert applicant.status == "nda"
    assert not Earning.objects.exists() and not Flag.objects.exists()
    assert b"You passed the exam" in factories.browser_for(applicant.user).get(reverse("exam")).content


def test_no_constant_score_passes_any_starter_exam(db):
    policy, bank = Policy.current(), list(items.items_in_use(Task.Purpose.EXAM))
    assert len(bank) >= policy.exam_items * policy.max_attempts
    for exam, guess in product(product(*attempts.bands(bank, policy.exam_items)), range(1, 6)):
        right = [Mark(score, guess).is_right for task in exam for score in expected_scores(task.reference)]
        assert 100 * sum(right) < policy.pass_mark * len(right), (guess, exam)


def test_every_starter_edit_changes_its_file():
    edits = [s.tool for item in starter_items() for s in item.trace.steps if s.tool and s.tool.kind == "edit"]
    assert edits and all(edit.diff for edit in edits)


def test_retake_waits_and_has_other_items_until_attempts_run_out(applicant, manager):
    first = fail_exam(applicant)
    assert not first.result.passed and applicant.status == "exam"
    with days_later(6), pytest.raises(RuleError, match="try again"):
        attempts.start_attempt(actor=applicant.user)
    with days_later(7):
        second = fail_exam(applicant)
    with days_later(8), pytest.raises(RuleError, match="try again"):
        Policy.objects.create(pk=1, retake_days=9)
        attempts.start_attempt(actor=applicant.user)
    with days_later(20):
        third = fail_exam(applicant)
    assert len(tasks_of(first) | tasks_of(second) | tasks_of(third)) == 9
    with days_later(40), pytest.raises(RuleError, match="no attempt left"):
        attempts.start_attempt(actor=applicant.user)

    def out_of_items():
        return {line.label: line.number for line in queue.waiting_counts(manager)}["Applicants out of exam items"]

    assert out_of_items() == 0
    move_expert(actor=manager, expert_id=applicant.pk, status="exam", reason="One more go.")
    with pytest.raises(RuleError, match="too few items"):
        attempts.start_attempt(actor=applicant.user)
    assert out_of_items() == 1


def test_starting_twice_gives_the_same_attempt(applicant):
    assert attempts.start_attempt(actor=applicant.user) == attempts.start_attempt(actor=applicant.user)
    assert applicant.assignments.count() == 3


def test_exam_and_practice_wait_for_screening(db):
    stranger = factories.make_expert(status="screening", tier=None)
    with pytest.raises(RuleError, match="screened"):
        attempts.start_attempt(actor=stranger.user)
    with pytest.raises(RuleError, match="Practice opens"):
        open_practice(actor=stranger.user, task_id=items.items_in_use(Task.Purpose.PRACTICE)[0].pk)


def test_exam_item_cannot_be_opened_as_practice(applicant):
    with pytest.raises(Http404):
        open_practice(actor=applicant.user, task_id=items.items_in_use(Task.Purpose.EXAM)[0].pk)


def test_skipped_item_counts_as_wrong_and_a_lapsed_lease_costs_nothing(applicant):
    attempt = attempts.start_attempt(actor=applicant.user)
    skipped, *rest = [entry.assignment for entry in attempt.entries.all()]
    Assignment.objects.exclude(pk=skipped.pk).update(lease_expires_at=timezone.now())
    expire_leases()
    for assignment in rest:
        assert judge(assignment, reference_scores(assignment.task)).counts
    skip_assignment(actor=applicant.user, assignment_id=skipped.pk, reason="unfamiliar")
    run_due_jobs()

    attempt.refresh_from_db()
    assert attempt.result.total - attempt.result.right == len(reference_scores(skipped.task))


def test_result_shows_before_any_job_has_run(applicant):
    for entry in attempts.start_attempt(actor=applicant.user).entries.all():
        answers = answers_for(entry.assignment, 3)
        submit_judgment(actor=applicant.user, assignment_id=entry.assignment_id, answers=answers)

    assert b"You have not passed yet" in factories.browser_for(applicant.user).get(reverse("exam")).content
    run_due_jobs()
    applicant.refresh_from_db()
    assert applicant.failed_exams == 1


def test_waiving_the_exam_calls_off_the_attempt(applicant, manager):
    attempt = attempts.start_attempt(actor=applicant.user)
    move_expert(actor=manager, expert_id=applicant.pk, status="nda", reason="Known to us.")
    run_due_jobs()

    attempt.refresh_from_db()
    assert attempt.ended_at and attempt.result is None
    assert not applicant.assignments.filter(status="held").exists()


def test_only_submitted_practice_shows_its_answer(applicant):
    browser = factories.browser_for(applicant.user)

    def shows_answer(assignment):
        page = browser.get(reverse("workbench", args=[assignment.pk])).content.decode()
        payload = factories.api_for(applicant.user).get(reverse("api_judgment_form", args=[assignment.pk]))
        return assignment.task.reference.explanation.splitlines()[0][:60] in page + payload.content.decode()

    practice = open_practice(actor=applicant.user, task_id=items.items_in_use(Task.Purpose.PRACTICE)[0].pk)
    assert not shows_answer(practice)
    judge(practice, 3)
    assert shows_answer(practice)
    assert b"model-labelled" in browser.get(reverse("workbench", args=[practice.pk])).content
    assert open_practice(actor=applicant.user, task_id=practice.task_id) == practice
    assert not any(shows_answer(entry.assignment) for entry in fail_exam(applicant).entries.all())


def test_unfinished_practice_takes_no_capacity(round):
    expert, task = factories.make_expert(round, capacity=1), factories.make_task(round)
    open_practice(actor=expert.user, task_id=items.items_in_use(Task.Purpose.PRACTICE)[0].pk)

    assert claim_seat(actor=expert.user).task == task


def test_manager_adds_an_item_that_the_next_exam_uses(manager, applicant):
    browser = factories.browser_for(manager)
    values = {"purpose": "exam", "prompt": "Fix it.", "stack": factories.stack().pk, "is_public": "on"}
    with EXAMPLE.open("rb") as trace:
        answer_path = browser.post(reverse("add_exam_item"), values | {"trace": trace}).url
    item = ExamItem.objects.get(is_starter=False)
    with pytest.raises(RuleError, match="answer first"):
        items.use_item(actor=manager, item_id=item.pk, is_active=True)
    answer = {name: 1 for name in browser.get(answer_path).context["form"].fields if name.startswith("tolerance")}
    assert browser.post(answer_path, answer | {"score-1-context": 2}).status_code == 302
    for starter in ExamItem.objects.filter(is_starter=True):
        items.use_item(actor=manager, item_id=starter.pk, is_active=False)
    Policy.objects.create(pk=1, exam_items=1)

    attempt = sit_exam(applicant, lambda task: {"context": 3})

    assert tasks_of(attempt) == {item.task_id}
    assert (attempt.result.right, attempt.result.total) == (1, 1)
    assert b"3: right" in browser.get(reverse("admin:qa_examattempt_change", args=[attempt.pk])).content


def test_manager_who_is_applying_cannot_read_the_answers(db):
    applying = factories.make_expert(status="exam", tier=None).user
    applying.is_manager = applying.is_staff = True
    applying.save()

    with pytest.raises(RuleError, match="another manager"):
        items.access_item(applying, ExamItem.objects.earliest("pk").pk)
