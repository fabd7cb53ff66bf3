from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import User
from core.admin import decision
from qa import rules
from qa.admin.reviews import QueueAdmin, in_page_only
from qa.models import CheckRates, Firing, Rule


@admin.register(Rule)
class RuleAdmin(ProjectAdmin):
    about = (
        "When an expert's measure in a project meets the condition, the action is taken, once. "
        "Shares look at the latest 50. A pause or a tier change then waits for a manager."
    )
    when_empty = "A project gets the default rules when its first round opens. You can add your own before that."
    list_display = ["__str__", "project", "min_sample", "is_active"]
    list_filter = [("project", VisibleFilter), "measure", "action", "is_active"]
    list_select_related = ["project"]
    search_fields = ["project__name"]
    ordering = ["project", "pk"]
    fields = ["project", *rules.RULE_FIELDS]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["project"] if obj else []

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        return [("Firings", reverse("admin:qa_firing_changelist")), *super().links(user, row)]

    def create(self, actor: User, project: Any, **values: Any) -> Rule:
        return rules.add_rule(actor=actor, project_id=project.pk, **values)

    def update(self, actor: User, rule: Rule, **changes: Any) -> None:
        rules.update_rule(actor=actor, rule_id=rule.pk, **changes)

    @decision("Switch off", when=lambda rule: rule.is_active, bulk=True)
    def switch_off(self, actor: User, rule: Rule) -> str:
        """Gold rates that it raised go back to normal. A pause still waits for your review."""
        self.update(actor, rule, is_active=False)
        return "The rule is off."

    @decision("Switch on", when=lambda rule: not rule.is_active, bulk=True)
    def switch_on(self, actor: User, rule: Rule) -> str:
        """It is applied to the project's experts at once."""
        self.update(actor, rule, is_active=True)
        return "The rule is on."


@admin.register(Firing)
class FiringAdmin(QueueAdmin):
    about = "Each time that a rule began to hold for an expert, and what it did."
    when_empty = "No rule has fired."
    project_path = "rule__project"
    list_display = ["expert", "action", "summary", "fired_at", "ended_at"]
    list_filter = ["action", ("rule__project", VisibleFilter)]
    list_select_related = ["expert__user"]
    search_fields = ["expert__user__name", "expert__user__email"]
    fields = ["rule", "fired_at", "ended_at", "reviewed_by", "reviewed_at"]
    summary_template = "admin/qa/firing_summary.html"
    queue_key, choices_in_page = "pauses", ("resume", "keep_suspended")

    def is_waiting(self, row: Firing) -> bool:
        return rules.pauses_to_review().filter(pk=row.pk).exists()

    @decision("End the pause", when=in_page_only)
    def resume(self, actor: User, firing: Firing) -> str:
        """They can work again. This rule stays quiet about them until it has ceased to hold."""
        rules.review_pause(actor=actor, firing_id=firing.pk, resume=True)
        return f"{firing.expert} can work again."

    @decision("Keep them suspended", when=in_page_only)
    def keep_suspended(self, actor: User, firing: Firing) -> str:
        """They take no work in any project until a manager reinstates them. They can appeal."""
        rules.review_pause(actor=actor, firing_id=firing.pk, resume=False)
        return f"{firing.expert} stays suspended."


@admin.register(CheckRates)
class CheckRatesAdmin(ProjectAdmin):
    about = "How often a review is gold, and how often a judgment is drawn for a spot check."
    when_empty = "A project gets its rates when its first round opens."
    list_display = ["project", *rules.RATE_FIELDS]
    list_select_related = ["project"]
    search_fields = ["project__name"]
    fields = [*rules.RATE_FIELDS]

    def update(self, actor: User, rates: CheckRates, **changes: int) -> None:
        rules.set_rates(actor=actor, project_id=rates.project_id, **changes)
