from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.access import READER_ROLES, STAFF_ROLES, access_project, visible_projects
from compliance.endpoints import Endpoint, ListEndpoint
from compliance.models import Role
from core.api import IdField, PageFilters
from core.validation import refuse_field
from harness.models import Workflow, WorkflowRun
from harness.services.workflows import managing
from harness.services.workflows.access import access_run, access_workflow, visible_workflows, with_results
from harness.services.workflows.reports import workflow_report
from harness.views.workflows.pages import stage_table
from harness.workflows.results import describe_run


class WorkflowSerializer(serializers.ModelSerializer):
    stages = serializers.SerializerMethodField(help_text="As declared; once checked, also `reference` and `floor`.")

    class Meta:
        model = Workflow
        fields = [
            "id",
            "project",
            "name",
            "version",
            "description",
            "digest",
            "status",
            "stages",
            "is_shared",
            "created_at",
        ]

    def get_stages(self, workflow: Workflow) -> list[dict[str, Any]]:
        return stage_table(workflow)


class NewWorkflowSerializer(serializers.Serializer):
    archive = serializers.FileField(required=False, help_text="A ZIP of the workflow's folder.")
    example = serializers.ChoiceField(["compiler"], required=False, help_text="In place of a ZIP.")


class WorkflowChangeSerializer(serializers.Serializer):
    is_shared = serializers.BooleanField(help_text="Whether the client sees it, with its runs and results.")


class WorkflowCheckSerializer(serializers.Serializer):
    status = serializers.CharField()
    problems = serializers.ListField(child=serializers.CharField())
    warnings = serializers.ListField(child=serializers.CharField())


class WorkflowRunSerializer(serializers.ModelSerializer):
    results = serializers.SerializerMethodField(help_text="The figures that `jurybox workflow run --json` prints.")
    void_reason = serializers.SerializerMethodField(help_text="It may quote a grader, so a client gets null.")

    class Meta:
        model = WorkflowRun
        fields = ["id", "workflow", "arm", "mode", "status", "void_reason", "results", "created_at", "ended_at"]

    @cached_property
    def staff_projects(self) -> set[int]:
        return set(visible_projects(self.context["request"].user, *STAFF_ROLES).values_list("pk", flat=True))

    def get_void_reason(self, run: WorkflowRun) -> str | None:
        return run.void_reason if run.void_reason and run.project_id in self.staff_projects else None

    def get_results(self, run: WorkflowRun) -> dict[str, Any]:
        return describe_run(run.workflow.plan, run.mode, run.results)


class NewWorkflowRunsSerializer(serializers.Serializer):
    arms = serializers.ListField(child=IdField(), source="arm_ids", max_length=managing.MOST_NEW_RUNS)
    modes = serializers.ListField(child=serializers.ChoiceField(WorkflowRun.Mode.choices), max_length=2)
    attempts = serializers.IntegerField(min_value=1, max_value=managing.MOST_ATTEMPTS, default=3)


class StartedWorkflowRunsSerializer(serializers.Serializer):
    runs = serializers.ListField(child=serializers.IntegerField())


class WorkflowReportSerializer(serializers.Serializer):
    runs = serializers.DictField(child=serializers.IntegerField(), help_text="How many there are of each status.")
    arms = serializers.ListField(
        child=serializers.DictField(), help_text="Each figure has `estimate`, `low`, `high`, `n` and `reason`."
    )


class WorkflowRunFilters(PageFilters):
    arm = IdField(required=False)
    mode = serializers.ChoiceField(WorkflowRun.Mode.choices, required=False)
    status = serializers.ChoiceField(WorkflowRun.Status.choices, required=False)


class Workflows(ListEndpoint):
    """A project's workflows. A client gets those that were shared."""

    serializer_class = WorkflowSerializer
    parser_classes = [MultiPartParser]

    def rows(self, project_id: int) -> QuerySet[Workflow]:
        return visible_workflows(self.actor).filter(project=access_project(self.actor, project_id, *READER_ROLES))

    @extend_schema(request=NewWorkflowSerializer, responses={201: WorkflowSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        """Add a workflow. A worker then checks it, and runs may be asked for meanwhile."""
        access_project(self.actor, project_id, Role.MANAGER)
        body = self.body(NewWorkflowSerializer)
        if bool(body.get("archive")) == bool(body.get("example")):
            raise refuse_field("archive", "Send either `archive` or `example`.")
        return self.created(managing.add_workflow(actor=self.actor, project_id=project_id, archive=body.get("archive")))


class OneWorkflow(Endpoint):
    serializer_class = WorkflowSerializer

    def get(self, request: Request, workflow_id: int) -> Response:
        return self.show(access_workflow(self.actor, workflow_id))

    @extend_schema(request=WorkflowChangeSerializer)
    def patch(self, request: Request, workflow_id: int) -> Response:
        workflow = access_workflow(self.actor, workflow_id, Role.MANAGER)
        if changes := self.body(WorkflowChangeSerializer):
            workflow = managing.share_workflow(actor=self.actor, workflow_id=workflow_id, **changes)
        return self.show(workflow)


class WorkflowCheck(Endpoint):
    serializer_class = WorkflowCheckSerializer

    def get(self, request: Request, workflow_id: int) -> Response:
        """What the check found. It may quote a grader, so it is for managers."""
        workflow = access_workflow(self.actor, workflow_id, Role.MANAGER)
        return self.show({"status": workflow.status, "problems": [], "warnings": []} | (workflow.validation or {}))


class WorkflowResults(Endpoint):
    serializer_class = WorkflowReportSerializer

    def get(self, request: Request, workflow_id: int) -> Response:
        """Completion, reward, depth, efficiency, recovery gain, propagation and failure types, for each arm."""
        return self.show(workflow_report(access_workflow(self.actor, workflow_id)))


class WorkflowRuns(ListEndpoint):
    """A workflow's runs, with the result of each finished stage."""

    serializer_class = WorkflowRunSerializer
    filters = WorkflowRunFilters

    def rows(self, workflow_id: int) -> QuerySet[WorkflowRun]:
        return with_results(access_workflow(self.actor, workflow_id).runs.all())

    @extend_schema(request=NewWorkflowRunsSerializer, responses={202: StartedWorkflowRunsSerializer})
    def post(self, request: Request, workflow_id: int) -> Response:
        """Start `attempts` runs of each arm in each mode."""
        access_workflow(self.actor, workflow_id, Role.MANAGER)
        runs = managing.start_runs(actor=self.actor, workflow_id=workflow_id, **self.body(NewWorkflowRunsSerializer))
        return Response({"runs": [run.pk for run in runs]}, status=202)


class OneWorkflowRun(Endpoint):
    serializer_class = WorkflowRunSerializer

    def get(self, request: Request, run_id: int) -> Response:
        return self.show(access_run(self.actor, run_id))


class CancelWorkflowRun(Endpoint):
    serializer_class = WorkflowRunSerializer

    @extend_schema(request=None)
    def post(self, request: Request, run_id: int) -> Response:
        """Start no further stage. A run that has ended gives 409."""
        return self.show(managing.cancel_run(actor=self.actor, run_id=run_id))


urlpatterns = [
    path("projects/<int:project_id>/workflows/", Workflows.as_view(), name="api_workflows"),
    path("workflows/<int:workflow_id>/", OneWorkflow.as_view(), name="api_workflow"),
    path("workflows/<int:workflow_id>/check/", WorkflowCheck.as_view(), name="api_workflow_check"),
    path("workflows/<int:workflow_id>/results/", WorkflowResults.as_view(), name="api_workflow_results"),
    path("workflows/<int:workflow_id>/runs/", WorkflowRuns.as_view(), name="api_workflow_runs"),
    path("workflow-runs/<int:run_id>/", OneWorkflowRun.as_view(), name="api_workflow_run"),
    path("workflow-runs/<int:run_id>/cancel/", CancelWorkflowRun.as_view(), name="api_cancel_workflow_run"),
]
