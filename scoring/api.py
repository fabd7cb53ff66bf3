from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.endpoints import Endpoint, ListEndpoint
from compliance.models import Scope
from scoring.answers import GOOD
from scoring.desk import open_desk
from scoring.drafts import save_draft
from scoring.judgments import submit_judgment
from scoring.models import Dimension, Judgment, StepLabel
from scoring.posted import posted_draft, posted_judgment

ANSWERS = "By side: scores, reasons, citations and labels; then preferences, criteria and a comment."


class TaskTextSerializer(serializers.Serializer):
    title = serializers.CharField()
    prompt = serializers.CharField()
    acceptance_criteria = serializers.CharField()
    hidden_constraints = serializers.CharField()
    test_command = serializers.CharField()
    stack = serializers.CharField()
    category = serializers.CharField()


class SideSerializer(serializers.Serializer):
    letter = serializers.CharField()
    codename = serializers.CharField(help_text="Empty unless you are the owner.")
    outcome = serializers.CharField()
    note = serializers.CharField(help_text="Why there is no trace.")
    steps = serializers.IntegerField()
    scored_turns = serializers.ListField(child=serializers.IntegerField())
    trace = serializers.CharField(help_text="Quote it in your answers to be refused if the trace is replaced.")


class AskedDimensionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Dimension
        fields = ["key", "name", "question", "levels"]


class JudgmentFormSerializer(serializers.Serializer):
    role = serializers.CharField(source="assignment.role")
    is_open = serializers.BooleanField()
    not_ready = serializers.CharField(allow_null=True, help_text="What the owner must do before judging.")
    rework = serializers.CharField(source="rework_comment", allow_null=True)
    task = TaskTextSerializer()
    sides = SideSerializer(many=True)
    dimensions = AskedDimensionSerializer(source="form.dimensions", many=True)
    preferences = serializers.ListField(source="form.preference_keys", child=serializers.CharField())
    needs_run_reason = serializers.BooleanField(source="form.needs_run_reason")
    needs_extreme_reason = serializers.BooleanField(source="form.needs_extreme_reason")
    step_labels = serializers.SerializerMethodField()

    def get_step_labels(self, desk: Any) -> list[str]:
        return [GOOD, *StepLabel.Failure.values]


class DraftStateSerializer(serializers.Serializer):
    revision = serializers.IntegerField()
    active_seconds = serializers.IntegerField()
    saved_at = serializers.DateTimeField(allow_null=True)
    status = serializers.CharField(help_text="The assignment's.")
    lease_expires_at = serializers.DateTimeField(allow_null=True)


class DraftSerializer(DraftStateSerializer):
    is_open = serializers.BooleanField()
    answers = serializers.DictField(help_text=ANSWERS)


class SaveDraftSerializer(serializers.Serializer):
    revision = serializers.IntegerField(help_text="The one that you last read or saved. The first is 0.")
    answers = serializers.DictField(required=False, help_text=ANSWERS)
    active_seconds = serializers.IntegerField(required=False, help_text="The total so far.")


class SubmitSerializer(serializers.Serializer):
    answers = serializers.DictField(help_text=ANSWERS)
    active_seconds = serializers.IntegerField(required=False)


class ReceiptSerializer(serializers.ModelSerializer):
    counts = serializers.BooleanField(help_text="False if it came too late to fill the seat.")

    class Meta:
        model = Judgment
        fields = ["assignment", "revision", "counts", "submitted_at"]


class SideResultSerializer(serializers.Serializer):
    diff = serializers.CharField()
    test_output = serializers.CharField()


class ToolCallSerializer(serializers.Serializer):
    name = serializers.CharField()
    kind = serializers.CharField()
    subject = serializers.CharField(help_text="The command, path or query.")
    arguments = serializers.DictField()
    diff = serializers.CharField()
    output = serializers.CharField(allow_null=True)
    status = serializers.CharField()
    exit_code = serializers.IntegerField(allow_null=True)


class StepSerializer(serializers.Serializer):
    number = serializers.IntegerField(help_text="What citations and labels name. A blind view skips some.")
    turn = serializers.IntegerField()
    kind = serializers.CharField()
    text = serializers.CharField()
    tool = ToolCallSerializer(allow_null=True)


class WorkView(Endpoint):
    scope = Scope.WORK


class FormView(WorkView):
    @extend_schema(responses={200: JudgmentFormSerializer})
    def get(self, request: Request, assignment_id: UUID) -> Response:
        """The task, its sides and the questions to answer. It is blind unless you are the owner."""
        return Response(JudgmentFormSerializer(open_desk(self.actor, assignment_id)).data)


class SideView(WorkView):
    serializer_class = SideResultSerializer

    def get(self, request: Request, assignment_id: UUID, side: str) -> Response:
        """One side's final diff and test output."""
        view = open_desk(self.actor, assignment_id).trace_view(side)
        view.record_read()
        return self.show({name: view.shown(getattr(view.run, name)) for name in ("diff", "test_output")})


class StepsView(ListEndpoint):
    """The steps of one side's trace. They are blind unless you are the owner."""

    scope = Scope.WORK
    serializer_class = StepSerializer
    ordering = ("number",)

    def rows(self, assignment_id: UUID, side: str) -> QuerySet[Any]:
        self.trace = open_desk(self.actor, assignment_id).trace_view(side)
        self.trace.record_read()
        return self.trace.index()

    def completed(self, page: list[Any]) -> list[Any]:
        steps = self.trace.stored_steps(page[0].number, page[-1].number) if page else ()
        return [self.trace.shown_step(step) for step in steps]


class DraftView(WorkView):
    @extend_schema(responses={200: DraftSerializer})
    def get(self, request: Request, assignment_id: UUID) -> Response:
        """Your answers so far."""
        return Response(DraftSerializer(open_desk(self.actor, assignment_id).draft_payload()).data)

    @extend_schema(request=SaveDraftSerializer, responses={200: DraftStateSerializer})
    def put(self, request: Request, assignment_id: UUID) -> Response:
        """Replace the draft and renew the lease. A stale revision, or a submitted judgment, gives 409."""
        user = self.actor
        state = save_draft(actor=user, assignment_id=assignment_id, **posted_draft(user, assignment_id, request.data))
        return Response(DraftStateSerializer(state).data)


class SubmitView(WorkView):
    @extend_schema(request=SubmitSerializer, responses={201: ReceiptSerializer})
    def post(self, request: Request, assignment_id: UUID) -> Response:
        """Submit the judgment. The same answers again give the same receipt; other answers give 409."""
        user = self.actor
        values = posted_judgment(user, assignment_id, request.data)
        judgment = submit_judgment(actor=user, assignment_id=assignment_id, **values)
        return Response(ReceiptSerializer(judgment).data, status=201)


urlpatterns = [
    path("assignments/<uuid:assignment_id>/form/", FormView.as_view(), name="api_judgment_form"),
    path("assignments/<uuid:assignment_id>/sides/<str:side>/", SideView.as_view(), name="api_side"),
    path("assignments/<uuid:assignment_id>/sides/<str:side>/steps/", StepsView.as_view(), name="api_steps"),
    path("assignments/<uuid:assignment_id>/draft/", DraftView.as_view(), name="api_draft"),
    path("assignments/<uuid:assignment_id>/submit/", SubmitView.as_view(), name="api_submit"),
]
