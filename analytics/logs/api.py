from uuid import UUID

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.logs import intake, labels
from analytics.logs.access import UPLOADER_ROLES, access_log_upload, access_mined, visible_mined
from analytics.logs.facts import LONGEST
from analytics.models import LogUpload, MinedTrace
from analytics.reactions import Label
from analytics.signals.definitions import Signal
from compliance.access import access_project
from compliance.endpoints import Endpoint, ListEndpoint
from compliance.models import Scope
from core.api import IdField, PageFilters


def _text(name: str, help_text: str | None = None) -> serializers.CharField:
    return serializers.CharField(required=False, max_length=LONGEST.get(name, 200), help_text=help_text)


class NewLogUploadSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="One trace file, or a ZIP of them, which may hold a manifest.")
    folders = serializers.ChoiceField(LogUpload.Folders.values[1:], required=False, help_text="What folders name.")
    arm = _text("arm", "Its name. Without one, each trace's model decides.")
    user = _text("user", "Your own id for the user. Only a pseudonym is stored.")
    date = serializers.DateField(required=False, help_text="For traces that hold no time.")
    repository = _text("repository")
    stack = _text("stack")
    task_type = _text("task_type", "As known before the agent acted.")
    difficulty = serializers.IntegerField(required=False, min_value=1, max_value=5, help_text="As judged beforehand.")
    draw = _text("draw", "The id of the draw that chose this conversation's arm.")


class FileProblemSerializer(serializers.Serializer):
    file = serializers.CharField()
    message = serializers.CharField()


class LogUploadSerializer(serializers.ModelSerializer):
    id = serializers.UUIDField(source="pk")
    status = serializers.CharField(help_text="`waiting` until every file is read, then `read`, `refused` or `removed`.")
    error = serializers.CharField(source="upload.error", help_text="Why it was refused.")
    problems = FileProblemSerializer(many=True, help_text=f"The first {intake.MOST_PROBLEMS}.")
    created_at = serializers.DateTimeField(source="upload.created_at")

    class Meta:
        model = LogUpload
        fields = [
            *["id", "project", "status", "error", "file_count", "files_read", "added", "continued", "duplicates"],
            *["problem_count", "problems", "created_at"],
        ]


class LogSerializer(serializers.ModelSerializer):
    category = serializers.CharField(help_text="`coding`, `work` or `chat`.")

    class Meta:
        model = MinedTrace
        fields = [
            *["id", "project", "run", "arm", "user", "date", "category", "language", "repository", "stack"],
            *["task_type", "difficulty", *map(str, Signal), "bash_exempt_share", "reaction_count"],
            *["definitions_version", "classifier_version", "mined_at"],
        ]


class LogWithFindingsSerializer(LogSerializer):
    findings = serializers.DictField(source="detail.data", allow_null=True, help_text="Described in docs/signals.md.")

    class Meta(LogSerializer.Meta):
        fields = [*LogSerializer.Meta.fields, "findings"]


class LogFilters(PageFilters):
    project = IdField(required=False)
    arm = IdField(required=False)
    upload = serializers.UUIDField(required=False, source="trace__upload")
    user = serializers.CharField(required=False, help_text="A pseudonym.")
    since = serializers.DateField(required=False, source="date__gte")
    until = serializers.DateField(required=False, source="date__lte")
    is_log = serializers.BooleanField(default=True, source="run__isnull", help_text="False: experts' runs, for staff.")


class ReactionLabelSerializer(serializers.Serializer):
    step = serializers.IntegerField()
    label = serializers.ChoiceField(
        [str(label) for label in Label], allow_null=True, help_text="Null: the classifier's."
    )  # type: ignore[assignment]


class LogUploadEndpoint(Endpoint):
    scope = Scope.LOGS
    serializer_class = LogUploadSerializer


class LogUploads(LogUploadEndpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=NewLogUploadSerializer, responses={202: LogUploadSerializer})
    def post(self, request: Request, project_id: int) -> Response:
        """Send logs, as a manager or a client. A job reads them. A log that is sent twice is stored once."""
        access_project(self.actor, project_id, *UPLOADER_ROLES)
        given = self.body(NewLogUploadSerializer)
        return self.show(intake.receive_logs(actor=self.actor, project_id=project_id, **given), 202)


class OneLogUpload(LogUploadEndpoint):
    def get(self, request: Request, upload_id: UUID) -> Response:
        """How far the reading has come, and which files could not be read."""
        return self.show(access_log_upload(self.actor, upload_id))


class Logs(ListEndpoint):
    """Logs with their signals. Null is unscored."""

    serializer_class = LogSerializer
    filters = LogFilters

    def rows(self) -> QuerySet[MinedTrace]:
        return visible_mined(self.actor)


class OneLog(Endpoint):
    serializer_class = LogWithFindingsSerializer

    def get(self, request: Request, mined_id: int) -> Response:
        """One log, with the steps behind each signal and the label of each reaction."""
        return self.show(access_mined(self.actor, mined_id))


class LogLabels(Endpoint):
    serializer_class = LogWithFindingsSerializer

    @extend_schema(request=ReactionLabelSerializer)
    def post(self, request: Request, mined_id: int) -> Response:
        """Give a reaction a person's label, which wins over the classifier's."""
        access_mined(self.actor, mined_id, *UPLOADER_ROLES)
        return self.show(
            labels.correct_label(actor=self.actor, mined_id=mined_id, **self.body(ReactionLabelSerializer))
        )


urlpatterns = [
    path("projects/<int:project_id>/log-uploads/", LogUploads.as_view(), name="api_log_uploads"),
    path("log-uploads/<uuid:upload_id>/", OneLogUpload.as_view(), name="api_log_upload"),
    path("logs/", Logs.as_view(), name="api_logs"),
    path("logs/<int:mined_id>/", OneLog.as_view(), name="api_log"),
    path("logs/<int:mined_id>/labels/", LogLabels.as_view(), name="api_log_labels"),
]
