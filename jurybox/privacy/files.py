"""Removes stored files, and ends what cannot go on without them."""

from celery import shared_task
from django.apps import apps
from django.core.files.storage import default_storage
from django.db.models import QuerySet

from compliance.models import Tombstone, User
from core.outbox import enqueue
from harness.models import BenchmarkExport, CuratedTask, RunStage, Workflow, WorkflowRun
from harness.services.workflows.working import end_run
from releases.models import Archive, Bundle, Release
from releases.services import signoff

WITHDRAWAL = "It held a secret, which has been purged. Delete every copy that you hold."
EXPIRY = "Its file was removed under the project's retention rule."
LOST_FILE = "A file that it needed was purged."


def remove_files(rows: QuerySet, name: str, *, cause: Tombstone.Cause, actor: User | None) -> list[object]:
    """Inside `holds.blanking`. Returns the ids of the rows that had one. A job deletes the files, once this commits."""
    stored = dict(rows.exclude(**{name: ""}).values_list("pk", name))
    if not stored:
        return []
    model = rows.model
    losing = model._default_manager.filter(pk__in=stored)
    _give_up(losing, cause, actor)
    losing.update(**{name: ""})
    enqueue(delete_unused_files, label=model._meta.label, field=name, names=sorted(set(stored.values())))
    return list(stored)


def _give_up(rows: QuerySet, cause: Tombstone.Cause, actor: User | None) -> None:
    model = rows.model
    if model is Archive:
        for release_id in rows.order_by("pk").values_list("pk", flat=True):
            release = signoff.lock_release(release_id)
            if release.is_published and cause == Tombstone.Cause.PURGE:
                signoff.withdraw(release, actor=actor, reason=WITHDRAWAL)
            elif release.is_published:
                signoff.end_release(release, Release.Status.EXPIRED, actor=None, reason=EXPIRY)
            bundles = Bundle.objects.filter(project=release.project_id)
            remove_files(bundles, "file", cause=cause, actor=actor)
            bundles.delete()  # also one that is being packed
    elif model in (Bundle, BenchmarkExport):  # without a file, such a row would read as being built
        rows.delete()
    elif model is CuratedTask:
        rows.update(is_current=False)
    elif model in (Workflow, RunStage):
        path = "workflow__in" if model is Workflow else "stages__in"
        for run in WorkflowRun.objects.filter(**{path: rows}, status__in=WorkflowRun.UNENDED).distinct():
            end_run(run, WorkflowRun.Status.VOID, reason=LOST_FILE, actor=actor)
        for pk in rows.values_list("pk", flat=True) if model is Workflow else ():
            rows.filter(pk=pk).update(digest=f"removed-{pk}")  # so that the same folder can be added again


@shared_task
def delete_unused_files(label: str, field: str, names: list[str]) -> None:
    """Copies of a task share one snapshot, which goes with the last of them."""
    used = apps.get_model(label)._default_manager.filter(**{f"{field}__in": names}).values_list(field, flat=True)
    for name in set(names) - set(used):
        default_storage.delete(name)
