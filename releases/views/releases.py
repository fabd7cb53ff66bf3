"""A project's releases: reading, downloading and verifying them."""

import base64
import hashlib
import re
from itertools import groupby
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from compliance import audit
from compliance.access import acting_user
from releases import downloads
from releases.access import access_delivered, delivered_releases, may_download, portal_projects
from releases.archive import layout, metadata
from releases.archive.tables import SFT
from releases.models import Release
from releases.reading import read_file, read_quality
from releases.reports import trend_context, waived_checks
from releases.services import bundles

_STYLE = re.compile(rb"<style>(.*?)</style>", re.S)


@require_safe
def project_releases(request: HttpRequest, project_id: int) -> HttpResponse:
    user = acting_user(request)
    project = get_object_or_404(portal_projects(user), pk=project_id)
    releases = bundles.with_versions(delivered_releases(user).filter(project=project)).order_by("-round", "-version")
    by_quarter = groupby(sorted(releases, key=bundles.quarter_of, reverse=True), bundles.quarter_of)
    grouped: list[tuple[str, list[Any]]] = [(quarter, list(found)) for quarter, found in by_quarter]
    quarters = [(name, found, any(r.is_published and not r.is_superseded for r in found)) for name, found in grouped]
    context = {"project": project, "quarters": quarters, "may_download": may_download(user, project.pk)}
    return render(request, "portal/releases.html", context)


@require_safe
def release(request: HttpRequest, release_id: int) -> HttpResponse:
    user = acting_user(request)
    release = access_delivered(user, release_id)
    versions = list(delivered_releases(user).filter(round=release.round_id).order_by("-version"))
    context = {"release": release, "versions": versions, "may_download": may_download(user, release.project_id)}
    if release.is_published:
        quality, tables = read_quality(release), metadata.row_counts(release.archive.manifest["files"])
        name, example = release.archive.name, "sft" if any(table is SFT for table, _ in tables) else "tasks"
        context |= {
            "quality": quality,
            "waived_checks": waived_checks(quality),
            "tables": tables,
            "verify_command": f"jurybox verify {name}.zip --key jurybox-key.pem",
            "load_command": f'from datasets import load_dataset\n{example} = load_dataset("./{name}", "{example}")',
        }
    return render(request, "portal/release.html", context)


@require_safe
def report(request: HttpRequest, release_id: int) -> HttpResponse:
    """The very file that the ZIP holds, with a watermark if restricted. It may use its own styles, and nothing else."""
    user = acting_user(request)
    release = access_delivered(user, release_id)
    downloads.require_not_withdrawn(release)
    content = read_file(release, layout.REPORT)
    audit.record("release.report_viewed", actor=user, target=release)
    if release.project.is_restricted:
        mark = render_to_string("watermark.html", {"user": user}).encode()
        content = content.replace(b"</main>", b"</main>" + mark, 1)
    styles = [
        f"'sha256-{base64.b64encode(hashlib.sha256(css).digest()).decode()}'" for css in _STYLE.findall(content)[:1]
    ]
    policy = f"default-src 'none'; style-src {' '.join(styles)}; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    return HttpResponse(content, headers={"Content-Security-Policy": policy})


@require_safe
def download(request: HttpRequest, release_id: int) -> HttpResponseBase:
    return downloads.download_release(request, actor=acting_user(request), release_id=release_id)


@require_safe
def public_key(request: HttpRequest, release_id: int) -> HttpResponse:
    pem = access_delivered(acting_user(request), release_id).archive.key.public_pem
    headers = {"Content-Disposition": 'attachment; filename="jurybox-key.pem"'}
    return HttpResponse(pem, content_type="application/x-pem-file", headers=headers)


def quarter(request: HttpRequest, project_id: int, quarter: str) -> HttpResponse:
    user = acting_user(request)
    project = get_object_or_404(portal_projects(user), pk=project_id)
    if request.method == "POST":
        bundles.request_bundle(actor=user, project_id=project.pk, quarter=quarter)
        return redirect("portal_quarter", project.pk, quarter)
    releases: list[Release] = bundles.current_in(project, quarter)
    if not releases:
        raise Http404
    context = {
        "project": project,
        "quarter": quarter,
        "bundle": bundles.find_bundle(project, quarter, releases),
        "may_download": may_download(user, project.pk),
    }
    if request.headers.get("HX-Request"):
        return render(request, "portal/bundle.html", context)
    return render(request, "portal/quarter.html", context | trend_context(project, quarter, releases))


@require_safe
def download_quarter(request: HttpRequest, project_id: int, quarter: str) -> HttpResponseBase:
    return bundles.download_bundle(request, actor=acting_user(request), project_id=project_id, quarter=quarter)
