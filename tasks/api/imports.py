from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.endpoints import Endpoint
from compliance.models import Scope
from experts.api import StackField
from experts.models import LEVELS
from tasks.access import access_round
from tasks.models import TaskImport
from tasks.services import imports


class NewImportSerializer(serializers.Serializer):
    table = serializers.FileField(help_text="CSV, TSV, Excel or JSON Lines, with a row for each task.")
    archive = serializers.FileField(required=False, help_text="A ZIP of the trace files that the rows name.")
    stack = StackField(required=False, help_text="For rows that leave it empty.")
    difficulty = serializers.ChoiceField(list(LEVELS), required=False, help_text="For rows that leave it empty.")


class ImportReportSerializer(serializers.Serializer):
    new = serializers.IntegerField(default=0)
    with_traces = serializers.IntegerField(default=0)
    known = serializers.IntegerField(default=0, help_text="Rows that the round has already.")
    repeated = serializers.IntegerField(default=0, help_text="Rows that repeat an earlier one.")
    errors = serializers.ListField(child=serializers.CharField(), default=list)  # type: ignore[assignment]
    has_more_errors = serializers.BooleanField(default=False)
    ignored = serializers.ListField(child=serializers.CharField(), default=list, help_text="Columns not read.")


class ImportSerializer(serializers.ModelSerializer):
    report = ImportReportSerializer()

    class Meta:
        model = TaskImport
        fields = ["id", "round", "status", "rows_read", "report", "created_at"]


class ImportEndpoint(Endpoint):
    scope = Scope.MANAGE
    serializer_class = ImportSerializer


class Imports(ImportEndpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=NewImportSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, round_id: int) -> Response:
        """Have a table of tasks checked. Nothing is added until you confirm it."""
        access_round(self.actor, round_id)
        return self.show(
            imports.start_import(actor=self.actor, round_id=round_id, **self.body(NewImportSerializer)), 202
        )


class OneImport(ImportEndpoint):
    def get(self, request: Request, import_id: UUID) -> Response:
        """Ask until the status is no longer `checking` or `importing`. `refused` comes with the errors by line."""
        return self.show(imports.access_import(self.actor, import_id))


class ConfirmImport(ImportEndpoint):
    @extend_schema(request=None, responses={202: ImportSerializer})
    def post(self, request: Request, import_id: UUID) -> Response:
        """Add all the new tasks of an import that is `ready`, or none."""
        imports.confirm_import(actor=self.actor, import_id=import_id)
        return self.show(imports.access_import(self.actor, import_id), 202)


urlpatterns = [
    path("rounds/<int:round_id>/imports/", Imports.as_view(), name="api_imports"),
    path("imports/<uuid:import_id>/", OneImport.as_view(), name="api_import"),
    path("imports/<uuid:import_id>/confirm/", ConfirmImport.as_view(), name="api_confirm_import"),
]
