"""From an upload to mined logs. The job commits a batch at a time, and carries on from there after a crash."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.files import File
from django.core.files.storage import storages
from django.db import transaction
from django.utils import timezone

from analytics.classifiers import classifier_for
from analytics.logs.access import UPLOADER_ROLES, access_log_upload, may_remove
from analytics.logs.drawn import drawn_log, misused_draws
from analytics.logs.facts import FactChecker, FileFacts
from analytics.logs.rows import BATCH_CHARACTERS, BATCH_TRACES, label
from analytics.logs.storing import NewLog, new_log, store_logs, without_duplicates
from analytics.models import LogUpload, MinedTrace, PseudonymKey
from compliance import audit
from compliance.access import access_project
from compliance.holds import require_no_hold
from compliance.models import User
from core.errors import RuleError
from core.events import publish
from core.files import local_path
from core.outbox import enqueue
from core.validation import refuse_field
from traces.formats.batches import Entry, open_batch
from traces.formats.limits import briefly
from traces.models import Trace, Upload
from traces.services.uploads import put_in_inbox, take_from_inbox, trace_limits

MOST_PROBLEMS = 500
BATCH_FILES = 100
Progress = Callable[[LogUpload], None]


def receive_logs(*, actor: User, project_id: int, file: File, folders: str = "", **facts: Any) -> LogUpload:
    """Put a trace file or a ZIP in the inbox, for a job to read. `facts` are those of `FactChecker.checked`."""
    from analytics.logs.jobs import read_logs

    log_upload = _described(actor, project_id, folders, facts)
    log_upload.upload = put_in_inbox(actor=actor, project=log_upload.project, file=file)
    try:
        with transaction.atomic():
            _save_new(log_upload)
            enqueue(read_logs, upload_id=str(log_upload.pk))
    except Exception:
        take_from_inbox(log_upload.upload)
        raise
    return log_upload


def import_logs(
    *, actor: User, project_id: int, path: Path, folders: str = "", progress: Progress | None = None, **facts: Any
) -> LogUpload:
    """Read a folder, file or ZIP of this machine at once, and leave it where it is."""
    log_upload = _described(actor, project_id, folders, facts)
    log_upload.upload = Upload(project=log_upload.project, uploaded_by=actor, size=0)
    with transaction.atomic():
        _save_new(log_upload)
    try:
        _read(log_upload, path, progress)
    finally:  # no job would take over
        _finish(log_upload, "The import was cut short. Run it again: what was added is not added twice.")
    return LogUpload.objects.select_related("upload").get(pk=log_upload.pk)


def read_from_inbox(upload_id: UUID) -> None:
    log_upload = LogUpload.objects.select_related("upload", "project").get(pk=upload_id)
    if log_upload.status == Upload.Status.WAITING:
        with local_path(storages["inbox"], log_upload.pk.hex) as path:
            if not _read(log_upload, path):
                return
    take_from_inbox(log_upload.upload)


@transaction.atomic
def remove_logs(*, actor: User, upload_id: UUID) -> int:
    """Delete what an upload added, such as logs sent under the wrong arm. They can then be uploaded again."""
    log_upload = access_log_upload(actor, upload_id, *UPLOADER_ROLES)
    if not may_remove(actor, log_upload):
        raise RuleError("Only a manager, or whoever sent these logs, may remove them.")
    require_no_hold(log_upload.project_id)
    _lock_logs(log_upload.project_id)
    if log_upload.status == Upload.Status.WAITING:
        raise RuleError("These logs are still being read. Remove them when that is done.")
    traces = Trace.objects.filter(upload=upload_id).only("pk")
    count = traces.count()
    MinedTrace.objects.filter(trace__upload=upload_id).delete()
    traces.delete()
    LogUpload.objects.filter(pk=upload_id).update(removed_at=timezone.now(), problems=[])
    audit.record("logs.removed", actor=actor, target=log_upload, logs=count)
    return count


def _described(actor: User, project_id: int, folders: str, facts: dict[str, Any]) -> LogUpload:
    project = access_project(actor, project_id, *UPLOADER_ROLES)
    if project.is_builtin:
        raise RuleError("The built-in project holds no client data. Choose another.")
    if folders not in LogUpload.Folders.values:
        raise refuse_field("folders", f"Choose from: {', '.join(filter(None, LogUpload.Folders.values))}.")
    return LogUpload(project=project, folders=folders, facts=asdict(FactChecker(project_id).checked(**facts)))


def _save_new(log_upload: LogUpload) -> None:
    upload = log_upload.upload
    upload.save(force_insert=True)
    log_upload.save(force_insert=True)
    audit.record("logs.received", actor=upload.uploaded_by, target=log_upload, size=upload.size)


@dataclass
class _Batch:
    files: int = 0
    characters: int = 0
    logs: list[NewLog] = field(default_factory=list)
    problems: list[dict[str, str]] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return self.files >= BATCH_FILES or len(self.logs) >= BATCH_TRACES or self.characters >= BATCH_CHARACTERS


def _read(log_upload: LogUpload, path: Path, progress: Progress | None = None) -> bool:
    """False when another worker has taken the upload over."""
    try:
        with open_batch(path, trace_limits()) as entries:
            facts = FileFacts(log_upload, entries)
            if not facts.entries:
                raise RuleError("There is no log in this upload.")
            log_upload.file_count = len(facts.entries)
            LogUpload.objects.filter(pk=log_upload.pk).update(file_count=log_upload.file_count)
            for batch in _batches(log_upload, facts):
                if not _store(log_upload, batch):
                    return False
                if progress:
                    progress(log_upload)
    except RuleError as refusal:
        _finish(log_upload, refusal.message)
    else:
        _finish(log_upload)
    return True


def _batches(log_upload: LogUpload, facts: FileFacts) -> Iterator[_Batch]:
    batch = _Batch()
    if not log_upload.files_read:
        batch.problems += [{"file": "manifest", "message": message} for message in facts.unmatched]
    for entry in facts.entries[log_upload.files_read :]:
        try:
            logs = _logs_in(entry, log_upload, facts)
        except RuleError as refusal:
            batch.problems.append({"file": facts.shown(entry.path), "message": briefly(refusal)})
        else:
            batch.logs += logs
            batch.characters += sum(log.rows.trace.characters for log in logs)
        batch.files += 1
        if batch.is_full:
            yield batch
            batch = _Batch()
    if batch.files:
        yield batch


def _logs_in(entry: Entry, log_upload: LogUpload, facts: FileFacts) -> list[NewLog]:
    traces, given = entry.read(), facts.of(entry.path)
    if given.draw:
        logs = [drawn_log(log_upload, trace, given, place, facts.checker) for place, trace in enumerate(traces, 1)]
        return [replace(log, file=facts.shown(entry.path)) for log in logs]
    return [
        new_log(log_upload, trace, replace(given, arm_id=given.arm_id or facts.checker.arm_of(trace)), position)
        for position, trace in enumerate(traces, 1)
    ]


def _store(log_upload: LogUpload, batch: _Batch) -> bool:
    logs = without_duplicates(log_upload.project_id, batch.logs)
    labelled = label([(log.row, log.content) for log in logs], classifier_for(log_upload.project))
    with transaction.atomic():
        _lock_logs(log_upload.project_id)
        unchanged = {"files_read": log_upload.files_read, "upload__status": Upload.Status.WAITING}
        if not LogUpload.objects.filter(pk=log_upload.pk, **unchanged).exists():
            return False
        refused = misused_draws(log_upload.project_id, batch.logs)
        batch.problems += [{"file": log.file, "message": message} for log, message in refused]
        logs = [log for log in logs if not any(log is other for other, _ in refused)]
        added, continued = store_logs(log_upload.project_id, logs, labelled)
        log_upload.files_read += batch.files
        log_upload.added += added
        log_upload.continued += continued
        log_upload.duplicates += len(batch.logs) - len(refused) - added - continued
        log_upload.problem_count += len(batch.problems)
        log_upload.problems = (log_upload.problems + batch.problems)[:MOST_PROBLEMS]
        log_upload.save()
    return True


def _lock_logs(project_id: int) -> None:
    """A project's logs are stored one batch at a time, so that two uploads cannot both add the same one."""
    PseudonymKey.objects.select_for_update().get(project=project_id)


@transaction.atomic
def _finish(log_upload: LogUpload, error: str = "") -> None:
    status = Upload.Status.REFUSED if error else Upload.Status.READ
    if Upload.objects.filter(pk=log_upload.pk, status=Upload.Status.WAITING).update(status=status, error=error):
        counts = {name: getattr(log_upload, name) for name in ("added", "continued", "duplicates", "problem_count")}
        audit.record(f"logs.{status}", actor=None, target=log_upload, **counts)
        publish("logs.read", upload_id=str(log_upload.pk), project_id=log_upload.project_id)
