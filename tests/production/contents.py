"""Run as a script on an installation: `fill` it, or `describe` it without using the backup's own code."""

import hashlib
import io
import json
import sys
import tempfile
from pathlib import Path
from unittest import mock

from jurybox.cli.installation import migrate, start_django


def fill():
    from django.conf import settings
    from django.core.management import call_command

    from compliance import audit, tokens
    from core.models import Job
    from tasks.services import snapshots
    from tests import factories
    from tests.releases.rounds import released, small_round

    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    migrate()
    manager = factories.make_manager()
    project = factories.make_project(manager)
    with mock.patch("core.charts._render", return_value=""):
        release = released(small_round(project))
    task = factories.make_task(factories.make_round(project), prompt="修复 \t \\N 😀", with_traces=False)
    snapshots.attach_snapshot(actor=manager, task_id=task.pk, snapshot=io.BytesIO(b"a snapshot"))
    token = tokens.create_token(actor=manager, name="Test", scopes=factories.Scope.values)
    audit.record("test.numbers", actor=None, target=None, values=[0.1, 1.0, 1e-7, 10**20])
    audit.seal()
    Job.objects.create(pk=9000).delete()
    # As an older version left it: a restore has to migrate.
    call_command("migrate", "admin", "0001", verbosity=0, skip_checks=True)
    return {"token": token, "release": release.pk, "round": task.round_id, **describe()}


def describe():
    from django.apps import apps
    from django.core.files.storage import default_storage
    from django.db import IntegrityError, connection, transaction
    from django.db.migrations.recorder import MigrationRecorder

    from compliance.audit import verify_chain
    from compliance.models import AuditEvent
    from core.models import Job
    from releases.archive.verification import verify_archive
    from releases.models import Archive
    from releases.services import keys
    from tasks.models import Task

    def plain(value):
        return bytes(value).hex() if isinstance(value, bytes | memoryview) else repr(value)

    def digest(model):
        lines = sorted(json.dumps(row, sort_keys=True, default=plain) for row in model._base_manager.values())
        return [len(lines), hashlib.sha256("".join(lines).encode()).hexdigest()]

    def problems(stored):
        with tempfile.NamedTemporaryFile() as copy:
            Path(copy.name).write_bytes(default_storage.open(stored.file.name).read())
            return verify_archive(Path(copy.name), keys.private_half(keys.current_key()).public_key()).problems

    facts = {
        "tables": {model._meta.db_table: digest(model) for model in apps.get_models(include_auto_created=True)},
        "snapshots": [task.snapshot.read().decode() for task in Task.objects.exclude(snapshot="")],
        "release_problems": [problems(stored) for stored in Archive.objects.all()],
        "chain": [verify_chain().digest, verify_chain().problem],
    }
    with transaction.atomic():
        next_job = Job.objects.create().pk
        try:
            AuditEvent.objects.update(action="edited")
            facts["log_is_frozen"] = False
        except IntegrityError:
            facts["log_is_frozen"] = True
        transaction.set_rollback(True)
    admin_migrations = MigrationRecorder(connection).migration_qs.filter(app="admin").count()
    return {"facts": facts, "next_job": next_job, "admin_migrations": admin_migrations}


if __name__ == "__main__":
    start_django(None)
    print(json.dumps({"fill": fill, "describe": describe}[sys.argv[1]]()))
