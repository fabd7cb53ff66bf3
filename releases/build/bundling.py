"""Packs a quarter's releases, unchanged, with one report on how the results moved."""

from dataclasses import asdict

from django.conf import settings
from django.core.files.storage import default_storage

from core.errors import RuleError
from releases.archive import layout
from releases.archive.writer import ArchiveWriter, writing_archive
from releases.build import storage
from releases.build.building import audit_head
from releases.build.documents import render_report
from releases.downloads import open_stored
from releases.models import Bundle, Release
from releases.reports import trend_context
from releases.services import bundles, keys


def build(bundle_id: int) -> None:
    unbuilt = Bundle.objects.filter(pk=bundle_id, file="")
    bundle = unbuilt.select_related("project__client").first()
    if bundle is None:
        return
    releases = bundles.current_in(bundle.project, bundle.quarter)
    if bundles.contents_of(releases) != bundle.contents:
        unbuilt.delete()
        return
    storage.clear_work_folders(f"bundle-{bundle.pk}")
    try:
        with storage.work_folder(f"bundle-{bundle.pk}") as folder:
            with writing_archive(folder) as writer:
                _write(writer, bundle, releases)
            stored = storage.store(writer.path, f"bundles/{bundle.pk}.zip")
    except RuleError as refusal:
        unbuilt.update(error=refusal.message)
        return
    if not unbuilt.update(**asdict(stored)):
        default_storage.delete(stored.file)


def _write(writer: ArchiveWriter, bundle: Bundle, releases: list[Release]) -> None:
    for release in releases:
        path = f"{release.archive.name}.zip"
        with open_stored(release.archive) as file:
            writer.add_packed(path, file)
        if writer.files[path]["sha256"] != release.archive.sha256:
            raise RuleError(f"The stored file of {release} is damaged. Ask the project's manager.")
    context = trend_context(bundle.project, bundle.quarter, releases)
    writer.add(layout.TREND_REPORT, render_report("releases/report/quarter.html", context))
    facts = {"title": str(bundle), "releases": [r.archive.name for r in releases], "is_simulated": settings.IS_DEMO}
    key = keys.private_half(keys.current_key())
    writer.sign_and_close({"format": layout.BUNDLE_FORMAT, "bundle": facts, "audit_head": audit_head()}, key)
