"""One queue for everything that waits for a manager's decision. Other apps add their own kinds with `add_source`."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse

from compliance.models import User
from core.waiting import Waiting


@dataclass(frozen=True)
class Item:
    title: str
    path: str  # the page on which it is decided
    detail: str = ""
    who: str = ""
    where: str = ""  # its round or project
    since: datetime | None = None


@dataclass(frozen=True)
class Source:
    """`waiting` gives the rows that a user may decide, oldest first, with whatever `describe` reads selected."""

    key: str
    label: str
    explanation: str
    waiting: Callable[[User], QuerySet]
    describe: Callable[[Any], Item]
    order: int = 100  # lower comes first

    @property
    def path(self) -> str:
        return f"{reverse('review_queue')}?kind={self.key}"


_sources: dict[str, Source] = {}


def add_source(source: Source) -> None:
    """Call this from an app's `jobs.py`."""
    _sources[source.key] = source


def sources() -> list[Source]:
    return sorted(_sources.values(), key=lambda source: source.order)


def waiting_counts(user: User) -> list[Waiting]:
    """For the admin home, at one query a kind."""
    return [Waiting(source.label, source.waiting(user).count(), source.path) for source in sources()]


def next_path(user: User, key: str) -> str | None:
    """The page of the oldest item of a kind."""
    source = _sources[key]
    row = source.waiting(user).first()
    return source.describe(row).path if row else None
