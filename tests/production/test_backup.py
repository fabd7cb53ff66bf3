"""The parts of a backup, on whichever database the tests use. test_moving.py runs the commands."""

import io
import json
import math
import random
import threading
import zipfile
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage, storages
from django.db import connection
from django.db.models import FloatField, JSONField, Value

from core.errors import RuleError
from core.models import Job
from jurybox.backup import archive, rows, saving
from jurybox.backup.restoring import restore_backup
from jurybox.cli import jurybox
from tasks.models import Task
from tests import factories

TABLES = {model._meta.db_table: model for model in (Task, Job)}


@pytest.fixture
def task(transactional_db, project):
    task = factories.make_task(factories.make_round(project), with_traces=False)
    task.snapshot.save("snapshots/first.zip", ContentFile(b"the first"))
    return task


def backed_up(path):
    with saving.new_file(path) as file:
        return saving.write_archive(file, TABLES, [])


def meanwhile(change):
    """Another connection commits a change, and must not have to wait."""
    thread = threading.Thread(target=lambda: (change(), connection.close()))
    thread.start()
    thread.join(20)
    assert not thread.is_alive()


def test_a_backup_is_private_and_holds_named_files_but_never_the_inbox(task, tmp_path):
    waiting = storages["inbox"].save("waiting", ContentFile(b"unredacted"))
    default_storage.save("orphan", ContentFile(b"no row names this"))

    backed_up(path := tmp_path / "backup.zip")

    storages["inbox"].delete(waiting)
    tables = ["tables/tasks_task.jsonl", "tables/core_job.jsonl"]
    assert zipfile.ZipFile(path).namelist() == [f"files/{task.snapshot.name}", *tables, "keys.json", "manifest.json"]
    assert (path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o600, [path])


def test_what_is_written_during_a_backup_is_left_out(task, tmp_path, monkeypatch):
    dump, jobs = rows.dump, Job.objects.count()
    monkeypatch.setattr(rows, "dump", lambda model: meanwhile(lambda: Job.objects.create(name="late")) or dump(model))

    manifest = backed_up(tmp_path / "backup.zip")

    assert (manifest.tables["core_job"].rows, Job.objects.count()) == (jobs, jobs + 2)


def test_a_file_that_is_replaced_during_a_backup_still_fits_its_row(task, tmp_path, monkeypatch):
    named_files, calls = rows.named_files, iter(range(99))

    def replace():
        old = task.snapshot.name
        task.snapshot.save(f"snapshots/{random.random()}.zip", ContentFile(b"a later one"))
        default_storage.delete(old)

    def named_then_replaced(models):
        names = named_files(models)
        if next(calls) < 3:
            meanwhile(replace)
        return names

    monkeypatch.setattr(rows, "named_files", named_then_replaced)

    manifest = backed_up(path := tmp_path / "backup.zip")

    assert (manifest.files, manifest.missing_files) == ([task.snapshot.name], [])
    assert task.snapshot.name.encode() in zipfile.ZipFile(path).read("tables/tasks_task.jsonl")


def test_a_file_that_storage_has_lost_is_reported(task, tmp_path):
    default_storage.delete(task.snapshot.name)

    assert backed_up(tmp_path / "backup.zip").missing_files == [task.snapshot.name]


def test_a_backup_that_fails_leaves_no_file(task, tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "dump", lambda model: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        backed_up(tmp_path / "backup.zip")

    assert list(tmp_path.iterdir()) == []


def test_awkward_values_and_the_counter_of_ids_come_back_as_they_were(db):
    moment, text = datetime(2026, 1, 2, 3, 4, 5, 678901, UTC), 'tab\t line\n\r\u2028 \\N \\. "修复" 😀 %s'
    for value in (Value(None, JSONField()), {"a": [0.1, 1.0, 10**25, text]}, "null", []):
        Job.objects.create(name="", key=None, arguments=value, error=text, run_at=moment)
    Job.objects.create().delete()
    before = list(Job.objects.order_by("pk").values())
    lines, last_id = [line for batch in rows.dump(Job) for line in batch], rows.last_id(Job)
    Job.objects.all().delete()
    rows.set_last_id(Job, 1)

    rows.load(Job, list(rows.fields_of(Job)), lines)
    rows.set_last_id(Job, last_id)

    assert repr(list(Job.objects.order_by("pk").values())) == repr(before)
    assert Job.objects.create().pk == before[-1]["id"] + 2


def test_every_kind_of_column_has_a_form_in_the_backup():
    as_json_has_them = {"AutoField", "BigAutoField", "BooleanField", "CharField", "FileField", "SlugField", "TextField"}
    fields = [field for model in apps.get_models() for field in rows.fields_of(model).values()]
    kinds = {rows._typed(field).get_internal_type() for field in fields} - as_json_has_them - rows._READ_FROM_TEXT

    assert {kind for kind in kinds if "Integer" not in kind} == {"JSONField"}
    assert FloatField().to_python(rows._WRITTEN_AS["FloatField"](-math.inf)) == -math.inf


@pytest.fixture
def small_backup(tmp_path):
    manifest = archive.Manifest("2026-01-02", "0.1.0", tables={"a": archive.Table(["id"], 1, 1)}, files=["b"])
    with zipfile.ZipFile(path := tmp_path / "backup.zip", "w") as packed:
        writer = archive.Writer(packed)
        writer.add("tables/a.jsonl", [b"[1]\n"])
        writer.add("files/b", [b"content"], compress=False)
        writer.finish(manifest, ["new", "old"])
    return path


def contents(path):
    with archive.open_backup(path) as backup:
        return backup.manifest, backup.keys, [backup.open(name).read() for name in backup.manifest.sha256]


def test_no_changed_or_missing_byte_gives_other_contents(small_backup):
    whole, expected, refused = small_backup.read_bytes(), contents(small_backup), 0
    for at in range(0, len(whole), 3):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]):
            small_backup.write_bytes(damaged)
            try:
                assert contents(small_backup) == expected
            except archive.DamagedError:
                refused += 1

    assert refused > len(whole) / 2


def repack(path, **changes):
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, changes.get(name, old.read(name)))


def test_an_edited_backup_fails_the_check_and_touches_nothing(small_backup, tmp_path):
    assert CliRunner().invoke(jurybox, ["restore", "--check", str(small_backup)]).exit_code == 0
    repack(small_backup, **{"files/b": b"edited"})

    checked = CliRunner().invoke(jurybox, ["restore", "--check", str(small_backup)])
    restored = CliRunner().invoke(jurybox, ["restore", str(small_backup), "--data-dir", str(tmp_path / "new")])

    assert checked.exit_code == 1 and "damaged" in restored.exception.message
    assert not (tmp_path / "new").exists()


def test_a_later_format_asks_for_a_later_jurybox(small_backup):
    repack(small_backup, **{"manifest.json": json.dumps({"format": "jurybox-backup", "version": 2})})

    with pytest.raises(RuleError, match="newer Jurybox"):
        contents(small_backup)


def test_neither_command_overwrites(small_backup, db):
    assert "never overwrites" in CliRunner().invoke(jurybox, ["backup", str(small_backup)]).exception.message
    with archive.open_backup(small_backup) as backup, pytest.raises(RuleError, match="never overwrites"):
        restore_backup(backup, keep_keys=False)


def test_a_restore_needs_the_backups_keys_and_storage_without_other_files(small_backup, db, settings, monkeypatch):
    monkeypatch.setattr(connection.introspection, "table_names", list)
    default_storage.save("b", ContentFile(b"another"))

    with archive.open_backup(small_backup) as backup:
        settings.SECRET_KEY = "new"
        with pytest.raises(RuleError, match="JURYBOX_OLD_SECRET_KEYS"):
            restore_backup(backup, keep_keys=False)
        settings.SECRET_KEY_FALLBACKS = ["old"]
        with pytest.raises(RuleError, match="holds a different b"):
            restore_backup(backup, keep_keys=False)
