"""The ledger by period. Days and months are in UTC, so a manager's statement and an expert's agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.db.models import Count, Q, QuerySet, Sum
from django.db.models.functions import TruncMonth
from django.http import StreamingHttpResponse

from core.downloads import csv_download
from experts.ledger import cents
from experts.models import Earning, Work

_REVERSAL = Q(kind=Earning.Kind.REVERSAL)
_SUMS = {
    "pieces": Count("pk", filter=Q(corrects=None)),
    "earned": Sum("amount", filter=~_REVERSAL),
    "reversed": Sum("amount", filter=_REVERSAL),
}


@dataclass(frozen=True)
class Period:
    first: date
    last: date

    def of(self, lines: QuerySet[Earning]) -> QuerySet[Earning]:
        start, end = datetime.combine(self.first, time.min, UTC), datetime.combine(self.last, time.max, UTC)
        return lines.filter(made_at__range=(start, end))

    @property
    def query(self) -> str:
        return f"first={self.first}&last={self.last}"


@dataclass(frozen=True)
class Month:
    period: Period
    experts: int
    pieces: int
    earned: Decimal
    reversed: Decimal

    @property
    def net(self) -> Decimal:
        return self.earned + self.reversed


def months(lines: QuerySet[Earning]) -> list[Month]:
    """Newest first, in one query."""
    rows: QuerySet[Any, Any] = (
        lines.annotate(month=TruncMonth("made_at", tzinfo=UTC)).values("month").order_by("-month")
    )
    found = []
    for row in rows.annotate(experts=Count("expert", distinct=True), **_SUMS):
        first = row["month"].date()
        last = (first + timedelta(days=32)).replace(day=1) - timedelta(days=1)
        sums = cents(row["earned"]), cents(row["reversed"])
        found.append(Month(Period(first, last), row["experts"], row["pieces"], *sums))
    return found


def _download(name: str, period: Period, header: Sequence[str], rows: Iterator[Sequence[Any]]) -> StreamingHttpResponse:
    return csv_download(f"{name}-{period.first}-to-{period.last}", header, rows)


def line_statement(lines: QuerySet[Earning], period: Period, *, with_project: bool) -> StreamingHttpResponse:
    """An expert's copy names no project, since it outlives their grant."""
    columns = {"expert": "expert__user__name", "email": "expert__user__email"}
    columns |= {"project": "project__name"} if with_project else {}
    columns |= {"line": "pk", "corrects_line": "corrects", "kind": "kind", "difficulty": "difficulty"}
    columns |= {"reason": "reason", "amount": "amount"}
    found = period.of(lines).order_by("pk").values_list("made_at", "work", *columns.values())
    rows = (
        [at.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S"), Work(work).label, *rest, settings.CURRENCY]
        for at, work, *rest in found.iterator()
    )
    return _download("statement", period, ["time_utc", "work", *columns, "currency"], rows)


def total_statement(lines: QuerySet[Earning], period: Period) -> StreamingHttpResponse:
    """One row for each expert: what to pay them."""
    people = period.of(lines).values_list("expert__user__name", "expert__user__email").order_by("expert__user__email")
    rows = (
        [name, email, pieces, cents(earned), cents(taken), cents(earned) + cents(taken), settings.CURRENCY]
        for name, email, pieces, earned, taken in people.annotate(**_SUMS).iterator()
    )
    return _download("totals", period, ["expert", "email", "pieces", "earned", "reversed", "net", "currency"], rows)
