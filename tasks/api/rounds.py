from django.db.models import Count, Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.access import READER_ROLES
from compliance.endpoints import Endpoint, ListEndpoint
from compliance.models import User
from core.api import IdField, ReasonSerializer
from tasks.access import access_arm, access_round, visible_rounds
from tasks.api.arms import InProject
from tasks.models import Round, RoundArm, Task
from tasks.services import closing, rounds


class PinnedArmSerializer(serializers.ModelSerializer):
    id = serializers.IntegerField(source="arm_id")
    name = serializers.CharField(source="arm.name")

    class Meta:
        model = RoundArm
        fields = ["id", "name", "is_anchor"]


class RoundSerializer(serializers.ModelSerializer):
    arms = PinnedArmSerializer(source="pinned_arms", many=True)

    class Meta:
        model = Round
        fields = [
            *["id", "project", "study", "number", "status", "arms", "deadline", "target_tasks"],
            *["opened_at", "closed_at", "released_at", "imported_from"],
        ]


class RoundProgressSerializer(RoundSerializer):
    tasks = serializers.SerializerMethodField(help_text="How many tasks are at each station. Gold is left out.")

    class Meta(RoundSerializer.Meta):
        fields = [*RoundSerializer.Meta.fields, "tasks"]

    def get_tasks(self, round: Round) -> dict[str, int]:
        counts = round.tasks.filter(purpose=Task.Purpose.WORK).values_list("station").annotate(Count("pk"))
        return dict.fromkeys(Task.Station.values, 0) | dict(counts)


class RoundChangeSerializer(serializers.ModelSerializer):
    class Meta:
        model = Round
        fields = ["deadline", "target_tasks"]


class NewRoundSerializer(serializers.ModelSerializer):
    study = IdField(source="study_id")
    candidates = serializers.ListField(child=IdField(), max_length=3, help_text="The ids of the arms under test.")
    anchor = IdField(required=False, allow_null=True, help_text="The id of the reference arm.")

    class Meta:
        model = Round
        fields = ["study", "candidates", "anchor", "deadline", "target_tasks"]


class CloseSerializer(serializers.Serializer):
    unfinished = serializers.ChoiceField(closing.Unfinished.choices, required=False, help_text="If any task is.")


class RoundFilters(InProject):
    study = IdField(required=False)
    status = serializers.ChoiceField(Round.Status.choices, required=False)


def _readable_rounds(user: User) -> QuerySet[Round]:
    arms = Prefetch("pinned_arms", RoundArm.objects.select_related("arm"))
    return visible_rounds(user, *READER_ROLES).prefetch_related(arms)


class Rounds(ListEndpoint):
    """The rounds of the projects on which you are a manager, an auditor or the client."""

    serializer_class = RoundSerializer
    filters = RoundFilters

    def rows(self) -> QuerySet[Round]:
        return _readable_rounds(self.actor)

    @extend_schema(request=NewRoundSerializer, responses={201: RoundSerializer})
    def post(self, request: Request) -> Response:
        """Add the study's next round, as a draft."""
        values = self.body(NewRoundSerializer)
        values["candidates"] = [access_arm(self.actor, arm_id) for arm_id in values["candidates"]]
        values["anchor"] = values.get("anchor") and access_arm(self.actor, values["anchor"])
        return self.created(rounds.create_round(actor=self.actor, **values))


class RoundEndpoint(Endpoint):
    serializer_class = RoundProgressSerializer


class OneRound(RoundEndpoint):
    def get(self, request: Request, round_id: int) -> Response:
        """The round, and how far its tasks have come."""
        return self.show(get_object_or_404(_readable_rounds(self.actor), pk=round_id))

    @extend_schema(request=RoundChangeSerializer)
    def patch(self, request: Request, round_id: int) -> Response:
        access_round(self.actor, round_id)
        return self.show(rounds.update_round(actor=self.actor, round_id=round_id, **self.body(RoundChangeSerializer)))


class OpenRound(RoundEndpoint):
    @extend_schema(request=None)
    def post(self, request: Request, round_id: int) -> Response:
        """Open a draft to its study's pool."""
        return self.show(rounds.open_round(actor=self.actor, round_id=round_id))


class CloseRound(RoundEndpoint):
    @extend_schema(request=CloseSerializer)
    def post(self, request: Request, round_id: int) -> Response:
        """Close the round. Its unfinished tasks are dropped, or carried over to the next."""
        access_round(self.actor, round_id)
        return self.show(closing.close_round(actor=self.actor, round_id=round_id, **self.body(CloseSerializer)))


class ReopenRound(RoundEndpoint):
    @extend_schema(request=ReasonSerializer)
    def post(self, request: Request, round_id: int) -> Response:
        """Reopen a closed or released round, for more judgments or a correction."""
        access_round(self.actor, round_id)
        return self.show(rounds.reopen_round(actor=self.actor, round_id=round_id, **self.body(ReasonSerializer)))


urlpatterns = [
    path("rounds/", Rounds.as_view(), name="api_rounds"),
    path("rounds/<int:round_id>/", OneRound.as_view(), name="api_round"),
    path("rounds/<int:round_id>/open/", OpenRound.as_view(), name="api_open_round"),
    path("rounds/<int:round_id>/close/", CloseRound.as_view(), name="api_close_round"),
    path("rounds/<int:round_id>/reopen/", ReopenRound.as_view(), name="api_reopen_round"),
]
