"""A secret that was found late: a job searches the project, a manager reads where it is, and a job removes it.

The jobs get the purge's id. The secret waits in that row, encrypted, and is forgotten when the purge ends.
"""

from dataclasses import asdict
from datetime import timedelta
from functools import partial

from celery import shared_task
from django.db import transaction
from django.db.models import F
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.debug import sensitive_variables

from compliance import audit, holds
from compliance.access import access_project, visible_projects
from compliance.models import Purge, Role, Tombstone, User
from core.encryption import decrypt, encrypt
from core.errors import RuleError
from core.outbox import enqueue
from core.validation import refuse_field
from harness.models import CuratedTask
from jurybox.privacy.files import remove_files
from jurybox.privacy.rewriting import change_rows, in_batches, rewrite_in_transit
from jurybox.privacy.search import Search
from jurybox.privacy.secret import LONGEST, SHORTEST, Secret
from releases.jobs import build_release
from releases.models import Release
from traces.models import Trace
from traces.services.rewriting import rewrite_trace

Status = Purge.Status
PURGE = Tombstone.Cause.PURGE
WAITS_FOR = timedelta(days=1)
MOST_PASSES = 5


def access_purge(user: User, purge_id: int, *roles: Role) -> Purge:
    purges = Purge.objects.filter(project__in=visible_projects(user, *roles or [Role.MANAGER]))
    return get_object_or_404(purges.select_related("project", "asked_by", "confirmed_by"), pk=purge_id)


@sensitive_variables()
@transaction.atomic
def start_search(*, actor: User, project_id: int, secret: str) -> Purge:
    """Nothing is removed until `confirm_purge`."""
    project = access_project(actor, project_id, Role.MANAGER)
    if not SHORTEST <= len(secret.strip()) <= LONGEST:
        raise refuse_field("secret", f"Give from {SHORTEST} to {LONGEST:,} characters.")
    purge = Purge.objects.create(project=project, encrypted_secret=encrypt(secret.strip()), asked_by=actor)
    audit.record("purge.search_started", actor=actor, target=purge)
    enqueue(search_project, purge_id=purge.pk)
    return purge


@shared_task
def search_project(purge_id: int) -> None:
    searching = Purge.objects.filter(pk=purge_id, status=Status.SEARCHING)
    if not (purge := searching.first()):
        return
    places = _search_of(purge).places()
    with transaction.atomic():
        if searching.update(status=Status.FOUND, places=[asdict(place) for place in places]):
            audit.record("purge.searched", actor=None, target=purge, places=sum(place.count for place in places))
            if not places:
                _end(purge, Status.FOUND, Status.NOT_FOUND, actor=None)


@transaction.atomic
def confirm_purge(*, actor: User, purge_id: int, removes_unreadable_files: bool = False) -> None:
    purge = access_purge(actor, purge_id)
    holds.require_no_hold(purge.project_id)
    found = Purge.objects.filter(pk=purge.pk, status=Status.FOUND)
    if not found.update(status=Status.PURGING, confirmed_by=actor, removes_unreadable_files=removes_unreadable_files):
        raise RuleError("This purge is not waiting for a decision.", code="conflict")
    audit.record("purge.confirmed", actor=actor, target=purge, unreadable_files=removes_unreadable_files)
    enqueue(purge_project, purge_id=purge.pk)


@transaction.atomic
def cancel_purge(*, actor: User, purge_id: int) -> None:
    purge = access_purge(actor, purge_id)
    if purge.status not in (Status.SEARCHING, Status.FOUND) or not _end(
        purge, purge.status, Status.CANCELLED, actor=actor
    ):
        raise RuleError("This purge has begun or ended, and cannot be cancelled.", code="conflict")


@transaction.atomic
def forget_undecided() -> None:
    old = Purge.objects.filter(status__in=[Status.SEARCHING, Status.FOUND], asked_at__lt=timezone.now() - WAITS_FOR)
    for purge in old:
        _end(purge, purge.status, Status.CANCELLED, actor=None)


@shared_task
def purge_project(purge_id: int) -> None:
    """Each step looks for what is left, so a job that was killed can start again."""
    if not (purge := Purge.objects.filter(pk=purge_id, status=Status.PURGING).first()):
        return
    search = _search_of(purge)
    try:
        # Work goes on meanwhile, and may copy a row before it is cleaned. Only a pass that finds nothing is the last.
        for _ in range(MOST_PASSES):
            removed = _purge_text(purge, search)
            _restart_builds(purge.project_id)
            if not removed + _purge_files(purge, search):
                break
        else:
            raise RuleError("New copies of the secret keep arriving.")
    except holds.HeldError:
        Purge.objects.filter(pk=purge.pk, status=Status.PURGING).update(status=Status.FOUND)
        return
    with transaction.atomic():
        rewrite_in_transit(User.objects.filter(grants__project=purge.project_id), search.secret.removed_from)
        _end(purge, Status.PURGING, Status.DONE, actor=None)


def _search_of(purge: Purge) -> Search:
    return Search(purge.project_id, Secret(decrypt(purge.encrypted_secret)))


def _purge_text(purge: Purge, search: Search) -> int:
    blanking = partial(holds.blanking, PURGE, under=purge, project_id=purge.project_id, actor=purge.confirmed_by)
    count = 0
    for batch in in_batches(search.traces(), 10):
        with blanking() as blanked:
            blanked.add(Trace, *(pk for pk in batch if rewrite_trace(pk, search.secret.removed_from, hint="purged")))
        count += len(blanked.rows)
    for entry in search.entries:
        for batch in in_batches(pk for pk, _ in search.rows(entry)):
            with blanking() as blanked:
                rows = entry.rows(pk__in=batch)
                blanked.add(entry.model, *change_rows(rows, search.edits(entry)))
                if entry.model is CuratedTask:  # its patches and tests may no longer fit its code
                    rows.update(is_current=False)
            count += len(blanked.rows)
    return count


@transaction.atomic
def _restart_builds(project_id: int) -> None:
    """A build under way may have read the secret. A new attempt number shuts its worker out."""
    building = Release.objects.filter(project=project_id, status=Release.Status.BUILDING, build_attempt__gt=0)
    for pk in list(building.values_list("pk", flat=True)):
        if building.filter(pk=pk).update(build_attempt=F("build_attempt") + 1):
            enqueue(build_release, release_id=pk)


def _purge_files(purge: Purge, search: Search) -> int:
    actor, count = purge.confirmed_by, 0
    for entry in search.entries:
        for name in entry.file_fields:
            holding, unreadable = search.files(entry, name)
            for batch in in_batches(holding + unreadable * purge.removes_unreadable_files):
                with holds.blanking(PURGE, under=purge, project_id=purge.project_id, actor=actor) as blanked:
                    blanked.add(entry.model, *remove_files(entry.rows(pk__in=batch), name, cause=PURGE, actor=actor))
                count += len(blanked.rows)
    return count


def _end(purge: Purge, before: str, status: str, *, actor: User | None) -> bool:
    unended = Purge.objects.filter(pk=purge.pk, status=before)
    if is_ended := bool(unended.update(status=status, encrypted_secret="", ended_at=timezone.now())):
        audit.record(f"purge.{status}", actor=actor, target=purge)
    return is_ended
