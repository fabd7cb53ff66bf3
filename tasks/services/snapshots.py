"""A task's copy of its repository. It is redacted on the way in, and read in place, never extracted."""

import stat
import tempfile
import zipfile
import zlib
from pathlib import PurePosixPath
from typing import IO
from uuid import UUID, uuid4

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models.fields.files import FieldFile
from django.http import Http404

from compliance import audit
from compliance.holds import holds_in_force
from compliance.models import User
from core.errors import RuleError
from core.validation import refuse_field
from tasks.access import access_assignment, access_task, authored_tasks
from tasks.models import Assignment, Round, Task
from traces.redaction import redact_text

MAX_FILES = 50_000
MAX_FILE_BYTES = 20_000_000
KEY_STORES = {".p12", ".pfx", ".jks", ".keystore", ".kdbx"}  # binary, so they cannot be redacted


def _is_kept(member: zipfile.ZipInfo) -> bool:
    path = PurePosixPath(member.filename)
    if path.is_absolute() or ".." in path.parts or "\\" in member.filename:
        raise refuse_field("snapshot", "The snapshot holds a path that leads out of its folder.")
    # Git's history is left out because it keeps every secret that was ever committed.
    hidden = ".git" in path.parts or path.suffix.lower() in KEY_STORES
    return not (hidden or member.is_dir() or stat.S_ISLNK(member.external_attr >> 16))


def _redacted(content: bytes) -> bytes:
    if b"\0" in content:
        return content
    return redact_text(content.decode(errors="surrogateescape")).text.encode(errors="surrogateescape")


def redacted_snapshot(upload: IO[bytes]) -> IO[bytes]:
    """Copy a ZIP into a temporary one with its secrets removed."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (the caller stores it)
    try:
        with zipfile.ZipFile(upload) as source, zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as target:
            members = [member for member in source.infolist() if _is_kept(member)]
            sizes = [member.file_size for member in members]
            if (
                len(sizes) > MAX_FILES
                or sum(sizes) > settings.MAX_SNAPSHOT_BYTES
                or max(sizes, default=0) > MAX_FILE_BYTES
            ):
                limits = f"{MAX_FILES:,} files, {MAX_FILE_BYTES // 10**6} MB a file"
                total = settings.MAX_SNAPSHOT_BYTES // settings.MEGABYTE
                raise refuse_field("snapshot", f"A snapshot holds at most {limits} and {total} MB unpacked.")
            for member in members:
                entry = zipfile.ZipInfo(member.filename)
                entry.external_attr = member.external_attr
                with source.open(member) as file:
                    target.writestr(entry, _redacted(file.read(member.file_size)), zipfile.ZIP_DEFLATED)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError):
        raise refuse_field(
            "snapshot", "The snapshot is not a ZIP that we can read. Make it with git archive."
        ) from None
    return copy


def attach_snapshot(*, actor: User, task_id: int, snapshot: IO[bytes]) -> None:
    """For the task's author or a manager. `snapshot` comes from `redacted_snapshot`."""
    task = authored_tasks(actor).filter(pk=task_id).first() or access_task(actor, task_id)
    if task.round.status not in (Round.Status.DRAFT, Round.Status.OPEN) or task.station in Task.ENDED:
        raise RuleError("This task's round is closed, or the task has ended.")
    replaced = task.snapshot.name
    task.snapshot.save(f"snapshots/{uuid4().hex}.zip", File(snapshot), save=False)
    with transaction.atomic():
        task.save(update_fields=["snapshot"])
        audit.record("task.snapshot_attached", actor=actor, target=task)
    # Left behind, it would be out of the reach of retention and purges. Copies of the task may still use it.
    is_held = replaced and holds_in_force().filter(project=task.project_id).exists()
    if replaced and not is_held and not Task.objects.filter(project=task.project_id, snapshot=replaced).exists():
        task.snapshot.storage.delete(replaced)


def _hand_out(actor: User, task: Task) -> FieldFile:
    if not task.snapshot:
        raise Http404
    audit.record("task.snapshot_downloaded", actor=actor, target=task)
    return task.snapshot.open("rb")


def seated_snapshot(*, actor: User, assignment_id: UUID) -> FieldFile:
    assignment = access_assignment(actor, assignment_id)
    if assignment.status not in Assignment.FILLING:
        raise RuleError("You no longer hold this seat, so you cannot download its code.")
    return _hand_out(actor, assignment.task)


def managed_snapshot(*, actor: User, task_id: int) -> FieldFile:
    return _hand_out(actor, access_task(actor, task_id))
