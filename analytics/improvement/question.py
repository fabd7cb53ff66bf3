"""Which logs a board compares."""

from dataclasses import dataclass
from datetime import date
from urllib.parse import parse_qsl, urlencode

from django.db import models
from django.db.models import QuerySet

from analytics.improvement.draws import MOST_ARMS
from analytics.models import MinedTrace
from compliance.models import Project
from core.validation import refuse_field

METHOD_VERSION = 1  # of the answer; raise it to have stored boards worked out again


class Method(models.TextChoices):
    """A log belongs to one of these, so the two are never pooled."""

    RANDOMISED = "randomised"
    ADJUSTED = "adjusted"


@dataclass(frozen=True)
class Question:
    method: str
    category: str = ""
    since: date | None = None
    until: date | None = None
    arms: tuple[int, ...] = ()

    @classmethod
    def checked(
        cls,
        project: Project,
        *,
        method: str = "",
        category: str = "",
        since: date | None = None,
        until: date | None = None,
        arms: list[int] | None = None,
    ) -> "Question":
        """Without a method, the randomised board is taken if it has any logs."""
        chosen = tuple(sorted(set(arms or ())))
        if len(chosen) == 1 or len(chosen) > MOST_ARMS:
            raise refuse_field("arms", f"Choose 2 to {MOST_ARMS} arms, or none for the usual ones.")
        if chosen and project.arms.filter(pk__in=chosen).count() < len(chosen):
            raise refuse_field("arms", "Choose arms of this project.")
        if since and until and until < since:
            raise refuse_field("until", "The last day is before the first.")
        if not method:
            method = Method.RANDOMISED if project.draws.filter(log__isnull=False).exists() else Method.ADJUSTED
        return cls(str(method), category, since, until, chosen)

    @classmethod
    def parse(cls, text: str) -> "Question":
        """The reverse of `str`."""
        parts = dict(parse_qsl(text))
        since, until = (date.fromisoformat(parts[end]) if end in parts else None for end in ("since", "until"))
        arms = tuple(int(arm) for name, arm in parse_qsl(text) if name == "arms")
        return cls(parts["method"], parts.get("category", ""), since, until, arms)

    def __str__(self) -> str:
        return urlencode({name: value for name, value in vars(self).items() if value}, doseq=True)

    @property
    def is_randomised(self) -> bool:
        return self.method == Method.RANDOMISED

    @property
    def is_live(self) -> bool:
        return not (self.since or self.until)

    def within_dates(self, field: str) -> dict[str, date]:
        return {f"{field}__{side}": day for side, day in (("gte", self.since), ("lte", self.until)) if day}

    def logs(self, project_id: int) -> QuerySet[MinedTrace]:
        logs = MinedTrace.objects.logs().filter(project=project_id, draw__isnull=not self.is_randomised)
        logs = logs.filter(**self.within_dates("date"))
        if self.category:
            logs = logs.filter(category=self.category)
        return logs.filter(arm__in=self.arms) if self.arms else logs
