from typing import Any

from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.access import STAFF_ROLES
from compliance.endpoints import Endpoint, ListEndpoint
from compliance.models import User
from core.api import BoundedJSONParser, IdField, PageFilters, ReasonSerializer
from harness.funnel import funnel_of
from harness.models.curation import Candidate, CuratedTask, Repository
from harness.services import candidates, repositories
from tasks.access import access_task


class RepositoryChangeSerializer(serializers.ModelSerializer):
    bundle = serializers.FileField(write_only=True, required=False, help_text="A git bundle, sent as multipart.")

    class Meta:
        model = Repository
        fields = [*repositories.WRITABLE, "bundle"]
        validators: list[Any] = []


class RepositorySerializer(RepositoryChangeSerializer):
    project = IdField(source="project_id")

    class Meta(RepositoryChangeSerializer.Meta):
        fields = ["id", "project", *RepositoryChangeSerializer.Meta.fields, "created_at"]
        read_only_fields = ["created_at"]


class CommandsSerializer(serializers.ModelSerializer):
    class Meta:
        model = Candidate
        fields = list(Candidate.COMMAND_FIELDS)


class CheckAgainSerializer(CommandsSerializer):
    on_parent = serializers.BooleanField(required=False)

    class Meta(CommandsSerializer.Meta):
        fields = [*Candidate.COMMAND_FIELDS, "on_parent"]


class NewCandidateSerializer(serializers.Serializer):
    repository = IdField(source="repository_id")
    prompt = serializers.CharField()
    commit = serializers.CharField(max_length=200)
    on_parent = serializers.BooleanField(default=False, help_text="Start from its parent, not from the current code.")
    reference_arm = IdField(source="reference_arm_id", required=False, allow_null=True, help_text="That wrote it.")


class CandidateSerializer(serializers.ModelSerializer):
    status = serializers.CharField(help_text=", ".join(Candidate.Status.values))
    fail_to_pass = serializers.SerializerMethodField()
    pass_to_pass = serializers.SerializerMethodField()

    class Meta:
        model = Candidate
        fields = [
            *("id", "project", "repository", "task", "title", "prompt", "commit", "base", "reference_arm"),
            *("status", "stage", "cause", "reason", "fail_to_pass", "pass_to_pass", "excluded", "decided_by"),
            *("revision", "checked_at", "created_at"),
        ]

    def get_fail_to_pass(self, candidate: Any) -> list[str]:
        return [test for task in candidate.current for test in task.fail_to_pass]

    def get_pass_to_pass(self, candidate: Any) -> list[str]:
        return [test for task in candidate.current for test in task.pass_to_pass]


class FunnelReasonSerializer(serializers.Serializer):
    cause = serializers.CharField()
    count = serializers.IntegerField()


class FunnelStageSerializer(serializers.Serializer):
    stage = serializers.CharField()
    entered = serializers.IntegerField()
    rejected = serializers.IntegerField()
    reasons = FunnelReasonSerializer(many=True)


class FunnelSerializer(serializers.Serializer):
    statuses = serializers.DictField(child=serializers.IntegerField())
    stages = FunnelStageSerializer(many=True)


class RepositoryFilters(PageFilters):
    project = IdField(required=False)


class FunnelFilters(serializers.Serializer):
    project = IdField(required=False)
    repository = IdField(required=False)


class CandidateFilters(FunnelFilters, PageFilters):
    status = serializers.ChoiceField(Candidate.Status.values, required=False)


def _shown_candidates(user: User) -> QuerySet[Candidate]:
    current = CuratedTask.objects.filter(is_current=True).only("candidate", "fail_to_pass", "pass_to_pass")
    rows = candidates.visible_candidates(user, *STAFF_ROLES).defer("output", "relevant_by")
    return rows.prefetch_related(Prefetch("versions", current, to_attr="current"))


class Repositories(ListEndpoint):
    """The repositories of the projects that you manage or audit."""

    serializer_class = RepositorySerializer
    filters = RepositoryFilters
    parser_classes = [BoundedJSONParser, MultiPartParser]

    def rows(self) -> QuerySet[Repository]:
        return repositories.visible_repositories(self.actor, *STAFF_ROLES)

    @extend_schema(responses={201: RepositorySerializer})
    def post(self, request: Request) -> Response:
        """Add a repository, with a bundle or a path that the operator allows."""
        return self.created(repositories.create_repository(actor=self.actor, **self.body(RepositorySerializer)))


class OneRepository(Endpoint):
    serializer_class = RepositorySerializer
    parser_classes = [BoundedJSONParser, MultiPartParser]

    def get(self, request: Request, repository_id: int) -> Response:
        return self.show(repositories.access_repository(self.actor, repository_id, *STAFF_ROLES))

    @extend_schema(request=RepositoryChangeSerializer)
    def patch(self, request: Request, repository_id: int) -> Response:
        """Send a newer bundle, or change the commands. Its accepted tasks are then checked again."""
        repositories.access_repository(self.actor, repository_id)
        changes = self.body(RepositoryChangeSerializer)
        return self.show(repositories.update_repository(actor=self.actor, repository_id=repository_id, **changes))


class RefreshRepository(Endpoint):
    serializer_class = RepositorySerializer

    @extend_schema(request=None, responses={202: RepositorySerializer})
    def post(self, request: Request, repository_id: int) -> Response:
        """Check its accepted tasks again if the code has moved, as the schedule does each day."""
        candidates.refresh(actor=self.actor, repository_id=repository_id)
        return self.show(repositories.access_repository(self.actor, repository_id), 202)


class CandidateEndpoint(Endpoint):
    serializer_class = CandidateSerializer

    def show_candidate(self, candidate_id: int, status: int = 200) -> Response:
        return self.show(get_object_or_404(_shown_candidates(self.actor), pk=candidate_id), status)


class Candidates(CandidateEndpoint, ListEndpoint):
    """What was sent to curation in the projects that you manage or audit."""

    filters = CandidateFilters

    def rows(self) -> QuerySet[Candidate]:
        return _shown_candidates(self.actor)

    @extend_schema(request=NewCandidateSerializer, responses={202: CandidateSerializer})
    def post(self, request: Request) -> Response:
        """Curate a prompt and the commit that answered it."""
        values = self.body(NewCandidateSerializer)
        return self.show_candidate(candidates.add_candidate(actor=self.actor, **values).pk, 202)


class OneCandidate(CandidateEndpoint):
    def get(self, request: Request, candidate_id: int) -> Response:
        """Ask until the status is no longer `waiting` or `running`."""
        return self.show_candidate(candidate_id)


class CheckAgain(CandidateEndpoint):
    @extend_schema(request=CheckAgainSerializer, responses={202: CandidateSerializer})
    def post(self, request: Request, candidate_id: int) -> Response:
        """Take it through every stage again. The commands are for a candidate that came from a task's snapshot."""
        candidates.access_candidate(self.actor, candidate_id)
        candidates.check_again(actor=self.actor, candidate_id=candidate_id, **self.body(CheckAgainSerializer))
        return self.show_candidate(candidate_id, 202)


class Retire(CandidateEndpoint):
    @extend_schema(request=ReasonSerializer)
    def post(self, request: Request, candidate_id: int) -> Response:
        """Leave an accepted task out of new benchmarks."""
        candidates.access_candidate(self.actor, candidate_id)
        candidates.retire(actor=self.actor, candidate_id=candidate_id, **self.body(ReasonSerializer))
        return self.show_candidate(candidate_id)


class CurateTask(CandidateEndpoint):
    @extend_schema(request=CommandsSerializer, responses={202: CandidateSerializer})
    def post(self, request: Request, task_id: int) -> Response:
        """Send a task that has a snapshot and an accepted change to curation."""
        access_task(self.actor, task_id)
        candidate = candidates.send_task(actor=self.actor, task_id=task_id, **self.body(CommandsSerializer))
        return self.show_candidate(candidate.pk, 202)


class CurationFunnel(Endpoint):
    serializer_class = FunnelSerializer
    filters = FunnelFilters

    def get(self, request: Request) -> Response:
        """How many candidates each stage took in and rejected, and why."""
        return self.show(funnel_of(candidates.visible_candidates(self.actor, *STAFF_ROLES).filter(**self.query)))


urlpatterns = [
    path("repositories/", Repositories.as_view(), name="api_repositories"),
    path("repositories/<int:repository_id>/", OneRepository.as_view(), name="api_repository"),
    path("repositories/<int:repository_id>/refresh/", RefreshRepository.as_view(), name="api_refresh_repository"),
    path("candidates/", Candidates.as_view(), name="api_candidates"),
    path("candidates/funnel/", CurationFunnel.as_view(), name="api_curation_funnel"),
    path("candidates/<int:candidate_id>/", OneCandidate.as_view(), name="api_candidate"),
    path("candidates/<int:candidate_id>/check/", CheckAgain.as_view(), name="api_check_candidate"),
    path("candidates/<int:candidate_id>/retire/", Retire.as_view(), name="api_retire_candidate"),
    path("tasks/<int:task_id>/curate/", CurateTask.as_view(), name="api_curate_task"),
]
