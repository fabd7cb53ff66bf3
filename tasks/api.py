from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.endpoints import Endpoint
from compliance.models import Scope
from experts.access import own_expert
from tasks.access import access_assignment
from tasks.models import Assignment, SeatRole, SkipReason
from tasks.queue import Empty, why_nothing
from tasks.services import assignments, claims


class AssignmentSerializer(serializers.ModelSerializer):
    class Meta:
        model = Assignment
        fields = ["id", "role", "status", "claimed_at", "lease_expires_at"]


class ClaimSerializer(serializers.Serializer):
    round = serializers.IntegerField(required=False, min_value=1, max_value=2**62)
    role = serializers.ChoiceField(SeatRole.choices, required=False)


class ClaimResultSerializer(serializers.Serializer):
    assignment = AssignmentSerializer(allow_null=True)
    empty = serializers.ChoiceField(Empty.choices, allow_null=True, help_text="Why there was nothing to claim.")


class SkipSerializer(serializers.Serializer):
    reason = serializers.ChoiceField(SkipReason.choices)
    note = serializers.CharField(required=False, allow_blank=True)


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
    path("claims/", ClaimView.as_view(), name="api_claim"),
    path("assignments/<uuid:assignment_id>/skip/", SkipView.as_view(), name="api_skip"),
]
