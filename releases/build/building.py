"""The build of one release. It may be killed at any point, and then starts again from nothing."""

from dataclasses import asdict
from typing import Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import F, QuerySet

from analytics.models import Result
from analytics.results import current_result
from compliance import audit
from core.errors import RuleError
from core.events import publish
from core.outages import is_disk_full
from core.outbox import MAX_ATTEMPTS
from core.processes import in_parallel
from releases.archive.writer import ArchiveWriter, writing_archive
from releases.build import documents, storage
from releases.build.contents import Contents
from releases.build.people import People
from releases.build.quality import quality_of
from releases.build.rows import RoundReader
from releases.models import Archive, Release, SigningKey
from releases.services import keys, signoff
from tasks.models import Round
from tasks.services.rounds import mark_released

Status = Release.Status


class Overtaken(Exception):
    """The release was cancelled, or another worker has taken its build over."""


def build(release_id: int) -> None:
    release = _begin(release_id)
    if release is None:
        return
    try:
        _build(release)
    except Overtaken:
        pass
    except RuleError as refusal:
        fail(release, refusal.message)
    except Exception as error:
        if is_disk_full(error):
            fail(release, "The server's disk is full. Ask the operator to make room, then sign it again.")
            return
        if release.build_attempt >= MAX_ATTEMPTS:
            fail(release, "The build failed several times. The operator can see why under Jobs. Then sign it again.")
        raise
    finally:
        if not Archive.objects.filter(file=_file_name(release, release.build_attempt)).exists():
            default_storage.delete(_file_name(release, release.build_attempt))


@transaction.atomic
def _begin(release_id: int) -> Release | None:
    releases = Release.objects.filter(pk=release_id, status=Status.BUILDING)
    if not releases.update(build_attempt=F("build_attempt") + 1, tasks_built=0):
        return None
    release = releases.select_related("round__study", "round__project__client", "gate_result", "supersedes").get()
    release.tasks.all().delete()
    return release


def _file_name(release: Release, attempt: int) -> str:
    return f"releases/{release.pk}-{attempt}/{release.name}.zip"


def _still_mine(release: Release) -> QuerySet[Release]:
    return Release.objects.filter(pk=release.pk, status=Status.BUILDING, build_attempt=release.build_attempt)


def _build(release: Release) -> None:
    storage.clear_work_folders(f"release-{release.pk}")
    for attempt in range(1, release.build_attempt + 1):
        default_storage.delete(_file_name(release, attempt))
    key = keys.current_key()
    result = Result.objects.only("data").get(pk=current_result(release.round).pk)  # its list of judgments is long
    with storage.work_folder(f"release-{release.pk}") as folder:
        with writing_archive(folder) as writer:
            manifest = _write(release, writer, key, result.data)
        stored = storage.store(writer.path, _file_name(release, release.build_attempt))
    # The rows were read in many queries. An unchanged digest shows that they are the rows that the gate saw.
    release.round.refresh_from_db()
    signoff.require_same_gate(release)
    _publish(
        release,
        Archive(
            release=release,
            name=manifest["release"]["name"],
            key=key,
            manifest=manifest,
            result=result,
            **asdict(stored),
        ),
    )


def _write(release: Release, writer: ArchiveWriter, key: SigningKey, results: dict[str, Any]) -> dict[str, Any]:
    private_key = keys.private_half(key)
    people = People(release.round)
    reader = RoundReader(release.round, people)
    contents = Contents(writer, release)
    with in_parallel(reader.part, reader.batches()) as parts:
        for part in parts:
            starts = contents.write(part)
            with transaction.atomic():
                if not _still_mine(release).update(tasks_built=F("tasks_built") + len(part.entries)):
                    raise Overtaken
                contents.index(part.entries, starts)
            del part  # before the next one arrives
    contents.close()
    quality = quality_of(release, contents, writer.files, reader.rubric, people.masker()) | {"results": results}
    documents.add_documents(writer, release, quality)
    return writer.sign_and_close({"release": quality["release"], "audit_head": audit_head()}, private_key)


def audit_head() -> dict[str, Any]:
    head = audit.seal()
    return {"sequence": head.sequence, "digest": head.digest}


@transaction.atomic
def _publish(release: Release, archive: Archive) -> None:
    round = signoff.lock_release(release.pk).round
    if not _still_mine(release).update(status=Status.PUBLISHED):
        raise Overtaken
    is_closed = (
        round.status in (Round.Status.CLOSED, Round.Status.RELEASED) and round.closed_at == release.round.closed_at
    )
    if not is_closed or not release.task_count == release.tasks.count() == round.tasks.live_work().count():
        raise RuleError("The round changed while it was being built. Run its gate, and sign it off again.")
    if not release.needs_second_signer and signoff.needs_second_signer(release.project_id):
        raise RuleError("The project now asks for two signatures, and this release has one. Sign it off again.")
    archive.save(force_insert=True)
    mark_released(round)
    audit.record("release.published", actor=None, target=release, sha256=archive.sha256, version=release.version)
    publish("release.published", release_id=release.pk, round_id=round.pk, project_id=release.project_id)
    publish("round.released", round_id=round.pk)
    signoff.tell_client(release, "A release is ready", f"{release} is ready to read and download.")


@transaction.atomic
def fail(release: Release, reason: str) -> None:
    locked = signoff.lock_release(release.pk)
    if _still_mine(release).exists():
        signoff.end_release(locked, Status.FAILED, actor=None, reason=reason)
