"""Rates and the policy are each edited on one page, which stands in for the model's list."""

from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import URLPattern, reverse

from compliance.access import acting_user, require_manager
from compliance.admin.scoped import ManagerAdmin
from compliance.models import User
from compliance.projects import builtin_project, current_nda
from core.admin import admin_page
from core.forms import refusals_shown_on
from experts import ledger
from experts.admin.forms import PolicyForm, RatesForm, RulesForm
from experts.models import Policy, Rate, TierRule
from experts.services.policy import RULE_FIELDS, update_policy

RATE_HISTORY = 100


class OnePageAdmin(ManagerAdmin):
    def page(self, request: HttpRequest, user: User) -> HttpResponse:
        raise NotImplementedError

    def get_urls(self) -> list[URLPattern]:
        return [url for url in super().get_urls() if (url.name or "").endswith("_changelist")]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        user = acting_user(request)
        require_manager(user)
        return self.page(request, user)


@admin.register(Rate)
class RateAdmin(OnePageAdmin):
    def page(self, request: HttpRequest, user: User) -> HttpResponse:
        form = RatesForm(request.POST or None, ledger.current_rates())
        if form.is_valid():
            given = {(work, level): amount for work, row in form.values().items() for level, amount in row.items()}
            with refusals_shown_on(form):
                count = ledger.set_rates(actor=user, rates={key: n for key, n in given.items() if n is not None})
                messages.success(request, f"{count} rate{pluralize(count)} changed.")
                return redirect(request.path)
        history = Rate.objects.select_related("set_by").order_by("-pk")[:RATE_HISTORY]
        return admin_page(request, "admin/experts/rates.html", "Rates", form=form, history=history)


@admin.register(Policy)
class PolicyAdmin(OnePageAdmin):
    def page(self, request: HttpRequest, user: User) -> HttpResponse:
        policy = Policy.current()
        address = settings.BASE_URL + reverse("apply") if policy.takes_applications else ""
        ladder = {(rule.level, name): getattr(rule, name) for rule in TierRule.objects.all() for name in RULE_FIELDS}
        form, rules = PolicyForm(request.POST or None, instance=policy), RulesForm(request.POST or None, ladder)
        if form.is_valid() and rules.is_valid():
            with refusals_shown_on(form):
                update_policy(actor=user, rules=rules.values(), **form.cleaned_data)
                messages.success(request, "The policy is saved. Tier proposals will follow it in a moment.")
                return redirect(request.path)
        context = {"form": form, "rules": rules, "address": address, "nda": current_nda(builtin_project())}
        return admin_page(request, "admin/experts/policy.html", "Admission policy", **context)
