import os
import signal
import threading

import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from compliance.models import Role
from core.models import Job
from core.outbox import run_due_jobs
from releases.archive.verification import verify_archive
from tasks.services.rounds import reopen_round
from tests import factories
from tests.releases.rounds import files_of, pass_gate, released, sign, small_round

pytestmark = pytest.mark.slow

MOMENTS = ["releases.build.contents.Contents.close", "releases.build.building.mark_released"]


def run_worker_until(moment, monkeypatch):
    """Run the jobs in a child process, which is killed outright when it gets there."""
    connection.close()
    if not (child := os.fork()):
        try:
            monkeypatch.setattr(moment, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
            run_due_jobs()
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.django_db(transaction=True)
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_killed_worker_leaves_nothing_to_download_and_the_build_then_completes(project, monkeypatch, tmp_path):
    browser = factories.browser_for(factories.make_member(project, Role.CLIENT))
    round = small_round(project)
    pass_gate(round)
    run_due_jobs()
    release = sign(round)
    download = reverse("download_release", args=[release.pk])

    for moment in MOMENTS:  # while it writes rows, and with the whole ZIP already in storage
        assert run_worker_until(moment, monkeypatch) == -signal.SIGKILL
        assert browser.get(download).status_code == 404
        Job.objects.update(run_at=timezone.now())  # its lease runs out
    run_due_jobs()

    release.refresh_from_db()
    (path := tmp_path / "release.zip").write_bytes(browser.get(download).getvalue())
    assert (release.build_attempt, release.tasks.count(), verify_archive(path).problems) == (3, 2, [])
    assert not list((settings.DATA_DIR / "builds").iterdir())
    assert not default_storage.exists(release.archive.file.name.replace("-3/", "-2/"))


@pytest.mark.django_db(transaction=True)
@pytest.mark.filterwarnings("ignore:.*fork")
def test_several_processes_write_the_same_data_files_as_one(project, monkeypatch):
    round = small_round(project)
    alone = released(round)
    reopen_round(actor=alone.requested_by, round_id=round.pk, reason="To build it again.")
    monkeypatch.setattr("releases.build.rows.BATCH_TASKS", 1)
    runners, count = threading.active_count() - 1, threading.active_count  # the test runner has threads of its own
    monkeypatch.setattr(threading, "active_count", lambda: count() - runners)
    forks, fork = [], os.fork
    monkeypatch.setattr(os, "fork", lambda: forks.append(1) or fork())

    shared = released(round, note="Nothing changed.")

    def data(release):
        return {path: content for path, content in files_of(release).items() if path.startswith(("data/", "csv/"))}

    assert len(forks) == 2
    assert data(shared) == data(alone)
    assert [*shared.tasks.order_by("task").values_list("parts")] == [*alone.tasks.order_by("task").values_list("parts")]
