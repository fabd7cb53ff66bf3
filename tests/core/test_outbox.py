import errno
from contextlib import suppress
from datetime import timedelta

import pytest
from celery import shared_task
from django.db import transaction
from django.utils import timezone

from core import outbox
from core.models import Job
from tests.jurybox.installation import wait_for

pytestmark = pytest.mark.django_db
calls = []


@shared_task
def note(text, fails=False):
    calls.append(text)
    if fails:
        raise ValueError(text)


@pytest.fixture(autouse=True)
def _no_calls():
    calls.clear()


def let_time_pass():
    Job.objects.update(run_at=timezone.now())
    outbox.run_due_jobs()


def test_a_job_stands_or_falls_with_the_transaction_that_asked_for_it():
    outbox.enqueue(note, text="kept")
    with suppress(ZeroDivisionError), transaction.atomic():
        outbox.enqueue(note, text="undone")
        raise ZeroDivisionError

    outbox.run_due_jobs()
    let_time_pass()

    assert calls == ["kept"]


def test_a_repeated_key_adds_nothing():
    for text in ("first", "second"):
        outbox.enqueue(note, key="once", text=text)
        outbox.run_due_jobs()

    assert calls == ["first"]


def test_two_workers_that_read_one_job_run_it_once():
    outbox.enqueue(note, text="once", fails=True)

    for job in [Job.objects.get(), Job.objects.get()]:
        outbox.run_job(job)
        Job.objects.update(run_at=timezone.now())

    assert calls == ["once"]


def test_a_failing_job_backs_off_then_waits_for_a_retry_and_its_message_is_not_kept(caplog):
    outbox.enqueue(note, text="from a trace", fails=True)
    outbox.run_due_jobs()
    assert len(calls) == 1

    for _ in range(outbox.MAX_ATTEMPTS + 2):
        let_time_pass()

    job = Job.objects.get()
    assert (job.status, len(calls)) == (Job.Status.FAILED, outbox.MAX_ATTEMPTS)
    assert job.error.endswith("ValueError") and "from a trace" not in job.error + caplog.text
    outbox.retry(job)
    outbox.run_due_jobs()
    assert len(calls) == outbox.MAX_ATTEMPTS + 1


def test_a_job_whose_worker_died_runs_when_its_lease_ends():
    outbox.enqueue(note, text="again")
    Job.objects.update(attempts=1, run_at=timezone.now() + outbox.LEASE)
    outbox.run_due_jobs()
    assert calls == []

    let_time_pass()

    assert calls == ["again"]


@shared_task
def outlast_the_lease():
    first = Job.objects.get().run_at
    wait_for(lambda: Job.objects.get().run_at > first, seconds=20)
    calls.append("renewed")


@pytest.mark.django_db(transaction=True)
def test_a_running_job_has_its_lease_renewed_for_it(monkeypatch):
    monkeypatch.setattr(outbox, "LEASE", timedelta(seconds=0.25))
    outbox.enqueue(outlast_the_lease)

    outbox.run_due_jobs()

    assert calls == ["renewed"]


@shared_task
def run_out_of_room():
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_job_waits_for_room_on_the_disk_without_using_up_its_attempts():
    outbox.enqueue(run_out_of_room)

    for _ in range(outbox.MAX_ATTEMPTS + 1):
        let_time_pass()

    assert Job.objects.values_list("status", "attempts", "error").get() == (
        "pending",
        0,
        "It waits for room on the disk.",
    )


def test_the_schedule_adds_each_job_once_in_its_period(monkeypatch):
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)

    outbox.enqueue_scheduled()
    outbox.enqueue_scheduled()

    assert Job.objects.filter(name="tasks.jobs.expire_leases").count() == 1
