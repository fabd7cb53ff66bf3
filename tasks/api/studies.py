from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.access import READER_ROLES, STAFF_ROLES, visible_projects
from compliance.endpoints import Endpoint, ListEndpoint
from compliance.models import Role, User
from core.api import IdField
from tasks.access import access_study
from tasks.api.arms import InProject
from tasks.models import PoolMember, Study
from tasks.services import studies


class StudyChangeSerializer(serializers.ModelSerializer):
    class Meta:
        model = Study
        fields = studies.WRITABLE


class StudySerializer(serializers.ModelSerializer):
    project = IdField(source="project_id")

    class Meta:
        model = Study
        fields = ["id", "project", *studies.WRITABLE, "created_at"]
        read_only_fields = ["created_at"]


class PoolMemberSerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="expert.user.name")

    class Meta:
        model = PoolMember
        fields = ["expert", "name", "quota"]


class JoinSerializer(serializers.Serializer):
    experts = serializers.ListField(source="expert_ids", child=IdField(), min_length=1, max_length=2000)
    quota = serializers.IntegerField(
        required=False, min_value=0, max_value=1_000_000, help_text="The most seats that each may take in one round."
    )


def _visible_studies(user: User, *roles: Role) -> QuerySet[Study]:
    return Study.objects.filter(project__in=visible_projects(user, *roles))


class Studies(ListEndpoint):
    """The studies of the projects on which you are a manager, an auditor or the client."""

    serializer_class = StudySerializer
    filters = InProject

    def rows(self) -> QuerySet[Study]:
        return _visible_studies(self.actor, *READER_ROLES)

    @extend_schema(responses={201: StudySerializer})
    def post(self, request: Request) -> Response:
        """Start a study. It takes the project's default rubric."""
        return self.created(studies.create_study(actor=self.actor, **self.body(StudySerializer)))


class OneStudy(Endpoint):
    serializer_class = StudySerializer

    def get(self, request: Request, study_id: int) -> Response:
        return self.show(get_object_or_404(_visible_studies(self.actor, *READER_ROLES), pk=study_id))

    @extend_schema(request=StudyChangeSerializer)
    def patch(self, request: Request, study_id: int) -> Response:
        access_study(self.actor, study_id)
        return self.show(studies.update_study(actor=self.actor, study_id=study_id, **self.body(StudyChangeSerializer)))


class Pool(ListEndpoint):
    """The experts who may work on the study."""

    serializer_class = PoolMemberSerializer

    def rows(self, study_id: int) -> QuerySet[PoolMember]:
        study = get_object_or_404(_visible_studies(self.actor, *STAFF_ROLES), pk=study_id)
        return study.pool.select_related("expert__user")

    @extend_schema(request=JoinSerializer, responses={204: None})
    def post(self, request: Request, study_id: int) -> Response:
        """Add experts to the pool, or change their quota. Each must still sign the project's NDA."""
        access_study(self.actor, study_id)
        studies.add_to_pool(actor=self.actor, study_id=study_id, **self.body(JoinSerializer))
        return Response(status=204)


class PoolPlace(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, study_id: int, expert_id: int) -> Response:
        """Take an expert out of the pool. Their seats go back to the queue."""
        studies.remove_from_pool(actor=self.actor, study_id=study_id, expert_id=expert_id)
        return Response(status=204)


urlpatterns = [
    path("studies/", Studies.as_view(), name="api_studies"),
    path("studies/<int:study_id>/", OneStudy.as_view(), name="api_study"),
    path("studies/<int:study_id>/pool/", Pool.as_view(), name="api_pool"),
    path("studies/<int:study_id>/pool/<int:expert_id>/", PoolPlace.as_view(), name="api_pool_place"),
]
