from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.improvement import draws
from analytics.improvement.boards import current_board
from analytics.improvement.question import Method, Question
from analytics.models import Allocation, Draw, MinedTrace
from compliance.access import READER_ROLES, access_project
from compliance.endpoints import Endpoint
from compliance.models import Role, Scope
from core.api import IdField
from core.validation import refuse_field


class ImprovementFilters(serializers.Serializer):
    method = serializers.ChoiceField(Method.choices, required=False, help_text="Randomised, if there are such logs.")
    category = serializers.ChoiceField(MinedTrace.Category.choices, required=False)
    since = serializers.DateField(required=False, help_text="With either date, all logs weigh the same.")
    until = serializers.DateField(required=False, help_text="This day is included.")
    arms = serializers.RegexField(r"^[0-9]{1,15}(,[0-9]{1,15})*$", required=False, help_text="Ids, such as `4,7`.")

    def validate_arms(self, ids: str) -> list[int]:
        return [int(arm) for arm in ids.split(",")]


class ImprovementSerializer(serializers.Serializer):
    is_updating = serializers.BooleanField(help_text="A job is working out newer figures. Ask again.")
    computed_at = serializers.DateTimeField(allow_null=True)
    figures = serializers.DictField(allow_null=True, help_text="Described in docs/improvement.md.")


class ArmShareSerializer(serializers.Serializer):
    arm = IdField()
    weight = serializers.IntegerField(min_value=0, max_value=draws.MOST_WEIGHT)
    probability = serializers.FloatField(read_only=True)


class AllocationSerializer(serializers.Serializer):
    arms = ArmShareSerializer(many=True, help_text="Empty when no arms are drawn.")


class DrawRequestSerializer(serializers.Serializer):
    user = serializers.CharField(max_length=200, help_text="Your id for the person. Only a pseudonym is stored.")


class DrawSerializer(serializers.ModelSerializer):
    arm_name = serializers.CharField(source="arm.name")
    model = serializers.CharField(source="arm.model")
    probabilities = serializers.DictField(
        source="allocation.probabilities", child=serializers.FloatField(), help_text="Of each arm, by its id."
    )
    log = serializers.IntegerField(source="log.pk", allow_null=True, help_text="Null until a log cites this draw.")

    class Meta:
        model = Draw
        fields = ["id", "project", "arm", "arm_name", "model", "probability", "probabilities", "drawn_at", "log"]


class Improvement(Endpoint):
    serializer_class = ImprovementSerializer
    filters = ImprovementFilters

    def get(self, request: Request, project_id: int) -> Response:
        """The Net Improvement Rate of the project's logs. A large board is worked out in the background."""
        project = access_project(self.actor, project_id, *READER_ROLES)
        return self.show(current_board(project, Question.checked(project, **self.query)))


class ProjectAllocation(Endpoint):
    serializer_class = AllocationSerializer

    def get(self, request: Request, project_id: int) -> Response:
        """Which arms are being drawn, and how often."""
        return self.shares(draws.current_allocation(access_project(self.actor, project_id, *READER_ROLES)))

    def put(self, request: Request, project_id: int) -> Response:
        """Draw these arms from now on, in proportion to their weights. An empty list stops the draws."""
        access_project(self.actor, project_id, Role.MANAGER)
        shares = self.body(AllocationSerializer)["arms"]
        weights = {share["arm"]: share["weight"] for share in shares}
        if len(weights) < len(shares):
            raise refuse_field("arms", "Give each arm once.")
        return self.shares(draws.set_allocation(actor=self.actor, project_id=project_id, weights=weights))

    def shares(self, allocation: Allocation | None) -> Response:
        arms: list[dict[str, Any]] = []
        if allocation:
            chances = allocation.probabilities.items()
            arms = [{"arm": arm, "weight": allocation.weights[str(arm)], "probability": p} for arm, p in chances]
        return self.show({"arms": arms})


class Draws(Endpoint):
    scope = Scope.DRAW
    serializer_class = DrawSerializer

    @extend_schema(request=DrawRequestSerializer, responses={201: DrawSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        """Draw the arm for one conversation. With an `Idempotency-Key`, a retry gets the same draw."""
        access_project(self.actor, project_id, *draws.DRAWING_ROLES)
        return self.created(draws.draw_arm(actor=self.actor, project_id=project_id, **self.body(DrawRequestSerializer)))


class OneDraw(Endpoint):
    serializer_class = DrawSerializer

    def get(self, request: Request, draw_id: UUID) -> Response:
        return self.show(draws.access_draw(self.actor, draw_id))


urlpatterns = [
    path("projects/<int:project_id>/improvement/", Improvement.as_view(), name="api_improvement"),
    path("projects/<int:project_id>/allocation/", ProjectAllocation.as_view(), name="api_allocation"),
    path("projects/<int:project_id>/draws/", Draws.as_view(), name="api_draws"),
    path("draws/<uuid:draw_id>/", OneDraw.as_view(), name="api_draw"),
]
