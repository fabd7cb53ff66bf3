"""Audited downloads that can be resumed, with one byte range as RFC 9110 describes it."""

import re
from collections.abc import Iterator
from typing import IO

from django.http import HttpRequest, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.middleware import error_body
from releases.access import DOWNLOADERS, access_delivered
from releases.models import Archive, Bundle, Release

CHUNK_BYTES = 256 * 1024
_RANGE = re.compile(r"bytes=([0-9]{0,19})-([0-9]{0,19})")


def require_not_withdrawn(release: Release) -> None:
    if release.status == Release.Status.EXPIRED:
        raise RuleError(f"This release has expired. {release.end_reason}", code="expired")
    if not release.is_published:
        raise RuleError(f"This release was withdrawn: {release.end_reason}", code="withdrawn")


def download_release(request: HttpRequest, *, actor: User, release_id: int) -> HttpResponseBase:
    release = access_delivered(actor, release_id, *DOWNLOADERS)
    require_not_withdrawn(release)
    return send(request, release.archive, f"{release.archive.name}.zip", actor=actor, releases=[release])


def send(
    request: HttpRequest, stored: Archive | Bundle, name: str, *, actor: User, releases: list[Release]
) -> HttpResponseBase:
    """Record a download of each of the releases in the file, then send the bytes that were asked for."""
    tag = f'"{stored.sha256}"'
    part = _asked_range(request, stored.size) if request.headers.get("If-Range", tag) == tag else None
    if part is not None and not part:
        refusal = RuleError(f"The file has only {stored.size:,} bytes.", code="range")
        return JsonResponse(error_body(refusal), status=416, headers={"Content-Range": f"bytes */{stored.size}"})
    sent = part or range(stored.size)
    headers = {
        "Accept-Ranges": "bytes",
        "Content-Disposition": content_disposition_header(True, name),
        "Content-Length": str(len(sent)),
        "Content-Type": "application/zip",
        "ETag": tag,
        **({"Content-Range": f"bytes {sent[0]}-{sent[-1]}/{stored.size}"} if part else {}),
    }
    status = 206 if part else 200
    if request.method == "HEAD":
        return StreamingHttpResponse([], status=status, headers=headers)
    file = open_stored(stored)
    through = {"bundle": stored.pk} if isinstance(stored, Bundle) else {}
    for release in releases:
        audit.record(
            "release.downloaded", actor=actor, target=release, first_byte=sent[0], last_byte=sent[-1], **through
        )
    return StreamingHttpResponse(_Part(file, sent), status=status, headers=headers)


def open_stored(stored: Archive | Bundle) -> IO[bytes]:
    file = stored.file
    try:
        return file.storage.open(file.name, "rb")
    except FileNotFoundError:
        raise RuleError(
            "This release's file is missing from storage. Ask the project's manager.", code="missing"
        ) from None


def _asked_range(request: HttpRequest, size: int) -> range | None:
    """None for the whole file, which also answers a header that is malformed or names several ranges."""
    asked = _RANGE.fullmatch(request.headers.get("Range", "").strip())
    first, last = asked.groups() if asked else ("", "")
    if not first:
        return range(max(size - int(last), 0), size) if last else None
    if last and int(last) < int(first):
        return None
    return range(min(int(first), size), min(int(last) + 1, size) if last else size)


class _Part:
    """Django calls `close` when the response ends, even if nothing was read."""

    def __init__(self, file: IO[bytes], part: range) -> None:
        self._file, self._part = file, part
        self.close = file.close

    def __iter__(self) -> Iterator[bytes]:
        self._file.seek(self._part.start)
        remaining = len(self._part)
        while remaining and (chunk := self._file.read(min(CHUNK_BYTES, remaining))):
            remaining -= len(chunk)
            yield chunk
