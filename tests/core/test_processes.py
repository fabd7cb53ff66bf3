import os
import signal
import threading

import pytest
from django.db import transaction

from core.errors import RuleError
from core.models import Job
from core.processes import in_parallel

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True), pytest.mark.filterwarnings("ignore:.*fork")]


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    """The test runner has threads of its own."""
    monkeypatch.setattr(threading, "active_count", lambda: 1)


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_results_come_in_order_from_other_processes_that_read_the_database():
    ids = [Job.objects.create(name=f"Job {number}").pk for number in range(5)]

    with in_parallel(lambda pk: (Job.objects.get(pk=pk).name, os.getpid()), ids) as results:
        names, pids = zip(*results, strict=True)

    assert names == tuple(f"Job {number}" for number in range(5))
    assert len(set(pids) - {os.getpid()}) == 2


def test_leaving_early_ends_the_processes():
    with in_parallel(lambda _: (os.getpid(), bytes(1_000_000)), range(50)) as results:
        pids = [next(results)[0], next(results)[0]]
        assert all(map(is_running, pids))

    assert not any(map(is_running, pids))


def refuse(_):
    raise RuleError("No verdict.", code="conflict")


def test_a_refusal_arrives_whole():
    with pytest.raises(RuleError, match="No verdict") as caught, in_parallel(refuse, [1, 2]) as results:
        list(results)

    assert caught.value.code == "conflict"


def test_another_error_arrives_without_its_message():
    with pytest.raises(ChildProcessError, match="ValueError") as caught, in_parallel(int, ["secret"] * 2) as results:
        list(results)

    assert "secret" not in str(caught.value)


def test_a_killed_process_fails_the_job_instead_of_cutting_its_results_short():
    with pytest.raises(EOFError), in_parallel(lambda _: os.kill(os.getpid(), signal.SIGKILL), [1, 2]) as results:
        list(results)


def test_work_stays_here_inside_a_transaction_and_among_threads(monkeypatch):
    with transaction.atomic(), in_parallel(lambda _: os.getpid(), [1, 2]) as results:
        assert set(results) == {os.getpid()}
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    with in_parallel(lambda _: os.getpid(), [1, 2]) as results:
        assert set(results) == {os.getpid()}
