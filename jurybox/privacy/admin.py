from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse

from compliance.admin.scoped import ManagerAdmin
from compliance.models import Erasure, User


class ErasureForm(forms.Form):
    is_sure = forms.BooleanField(label="They have been paid, and I understand that this cannot be undone")


class StateFilter(admin.SimpleListFilter):
    title = parameter_name = "state"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("waiting", "Waiting for a manager"), ("decided", "Decided")]

    def queryset(self, request: HttpRequest, erasures: QuerySet) -> QuerySet:
        return erasures.filter(Q(decided_by__isnull=self.value() == "waiting") if self.value() else Q())


@admin.register(Erasure)
class ErasureAdmin(ManagerAdmin):
    about = "Experts who asked to be erased, and those who have been. Erase one from their own page."
    when_empty = "Nobody has asked to be erased."
    list_display = ["user", "asked_at", "decided_by", "done_at"]
    list_filter = [StateFilter]
    list_select_related = ["user", "decided_by"]
    fields = [*map(str, list_display)]

    def links(self, user: User, row: Erasure | None) -> list[tuple[str, str]]:
        if row is None:
            return []
        expert_id = row.user.expert.pk
        erase = [("Erase", reverse("admin:experts_expert_decide", args=[expert_id, "erase"]))] * (not row.decided_by)
        return [*erase, ("The expert's page", reverse("admin:experts_expert_change", args=[expert_id]))]
