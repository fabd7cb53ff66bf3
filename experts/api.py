from typing import Any

from django.db.models import Prefetch, QuerySet
from django.urls import path
from rest_framework import serializers

from compliance.access import require_manager
from compliance.endpoints import ListEndpoint
from core.api import PageFilters
from experts.models import Expert, Stack, Tier


class StackField(serializers.CharField):
    """A stack, by its name in any case."""

    def run_validation(self, data: Any = serializers.empty) -> Any:
        name = super().run_validation(data)
        if stack := Stack.objects.filter(name__iexact=name[:200]).first():
            return stack
        known = ", ".join(Stack.objects.values_list("name", flat=True)[:30])
        raise serializers.ValidationError(f"There is no such stack. Use one of: {known}.")


class TierSerializer(serializers.ModelSerializer):
    stack = StackField()

    class Meta:
        model = Tier
        fields = ["stack", "level"]


class ExpertSerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="user.name")
    email = serializers.CharField(source="user.email")
    tiers = TierSerializer(many=True)

    class Meta:
        model = Expert
        fields = ["id", "name", "email", "status", "clearance", "tiers"]


class ExpertFilters(PageFilters):
    status = serializers.ChoiceField(Expert.Status.choices, required=False)
    email = serializers.CharField(source="user__email__iexact", max_length=254, required=False)


class Experts(ListEndpoint):
    """The workforce, for managers."""

    serializer_class = ExpertSerializer
    filters = ExpertFilters

    def rows(self) -> QuerySet[Expert]:
        require_manager(self.actor)
        tiers = Prefetch("tiers", Tier.objects.current().select_related("stack"))
        return Expert.objects.exclude(status=Expert.Status.IMPORTED).select_related("user").prefetch_related(tiers)


urlpatterns = [path("experts/", Experts.as_view(), name="api_experts")]
