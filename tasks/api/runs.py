"""An owner's runs, for scripts."""

from typing import Any
from uuid import UUID

from django.http import Http404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.endpoints import Endpoint
from compliance.models import Scope, User
from core.api import BoundedJSONParser
from tasks.access import access_assignment, access_run
from tasks.models import Run, SeatRole
from tasks.run_sheet import run_entries
from tasks.services import run_uploads, runs


class RemovalSerializer(serializers.Serializer):
    kind = serializers.CharField()
    hint = serializers.CharField()
    count = serializers.IntegerField()
    steps = serializers.ListField(child=serializers.IntegerField(), help_text="The first few that held it.")


class TraceSummarySerializer(serializers.Serializer):
    format = serializers.CharField()
    steps = serializers.IntegerField()
    human_turns = serializers.IntegerField(allow_null=True)
    tool_calls = serializers.IntegerField(allow_null=True)
    failed_tool_calls = serializers.IntegerField(allow_null=True)
    removals = RemovalSerializer(many=True)


class OwnRunSerializer(serializers.Serializer):
    position = serializers.IntegerField(source="run.position")
    codename = serializers.CharField(source="run.arm.codename")
    attempt = serializers.IntegerField(source="run.attempt")
    outcome = serializers.CharField(source="run.outcome", help_text="Empty until the run has ended.")
    note = serializers.CharField(source="run.note")
    is_being_read = serializers.BooleanField(source="run.is_being_read", help_text="Ask again until it is false.")
    refusal = serializers.CharField(help_text="Why the last trace file could not be read, or empty.")
    trace = TraceSummarySerializer(source="summary", allow_null=True)
    warnings = serializers.ListField(child=serializers.CharField())


class RunReportSerializer(serializers.Serializer):
    trace = serializers.FileField(required=False, allow_empty_file=True)
    outcome = serializers.ChoiceField(Run.Outcome.choices, required=False)
    note = serializers.CharField(required=False, allow_blank=True)
    diff = serializers.FileField(required=False, allow_empty_file=True)
    test_output = serializers.FileField(required=False, allow_empty_file=True)


def _described(user: User, assignment_id: UUID) -> Any:
    assignment = access_assignment(user, assignment_id)
    if assignment.role != SeatRole.OWNER:
        raise Http404
    return OwnRunSerializer(run_entries(assignment), many=True).data


def _described_at(user: User, assignment_id: UUID, position: int) -> Any:
    return next(run for run in _described(user, assignment_id) if run["position"] == position)


class RunsView(Endpoint):
    scope = Scope.WORK

    @extend_schema(operation_id="assignments_runs_list", responses=OwnRunSerializer(many=True))
    def get(self, request: Request, assignment_id: UUID) -> Response:
        """Your runs of a task that you own, in the order in which to make them."""
        return Response(_described(self.actor, assignment_id))


class RunView(Endpoint):
    scope = Scope.WORK
    parser_classes = [MultiPartParser, BoundedJSONParser]

    @extend_schema(responses={200: OwnRunSerializer})
    def get(self, request: Request, assignment_id: UUID, position: int) -> Response:
        """One run, with what was read from its trace and what was removed."""
        access_run(self.actor, assignment_id, position)
        return Response(_described_at(self.actor, assignment_id, position))

    @extend_schema(request=RunReportSerializer, responses={200: OwnRunSerializer, 202: OwnRunSerializer})
    def post(self, request: Request, assignment_id: UUID, position: int) -> Response:
        """Send a run's files and how it ended. What you leave out stays. 202 while the trace is being read."""
        access_run(self.actor, assignment_id, position)
        report = self.body(RunReportSerializer)
        run_uploads.report_run(actor=self.actor, assignment_id=assignment_id, position=position, **report)
        run = _described_at(self.actor, assignment_id, position)
        return Response(run, status=202 if run["is_being_read"] else 200)


class RetryView(Endpoint):
    scope = Scope.WORK

    @extend_schema(request=None, responses={201: OwnRunSerializer})
    def post(self, request: Request, assignment_id: UUID, position: int) -> Response:
        """Start another attempt after an infrastructure failure. The failed one is kept."""
        runs.retry_run(actor=self.actor, assignment_id=assignment_id, position=position)
        return Response(_described_at(self.actor, assignment_id, position), status=201)


urlpatterns = [
    path("assignments/<uuid:assignment_id>/runs/", RunsView.as_view(), name="api_own_runs"),
    path("assignments/<uuid:assignment_id>/runs/<int:position>/", RunView.as_view(), name="api_own_run"),
    path("assignments/<uuid:assignment_id>/runs/<int:position>/retry/", RetryView.as_view(), name="api_retry_run"),
]
