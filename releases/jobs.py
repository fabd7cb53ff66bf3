"""Each job imports its work when it runs, which keeps NumPy out of a process that builds nothing."""

from typing import Any

from celery import shared_task

from core.events import subscribe
from core.models import Job
from core.outbox import every
from releases import waiting  # noqa: F401 (adds to the review queue)
from releases.models import Bundle, Release
from releases.services import bundles


@shared_task
def build_release(release_id: int) -> None:
    from releases.build import building

    building.build(release_id)


@shared_task
def build_bundle(bundle_id: int) -> None:
    from releases.build import bundling

    bundling.build(bundle_id)


@subscribe("release.withdrawn")
def delete_copies(project_id: int, **_: Any) -> None:
    for bundle in Bundle.objects.filter(project=project_id).select_related("project"):
        if bundles.contents_of(bundles.current_in(bundle.project, bundle.quarter)) != bundle.contents:
            bundles.delete_bundles(Bundle.objects.filter(pk=bundle.pk))


@every(minutes=10)
@shared_task
def tidy_builds() -> None:
    """End the builds whose jobs were given up, and remove what killed workers and old bundles left."""
    from releases.build import building, storage

    given_up = Job.objects.filter(status=Job.Status.FAILED)
    reason = "The build stopped on every attempt. Tell the operator, then try again."
    for release in Release.objects.filter(status=Release.Status.BUILDING):
        if given_up.filter(name=build_release.name, arguments__release_id=release.pk).exists():
            building.fail(release, reason)
    bundle_ids = [job.arguments["bundle_id"] for job in given_up.filter(name=build_bundle.name)]
    Bundle.objects.filter(pk__in=bundle_ids, file="").update(error=reason)
    bundles.delete_old_bundles()
    storage.clear_abandoned_folders()
