"""From a file to stored traces. The unredacted file lives only in the inbox, and only until it is read."""

import hashlib
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.core.files import File
from django.core.files.storage import storages
from django.db import transaction
from django.utils import timezone

from compliance import audit
from compliance.models import Project, User
from core.errors import RuleError
from core.events import publish
from core.files import file_names, local_path
from core.outbox import enqueue
from core.validation import refuse_field
from traces import formats
from traces.formats import model
from traces.models import Trace, Upload
from traces.services.storing import Rows, insert, prepare

INBOX_LIFETIME = timedelta(hours=6)


def receive_upload(*, actor: User, project: Project, file: File) -> Upload:
    """Put the file in the inbox. A job reads it, and then publishes "upload.read" with `upload_id`."""
    return queue_upload(put_in_inbox(actor=actor, project=project, file=file))


def put_in_inbox(*, actor: User, project: Project, file: File) -> Upload:
    """The half of `receive_upload` that belongs outside a transaction. The upload is not saved yet."""
    if not file.size:
        raise refuse_field("file", "The file is empty. Choose the file that your tool wrote.")
    if file.size > settings.MAX_TRACE_BYTES:
        limit = settings.MAX_TRACE_BYTES // settings.MEGABYTE
        raise refuse_field("file", f"The file is over the limit of {limit} MB. Upload one shorter session at a time.")
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    upload = Upload(project=project, uploaded_by=actor, sha256=digest.hexdigest(), size=file.size)
    storages["inbox"].save(upload.pk.hex, file)
    return upload


def take_from_inbox(upload: Upload) -> None:
    storages["inbox"].delete(upload.pk.hex)


@transaction.atomic
def queue_upload(upload: Upload) -> Upload:
    from traces.jobs import read_upload

    upload.save(force_insert=True)
    audit.record("upload.received", actor=upload.uploaded_by, target=upload, size=upload.size)
    enqueue(read_upload, upload_id=str(upload.pk))
    return upload


def read_from_inbox(upload_id: UUID | str) -> None:
    inbox = storages["inbox"]
    upload = Upload.objects.select_related("project").get(pk=upload_id)
    if upload.status == Upload.Status.WAITING:
        try:
            with local_path(inbox, upload.pk.hex) as path:
                _finish(upload, _read(upload, path))
        except RuleError as refusal:
            _finish(upload, [], error=refusal.message)
    inbox.delete(upload.pk.hex)


def import_file(*, actor: User, project: Project, path: Path) -> list[Trace]:
    """Read a file, folder or ZIP at once, and leave it where it is. A `TraceError` stores nothing."""
    upload, prepared = prepare_file(actor=actor, project=project, path=path)
    with transaction.atomic():
        upload.save(force_insert=True)
        audit.record("upload.imported", actor=actor, target=upload, traces=len(prepared))
        return insert(prepared)


def prepare_file(*, actor: User, project: Project, path: Path) -> tuple[Upload, list[Rows]]:
    """The half of `import_file` that needs no transaction. Nothing is saved yet."""
    upload = Upload(project=project, uploaded_by=actor, status=Upload.Status.READ, size=0)
    prepared = _read(upload, path)
    digest = hashlib.sha256()
    for member in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if member == path or (member.is_file() and not member.is_symlink()):
            with member.open("rb") as stream:
                hashlib.file_digest(stream, lambda: digest)
            upload.size += member.stat().st_size
    upload.sha256 = digest.hexdigest()
    return upload, prepared


def empty_inbox() -> None:
    """Refuse what no job has read in time, and delete old files, whether or not an upload knows of them."""
    inbox, oldest = storages["inbox"], timezone.now() - INBOX_LIFETIME
    for upload in Upload.objects.filter(status=Upload.Status.WAITING, created_at__lt=oldest):
        _finish(upload, [], error="The file could not be read in time, so it was deleted. Upload it again.")
        inbox.delete(upload.pk.hex)
    for key in file_names(inbox):
        if inbox.get_modified_time(key) < oldest:
            inbox.delete(key)


def trace_limits() -> formats.Limits:
    return formats.Limits(
        upload_bytes=settings.MAX_TRACE_BYTES,
        unpacked_bytes=settings.MAX_UNPACKED_BYTES,
        steps=settings.MAX_TRACE_STEPS,
        json_depth=settings.MAX_JSON_DEPTH,
    )


def read_within_limits(path: Path) -> Iterable[model.Trace]:
    return formats.read_traces(path, limits=trace_limits())


def _read(upload: Upload, path: Path) -> list[Rows]:
    traces = read_within_limits(path)
    return [prepare(upload.project, trace, upload=upload, position=place) for place, trace in enumerate(traces, 1)]


@transaction.atomic
def _finish(upload: Upload, prepared: list[Rows], error: str = "") -> None:
    status = Upload.Status.REFUSED if error else Upload.Status.READ
    if Upload.objects.filter(pk=upload.pk, status=Upload.Status.WAITING).update(status=status, error=error):
        insert(prepared)
        audit.record(f"upload.{status}", actor=None, target=upload, traces=len(prepared))
        publish("upload.read", upload_id=str(upload.pk))
