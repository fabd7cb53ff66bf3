"""Against a real S3 server on loopback. test_moving.py runs a whole stack on one."""

import io
import os
import random
import zipfile
from datetime import timedelta
from unittest import mock

import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage, storages
from django.urls import reverse

from compliance.models import Role
from core.files import file_names, storage_problem
from core.outages import STORAGE_DOWN, outage_behind
from core.outbox import run_due_jobs
from harness.models import CuratedTask
from harness.models.curation import on_disk
from releases.archive.verification import verify_archive
from tasks.models import Task
from tasks.services import imports
from tests import factories
from tests.jurybox.installation import ROOT, free_port
from tests.releases.rounds import released, small_round
from traces.services import uploads

pytestmark = [pytest.mark.services, pytest.mark.usefixtures("use_s3")]
TRACE = (ROOT / "examples/traces/codex.jsonl").read_bytes()


def ranges_fetched():
    asked = []
    events = default_storage.bucket.meta.client.meta.events
    events.register("provide-client-params.s3.GetObject", lambda params, **_: asked.append(params["Range"]))
    return asked


def test_a_stored_file_reads_and_seeks_like_a_local_one():
    content = random.randbytes(3_000_000)
    local = io.BytesIO(content)

    with default_storage.open(default_storage.save("a.tar.gz", ContentFile(content))) as remote:
        assert remote.size == len(content)
        for _ in range(25):
            offset, length = random.randrange(len(content) + 9), random.choice([0, 1, 9000, 700_000])
            assert (remote.seek(offset), remote.read(length)) == (local.seek(offset), local.read(length))
        assert (remote.seek(-5, os.SEEK_END), remote.read()) == (len(content) - 5, content[-5:])
    with on_disk(CuratedTask(snapshot="a.tar.gz").snapshot) as path:
        assert path.read_bytes() == content


def test_one_member_of_a_zip_is_read_without_fetching_the_rest():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("small", "wanted")
        archive.writestr("large", random.randbytes(5_000_000))
    default_storage.save("a.zip", ContentFile(packed.getvalue()))
    asked = ranges_fetched()

    with default_storage.open("a.zip") as file, zipfile.ZipFile(file) as archive:
        assert archive.read("small") == b"wanted"

    spans = [[int(end) for end in each.removeprefix("bytes=").split("-")] for each in asked]
    assert 0 < sum(last - first for first, last in spans) < 300_000


def test_a_taken_name_is_not_overwritten_and_a_missing_one_says_so():
    first, second = (default_storage.save("a.zip", ContentFile(content)) for content in (b"first", b""))

    assert [default_storage.open(name).read() for name in (first, second)] == [b"first", b""]
    with pytest.raises(FileNotFoundError):
        default_storage.open("b.zip")


def test_an_upload_passes_through_the_bucket_and_leaves_no_copy(manager, project):
    upload = uploads.receive_upload(actor=manager, project=project, file=ContentFile(TRACE))
    assert storages["inbox"].open(upload.pk.hex).read() == TRACE

    run_due_jobs()

    upload.refresh_from_db()
    assert (upload.status, upload.traces.count()) == ("read", 1)
    assert file_names(storages["inbox"]) == [] == list((settings.DATA_DIR / "copies").iterdir())


def test_an_upload_whose_file_is_gone_is_refused(manager, project):
    upload = uploads.receive_upload(actor=manager, project=project, file=ContentFile(TRACE))
    uploads.take_from_inbox(upload)

    run_due_jobs()

    upload.refresh_from_db()
    assert upload.status == "refused"


def test_the_inbox_expires_and_other_files_stay(db, monkeypatch):
    for storage in (storages["inbox"], default_storage):
        storage.save("left", ContentFile(b"unredacted"))
    uploads.empty_inbox()
    assert file_names(storages["inbox"]) == ["left"]

    monkeypatch.setattr(uploads, "INBOX_LIFETIME", timedelta(seconds=-5))
    uploads.empty_inbox()

    assert (file_names(storages["inbox"]), file_names(default_storage)) == ([], ["left"])


def test_a_table_is_imported_from_the_bucket(manager, project):
    round, table = factories.make_round(project), ContentFile(b"id,prompt,stack,difficulty\nT1,Fix it.,Python,2\n")
    started = imports.start_import(actor=manager, round_id=round.pk, table=table)
    run_due_jobs()
    imports.confirm_import(actor=manager, import_id=started.pk)
    run_due_jobs()

    assert (Task.objects.get(round=round).prompt, file_names(storages["inbox"])) == ("Fix it.", [])


def test_a_release_is_built_shown_and_downloaded_in_parts(project, tmp_path):
    with mock.patch("core.charts._render", return_value=""):
        release = released(small_round(project, tasks=1))
    browser, path = factories.browser_for(factories.make_member(project, Role.CLIENT)), tmp_path / "release.zip"
    download = reverse("download_release", args=[release.pk])

    parts = [browser.get(download, headers={"Range": f"bytes={part}"}).getvalue() for part in ("0-999", "1000-")]

    path.write_bytes(b"".join(parts))
    assert (len(parts[0]), verify_archive(path).problems) == (1000, [])
    assert browser.get(reverse("portal_release", args=[release.pk])).status_code == 200
    assert not (settings.DATA_DIR / "files" / release.archive.file.name).exists()


def test_a_missing_bucket_and_a_silent_server_are_named(use_s3, monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time", mock.Mock())  # no waiting between attempts
    assert storage_problem(default_storage) is None
    use_s3(S3_URL="s3://absent")
    assert "no bucket called absent" in storage_problem(default_storage)
    use_s3(S3_ENDPOINT=f"http://127.0.0.1:{free_port()}")
    assert "JURYBOX_S3_ENDPOINT" in storage_problem(default_storage)

    with pytest.raises(Exception, match="Could not connect") as failure:
        default_storage.open("a.zip")
    assert outage_behind(failure.value) == STORAGE_DOWN
