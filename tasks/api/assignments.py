from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.endpoints import Endpoint, ListEndpoint
from compliance.models import Scope
from core.api import IdField, PageFilters
from experts.access import own_expert
from tasks.access import access_assignment, own_assignments
from tasks.models import Assignment, SeatRole, SkipReason, Task
from tasks.queue import Empty, why_nothing
from tasks.services import assignments, claims
from tasks.services.arms import reveal_arms


class AssignmentSerializer(serializers.ModelSerializer):
    round = serializers.IntegerField(source="task.round_id")

    class Meta:
        model = Assignment
        fields = ["id", "round", "role", "status", "claimed_at", "lease_expires_at"]


class AssignmentFilters(PageFilters):
    round = IdField(source="task__round", required=False)
    role = serializers.ChoiceField(SeatRole.choices, required=False)
    status = serializers.ChoiceField(Assignment.Status.choices, required=False)


class ArmAccessSerializer(serializers.Serializer):
    codename = serializers.CharField()
    instructions = serializers.CharField()
    endpoint = serializers.CharField()
    model_alias = serializers.CharField()
    key = serializers.CharField()


class ClaimSerializer(serializers.Serializer):
    round = IdField(required=False)
    role = serializers.ChoiceField(SeatRole.choices, required=False)


class ClaimResultSerializer(serializers.Serializer):
    assignment = AssignmentSerializer(allow_null=True)
    empty = serializers.ChoiceField(Empty.choices, allow_null=True, help_text="Why there was nothing to claim.")


class SkipSerializer(serializers.Serializer):
    reason = serializers.ChoiceField(SkipReason.choices)
    note = serializers.CharField(required=False, allow_blank=True)


class Assignments(ListEndpoint):
    """Your assignments, the newest first."""

    scope = Scope.WORK
    serializer_class = AssignmentSerializer
    filters = AssignmentFilters
    ordering = ("-claimed_at", "pk")

    def rows(self) -> QuerySet[Assignment]:
        heavy = [f"task__{name}" for name in Task.HEAVY_FIELDS]
        return own_assignments(self.actor).select_related("task").defer(*heavy)


class OneAssignment(Endpoint):
    scope = Scope.WORK
    serializer_class = AssignmentSerializer

    def get(self, request: Request, assignment_id: UUID) -> Response:
        return self.show(get_object_or_404(own_assignments(self.actor), pk=assignment_id))


class AssignmentArms(Endpoint):
    scope = Scope.WORK

    @extend_schema(responses=ArmAccessSerializer(many=True))
    def get(self, request: Request, assignment_id: UUID) -> Response:
        """How an owner reaches each arm, in the order to run them. Each look is audited."""
        return Response(ArmAccessSerializer(reveal_arms(actor=self.actor, assignment_id=assignment_id), many=True).data)


class ClaimView(Endpoint):
    scope = Scope.WORK

    @extend_schema(
        request=ClaimSerializer,
        responses={200: ClaimResultSerializer, 201: ClaimResultSerializer},
    )
    def post(self, request: Request) -> Response:
        """Lease the next seat that your tiers allow: 201 with the assignment, or 200 with why there is none."""
        user, wanted = self.actor, self.body(ClaimSerializer)
        round_id = wanted.get("round")
        assignment = claims.claim_seat(actor=user, round_id=round_id, role=wanted.get("role"))
        result = {"assignment": assignment, "empty": None if assignment else why_nothing(own_expert(user), round_id)}
        return Response(ClaimResultSerializer(result).data, status=201 if assignment else 200)


class SkipView(Endpoint):
    scope = Scope.WORK

    @extend_schema(request=SkipSerializer, responses={204: None})
    def post(self, request: Request, assignment_id: UUID) -> Response:
        """Give the seat back. The task is never offered to you again."""
        access_assignment(self.actor, assignment_id)
        assignments.skip_assignment(actor=self.actor, assignment_id=assignment_id, **self.body(SkipSerializer))
        return Response(status=204)


urlpatterns = [
    path("assignments/", Assignments.as_view(), name="api_assignments"),
    path("assignments/<uuid:assignment_id>/", OneAssignment.as_view(), name="api_assignment"),
    path("assignments/<uuid:assignment_id>/arms/", AssignmentArms.as_view(), name="api_assignment_arms"),
    path("claims/", ClaimView.as_view(), name="api_claim"),
    path("assignments/<uuid:assignment_id>/skip/", SkipView.as_view(), name="api_skip"),
]
