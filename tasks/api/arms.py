from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.access import STAFF_ROLES, visible_projects
from compliance.endpoints import Endpoint, ListEndpoint
from compliance.models import User
from core.api import IdField, PageFilters
from tasks.access import access_arm
from tasks.models import Arm
from tasks.services import arms


class ArmChangeSerializer(serializers.ModelSerializer):
    replaces = IdField(source="replaces_id", required=False, allow_null=True, help_text="The previous version.")
    key = serializers.CharField(write_only=True, required=False, help_text="Stored encrypted, and never shown here.")

    class Meta:
        model = Arm
        fields = [*arms.WRITABLE, "key"]


class ArmSerializer(ArmChangeSerializer):
    project = IdField(source="project_id")

    class Meta:
        model = Arm
        fields = ["id", "project", *ArmChangeSerializer.Meta.fields, "created_at"]
        read_only_fields = ["created_at"]


class InProject(PageFilters):
    project = IdField(required=False)


def _visible_arms(user: User) -> QuerySet[Arm]:
    return Arm.objects.filter(project__in=visible_projects(user, *STAFF_ROLES))


def _with_older_arm(user: User, values: dict[str, Any]) -> dict[str, Any]:
    if "replaces_id" in values:
        older = values.pop("replaces_id")
        values["replaces"] = older and access_arm(user, older)
    return values


class Arms(ListEndpoint):
    """The arms of the projects that you manage or audit."""

    serializer_class = ArmSerializer
    filters = InProject

    def rows(self) -> QuerySet[Arm]:
        return _visible_arms(self.actor)

    @extend_schema(responses={201: ArmSerializer})
    def post(self, request: Request) -> Response:
        """Add an arm: a model, its version, harness and settings together."""
        return self.created(arms.create_arm(actor=self.actor, **_with_older_arm(self.actor, self.body(ArmSerializer))))


class OneArm(Endpoint):
    serializer_class = ArmSerializer

    def get(self, request: Request, arm_id: int) -> Response:
        return self.show(get_object_or_404(_visible_arms(self.actor), pk=arm_id))

    @extend_schema(request=ArmChangeSerializer)
    def patch(self, request: Request, arm_id: int) -> Response:
        """Once an arm has been run, what defines it is fixed. A new endpoint clears its key."""
        access_arm(self.actor, arm_id)
        changes = _with_older_arm(self.actor, self.body(ArmChangeSerializer))
        return self.show(arms.update_arm(actor=self.actor, arm_id=arm_id, **changes))


urlpatterns = [
    path("arms/", Arms.as_view(), name="api_arms"),
    path("arms/<int:arm_id>/", OneArm.as_view(), name="api_arm"),
]
