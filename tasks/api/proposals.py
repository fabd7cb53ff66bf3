from typing import Any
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
from tasks.access import pooled_rounds
from tasks.api.tasks import TaskDescriptionSerializer
from tasks.checklist import QUESTIONS
from tasks.models import Round, SeatRole, Task
from tasks.services import intake, proposals


class OpenRoundSerializer(serializers.ModelSerializer):
    study = serializers.CharField(source="study.name")
    mode = serializers.CharField(source="study.mode")

    class Meta:
        model = Round
        fields = ["id", "study", "mode", "number", "deadline"]


class ChecklistSerializer(serializers.Serializer):
    def get_fields(self) -> dict[str, Any]:
        return {
            name: serializers.ChoiceField(list(enumerate(answers)), help_text=question)
            for name, (question, answers) in QUESTIONS.items()
        }


class ProposalSerializer(TaskDescriptionSerializer):
    code_source = serializers.CharField(max_length=500, help_text="Where the code comes from.")
    rights = serializers.ChoiceField(Task.Rights.choices)
    checklist = ChecklistSerializer(help_text="It suggests the difficulty.")
    is_fresh = serializers.BooleanField(required=False, help_text="Overrules a `near_duplicate` refusal.")

    class Meta(TaskDescriptionSerializer.Meta):
        fields = [*intake.DESCRIPTION, "checklist", "is_fresh"]


class ProposedSerializer(serializers.ModelSerializer):
    assignment = serializers.SerializerMethodField(help_text="Yours as its owner. Null if it must be graded first.")

    class Meta:
        model = Task
        fields = ["id", "title", "difficulty", "grade", "assignment"]

    def get_assignment(self, task: Task) -> UUID | None:
        return task.assignments.filter(role=SeatRole.OWNER).values_list("pk", flat=True).first()


class OpenRounds(ListEndpoint):
    """The open rounds in which you may propose tasks and claim seats."""

    scope = Scope.WORK
    serializer_class = OpenRoundSerializer

    def rows(self) -> QuerySet[Round]:
        return pooled_rounds(self.actor).select_related("study")


class Proposals(Endpoint):
    scope = Scope.WORK
    serializer_class = ProposedSerializer

    @extend_schema(request=ProposalSerializer, responses={201: ProposedSerializer})
    def post(self, request: Request, round_id: int) -> Response:
        """Bring a task of your own, and become its owner."""
        get_object_or_404(pooled_rounds(self.actor), pk=round_id)
        return self.created(
            proposals.propose_task(actor=self.actor, round_id=round_id, **self.body(ProposalSerializer))
        )


urlpatterns = [
    path("open-rounds/", OpenRounds.as_view(), name="api_open_rounds"),
    path("open-rounds/<int:round_id>/proposals/", Proposals.as_view(), name="api_proposals"),
]
