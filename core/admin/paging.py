"""Counting every row of a long list would take many times as long as showing a page of it."""

from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet

PAGES_COUNTED_AHEAD = 40


class CountingAhead(Paginator):
    """Its count stops some way past the page that is shown, and `has_more` says whether the list goes on."""

    def __init__(self, rows: QuerySet[Any], per_page: int, shown: int) -> None:
        super().__init__(rows, per_page)
        self.rows, self.limit = rows, (shown + PAGES_COUNTED_AHEAD) * per_page

    @cached_property
    def _counted(self) -> int:
        return self.rows.order_by().values("pk")[: self.limit + 1].count()

    @cached_property
    def count(self) -> int:
        return min(self._counted, self.limit)

    @property
    def has_more(self) -> bool:
        return self._counted > self.limit
