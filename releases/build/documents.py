"""The files that describe a release: its quality figures, report, dataset card and Croissant metadata."""

import re
from typing import Any

import yaml
from django.conf import settings
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import mark_safe

from releases.archive import layout, metadata
from releases.archive.writer import ArchiveWriter, json_document
from releases.models import Release
from releases.reports import release_context

REPORT_STYLES = ("css/tokens.css", "css/components.css", "css/site.css", "css/results.css", "css/report.css")
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|#&~$]")


def add_documents(writer: ArchiveWriter, release: Release, quality: dict[str, Any]) -> None:
    facts, files = quality["release"], dict(writer.files)
    url = settings.BASE_URL + reverse("portal_release", args=[release.pk])
    writer.add(layout.RUBRIC, json_document(quality["rubric"]))
    writer.add(layout.QUALITY, json_document(quality))
    writer.add(layout.CROISSANT, json_document(metadata.croissant(facts, files, url=url)))
    writer.add(layout.CARD, _card(quality, files).encode())
    writer.add(layout.REPORT, render_report("releases/report/release.html", release_context(quality)))


def render_report(template: str, context: dict[str, Any]) -> bytes:
    """One file that needs no other, so it carries its styles."""
    styles = ""
    for name in REPORT_STYLES:
        with open(str(finders.find(name)), encoding="utf-8") as file:  # noqa: PTH123
            styles += file.read()
    with timezone.override("UTC"):
        return render_to_string(template, context | {"styles": mark_safe(styles)}).encode()


def _plain(text: str) -> str:
    """Users' text, kept from acting as Markdown."""
    return _MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def _card(quality: dict[str, Any], files: metadata.Files) -> str:
    facts = quality["release"]
    header = metadata.card_header(facts["title"], files, is_simulated=facts["is_simulated"])
    context = quality | {
        "title": _plain(facts["title"]),
        "note": _plain(facts["note"]),
        "arm_names": [_plain(arm["name"]) for arm in quality["arms"]],
        "limits": [_plain(limit) for limit in quality["limits"]],
        "tables": metadata.row_counts(files),
    }
    front = yaml.safe_dump(header, sort_keys=False, allow_unicode=False, width=1000)
    return f"---\n{front}---\n{render_to_string('releases/card.md', context)}"
