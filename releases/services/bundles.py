"""A quarter's releases in one download."""

import hashlib
from datetime import UTC, timedelta
from itertools import groupby

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.text import slugify

from compliance import audit
from compliance.access import access_project
from compliance.models import Project, User
from core.errors import RuleError
from core.outbox import enqueue
from releases.access import DOWNLOADERS
from releases.downloads import send
from releases.models import Bundle, Release

KEPT_FOR = timedelta(days=7)


def quarter_of(release: Release) -> str:
    """When its round first reached the client, in UTC. A correction stays in the quarter of what it corrects."""
    first = min(r.archive.published_at for r in release.round.releases.all() if r.status in Release.DELIVERED)
    first = first.astimezone(UTC)
    return f"{first.year}-Q{(first.month + 2) // 3}"


def with_versions(releases: QuerySet[Release]) -> QuerySet[Release]:
    """What `quarter_of` reads."""
    return releases.prefetch_related("round__releases__archive")


def current_in(project: Project, quarter: str) -> list[Release]:
    """Each round's latest version, unless that was withdrawn."""
    delivered = project.releases.filter(status__in=Release.DELIVERED).select_related("round__study", "archive")
    by_round = groupby(with_versions(delivered).order_by("round", "-version"), lambda release: release.round_id)
    latest = [next(versions) for _, versions in by_round]
    return [release for release in latest if release.is_published and quarter_of(release) == quarter]


def contents_of(releases: list[Release]) -> str:
    return hashlib.sha256(str(sorted(release.pk for release in releases)).encode()).hexdigest()


def find_bundle(project: Project, quarter: str, releases: list[Release]) -> Bundle | None:
    """One that was packed before a withdrawal or a correction is never found again."""
    return Bundle.objects.filter(project=project, quarter=quarter, contents=contents_of(releases)).first()


@transaction.atomic
def request_bundle(*, actor: User, project_id: int, quarter: str) -> Bundle:
    from releases.jobs import build_bundle  # that module imports this one

    project = access_project(actor, project_id, *DOWNLOADERS)
    releases = current_in(project, quarter)
    if not releases:
        raise RuleError("This quarter has no release to download.")
    Bundle.objects.filter(project=project, quarter=quarter).exclude(error="").delete()
    bundle, is_new = Bundle.objects.get_or_create(project=project, quarter=quarter, contents=contents_of(releases))
    if is_new:
        audit.record("bundle.requested", actor=actor, target=bundle, releases=[release.pk for release in releases])
        enqueue(build_bundle, bundle_id=bundle.pk)
    return bundle


def bundle_name(bundle: Bundle) -> str:
    return f"{slugify(bundle.project.name)[:80] or 'releases'}-{bundle.quarter}"


def download_bundle(request: HttpRequest, *, actor: User, project_id: int, quarter: str) -> HttpResponseBase:
    project = access_project(actor, project_id, *DOWNLOADERS)
    releases = current_in(project, quarter)
    bundle = find_bundle(project, quarter, releases)
    if bundle is None or not bundle.file:
        raise RuleError("This quarter is not packed, or its releases have changed. Pack it again from its page.")
    return send(request, bundle, f"{bundle_name(bundle)}.zip", actor=actor, releases=releases)


def delete_bundles(bundles: QuerySet[Bundle]) -> None:
    for bundle in bundles:
        if bundle.file:
            default_storage.delete(bundle.file.name)
        bundle.delete()


def delete_old_bundles() -> None:
    delete_bundles(Bundle.objects.filter(created_at__lt=timezone.now() - KEPT_FOR))
