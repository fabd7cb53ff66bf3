from typing import Any

from django.conf import settings
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import User
from core.admin import decision
from experts import ledger
from experts.admin.filters import UnpricedFilter
from experts.admin.forms import reason_form
from experts.models import Earning


def _is_uncorrected(line: Earning) -> bool:
    return not hasattr(line, "correction")


@admin.register(Earning)
class EarningAdmin(ProjectAdmin):
    about = f"A line for each run and judgment in your projects, in {settings.CURRENCY}. A correction is a new line."
    when_empty = "Lines appear as experts hand in work. Set the rates first."
    list_display = ["made_at", "expert", "work", "difficulty", "amount", "kind", "project"]
    list_filter = [UnpricedFilter, ("project", VisibleFilter), "work", "kind", "made_at"]
    list_select_related = ["expert__user", "project"]
    search_fields = ["expert__user__name", "expert__user__email"]
    fields = ["made_at", "expert", "project", "work", "difficulty", "amount", "kind"]

    class Media:
        css = {"all": ["css/experts.css"]}

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [*self.fields, "corrects", "made_by", "reason"] if obj and obj.corrects_id else self.fields

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """An expert's page links to their lines. A filter in the sidebar would list hundreds of names."""
        return lookup == "expert__id__exact" or super().lookup_allowed(lookup, value, request)

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        if row is None:
            return [("Statements", reverse("statements"))]
        correction = [] if _is_uncorrected(row) else [("See its correction", self.page_of(row.correction))]
        return [*correction, *super().links(user, row)]

    @decision("Reverse", form=reason_form(), when=lambda line: line.amount > 0 and _is_uncorrected(line), bulk=True)
    def reverse_line(self, actor: User, line: Earning, reason: str) -> str:
        """A new line takes the amount off the expert's earnings, dated today."""
        ledger.reverse_earning(actor=actor, earning_id=line.pk, reason=reason)
        return "The line is reversed."

    @decision("Pay at today's rate", when=lambda line: line.kind == "unpriced" and _is_uncorrected(line), bulk=True)
    def price(self, actor: User, line: Earning) -> str:
        """For work that was claimed before it had a rate."""
        return f"{ledger.price_earning(actor=actor, earning_id=line.pk).amount} {settings.CURRENCY} is added."
