from typing import Any

from django.contrib import admin
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from experts.models import LEVELS, Expert, Stack, Tier
from experts.queue import NEEDS, need_conditions


class ConditionFilter(admin.SimpleListFilter):
    """Its choices are fixed. A value that is not among them matches nothing."""

    def condition(self, request: HttpRequest, value: str) -> Any:
        raise NotImplementedError

    def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
        value = self.value()
        if value is None:
            return queryset
        is_offered = value in {str(choice) for choice, _ in self.lookup_choices}
        return queryset.filter(self.condition(request, value)) if is_offered else queryset.none()


class NeedsFilter(ConditionFilter):
    title, parameter_name = "decision needed", "needs"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(NEEDS.items())

    def condition(self, request: HttpRequest, value: str) -> Any:
        return need_conditions()[value]


class StackFilter(ConditionFilter):
    title = parameter_name = "stack"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(stack.pk), stack.name) for stack in Stack.objects.all()]

    def condition(self, request: HttpRequest, value: str) -> Any:
        listed = Expert.stacks.through.objects.filter(stack=int(value), expert=OuterRef("pk"))
        return Exists(listed) | Exists(Tier.objects.current().filter(stack=int(value), expert=OuterRef("pk")))


class TierFilter(ConditionFilter):
    """In the stack that the stack filter names, or else in any."""

    title = parameter_name = "tier"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(str(level), f"{level} or higher" if level < LEVELS[-1] else str(level)) for level in LEVELS]

    def condition(self, request: HttpRequest, value: str) -> Any:
        tiers = Tier.objects.current().filter(expert=OuterRef("pk"), level__gte=value)
        stack = request.GET.get("stack", "")
        return Exists(tiers.filter(stack=int(stack)) if stack.isdecimal() and len(stack) < 18 else tiers)


class AvailabilityFilter(ConditionFilter):
    title = parameter_name = "availability"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [
            ("working", "Active or on probation"),
            ("full", "Full-time"),
            ("part", "Part-time"),
            ("away", "Away today"),
            ("invited", "Invitation not accepted"),
        ]

    def condition(self, request: HttpRequest, value: str) -> Any:
        return {
            "working": Q(status__in=Expert.WORKING),
            "full": Q(hours_a_week=None),
            "part": Q(hours_a_week__isnull=False),
            "away": Q(away_until__gt=timezone.now().date()),
            "invited": Q(user__password__startswith=UNUSABLE_PASSWORD_PREFIX),
        }[value]


class UnpricedFilter(ConditionFilter):
    title, parameter_name = "decision needed", "needs"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("rate", "Work done with no rate")]

    def condition(self, request: HttpRequest, value: str) -> Any:
        return Q(kind="unpriced", correction=None)
