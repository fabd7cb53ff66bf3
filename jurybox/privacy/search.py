"""Finds every place in one project that holds a secret."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.core.files.storage import default_storage

from jurybox.privacy.inventory import TABLE, TRACE, Entry
from jurybox.privacy.rewriting import Edits, everywhere, rows_to_change, values_of
from jurybox.privacy.secret import Secret, UnreadableError
from traces.models import Trace
from traces.services.rewriting import stored_bytes, would_change

SHOWN_IDS = 10


@dataclass
class Place:
    """One field of one model. It is stored and shown, so it quotes nothing."""

    label: str
    field: str
    count: int
    ids: list[str]  # of the first few rows
    is_file: bool = False
    is_unreadable: bool = False


class Search:
    def __init__(self, project_id: int, secret: Secret) -> None:
        self.project_id, self.secret = project_id, secret
        self.entries = [entry for entry in TABLE if entry.project]
        self._files: dict[str, bool | None] = {}  # stored files never change, and rows share them

    def edits(self, entry: Entry) -> Edits:
        return dict.fromkeys(entry.text_fields, everywhere(self.secret.removed_from))

    def rows(self, entry: Entry) -> Iterator[tuple[Any, list[str]]]:
        return rows_to_change(entry.of_project(self.project_id), self.edits(entry))

    def traces(self) -> list[UUID]:
        stored = stored_bytes(Trace.objects.filter(project=self.project_id))
        likely = {pk for pk, data in stored if self.secret.is_in(data)}
        return [pk for pk in sorted(likely) if would_change(pk, self.secret.removed_from)]

    def files(self, entry: Entry, field: str) -> tuple[list[Any], list[Any]]:
        """The rows whose file holds it, and those whose file cannot be searched."""
        rows = entry.of_project(self.project_id).exclude(**{field: ""})
        found = [(pk, self._is_in_file(name)) for pk, name in values_of(rows, field)]
        return [pk for pk, holds in found if holds], [pk for pk, holds in found if holds is None]

    def _is_in_file(self, name: str) -> bool | None:
        if name not in self._files:
            try:
                with default_storage.open(name) as file:
                    self._files[name] = self.secret.is_in_file(file)
            except FileNotFoundError:
                self._files[name] = False
            except UnreadableError:
                self._files[name] = None
        return self._files[name]

    def places(self) -> list[Place]:
        places = [_place(TRACE, "", self.traces())]
        for entry in self.entries:
            rows = list(self.rows(entry))
            places += [
                _place(entry.label, name, [pk for pk, names in rows if name in names]) for name in entry.text_fields
            ]
            for name in entry.file_fields:
                holding, unreadable = self.files(entry, name)
                places.append(_place(entry.label, name, holding, is_file=True))
                places.append(_place(entry.label, name, unreadable, is_file=True, is_unreadable=True))
        return [place for place in places if place.count]


def _place(label: str, field: str, ids: list[Any], **kind: bool) -> Place:
    return Place(label, field, len(ids), [str(pk) for pk in ids[:SHOWN_IDS]], **kind)
