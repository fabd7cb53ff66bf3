from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from analytics import results
from analytics.access import access_alert, readable_study, visible_alerts, visible_results
from analytics.alerts import acknowledge_alert
from analytics.board import project_board
from analytics.cross_check import cross_check
from analytics.cuts import Cut, parse_cut
from analytics.models import Alert, Result
from analytics.trends import study_trend
from compliance.access import READER_ROLES, access_project
from compliance.endpoints import Endpoint, ListEndpoint
from compliance.models import Project, Role
from core.api import IdField, PageFilters
from tasks.access import access_round
from tasks.models import Study


class FiguresSerializer(serializers.Serializer):
    conclusion = serializers.CharField()
    is_provisional = serializers.BooleanField(help_text="Some of it is not yet released, and may change.")
    figures = serializers.DictField(help_text="Described in docs/results.md.")


class CutFilter(serializers.Serializer):
    cut = serializers.CharField(required=False, help_text="Only some tasks, such as `stack:Python` or `difficulty:3`.")


class AlertSerializer(serializers.ModelSerializer):
    study = serializers.IntegerField(source="round.study_id")
    arm_name = serializers.CharField(source="arm.name")
    is_superseded = serializers.BooleanField(help_text="The round was reopened after it.")
    test = serializers.DictField(help_text="The change with its interval, its p-value and the level that it met.")

    class Meta:
        model = Alert
        fields = [
            *["id", "project", "study", "round", "arm", "arm_name", "dimension", "is_anchored", "drop", "summary"],
            *["test", "is_superseded", "raised_at", "shared_at", "acknowledged_at"],
        ]


class AlertFilters(PageFilters):
    project = IdField(required=False)
    study = IdField(required=False, source="round__study")
    round = IdField(required=False)


class AcknowledgementSerializer(serializers.Serializer):
    note = serializers.CharField(required=False, allow_blank=True)


class FiguresEndpoint(Endpoint):
    serializer_class = FiguresSerializer
    filters = CutFilter

    @property
    def cut(self) -> Cut | None:
        return parse_cut(self.query.get("cut"))

    def figures(self, figures: dict[str, Any], sources: list[Result]) -> Response:
        is_provisional = any(result.is_provisional for result in sources)
        return self.show({"conclusion": figures["conclusion"], "is_provisional": is_provisional, "figures": figures})


class RoundResults(FiguresEndpoint):
    def get(self, request: Request, round_id: int) -> Response:
        """A round's results. A client gets them once the round is released or a manager has shared them."""
        result = results.shown_result(self.actor, access_round(self.actor, round_id, *READER_ROLES))
        if result is None:
            raise Http404
        return self.figures(results.cut_data(result, self.cut), [result])


class StudyResults(FiguresEndpoint):
    def get(self, request: Request, study_id: int) -> Response:
        """A study's trend, over the rounds whose results you may see."""
        found = visible_results(self.actor, readable_study(self.actor, study_id).rounds.all())
        return self.figures(study_trend(found, self.cut), found)


class ProjectBoard(FiguresEndpoint):
    def get(self, request: Request, project_id: int) -> Response:
        """One Bradley-Terry board, over the project's rounds whose results you may see."""
        found = visible_results(self.actor, access_project(self.actor, project_id, *READER_ROLES).rounds.all())
        return self.figures(project_board(found, self.cut), found)


class CrossCheck(Endpoint):
    serializer_class = FiguresSerializer

    def checked(self, project: Project, study: Study | None = None) -> Response:
        data = cross_check(self.actor, project, study)
        return self.show({"conclusion": data["conclusion"], "is_provisional": data["is_provisional"], "figures": data})


class ProjectCrossCheck(CrossCheck):
    def get(self, request: Request, project_id: int) -> Response:
        """How well each mined signal tracks the experts' verdicts, over the project's runs that you may see."""
        return self.checked(access_project(self.actor, project_id, *READER_ROLES))


class StudyCrossCheck(CrossCheck):
    def get(self, request: Request, study_id: int) -> Response:
        """How well each mined signal tracks the experts' verdicts, over the study's runs that you may see."""
        study = readable_study(self.actor, study_id)
        return self.checked(study.project, study)


class ShareResults(FiguresEndpoint):
    @extend_schema(request=None)
    def post(self, request: Request, round_id: int) -> Response:
        """Show the round's results as they stand, and its alerts, to the client as provisional."""
        result = results.share_results(actor=self.actor, round_id=round_id)
        return self.figures(result.data, [result])


class UnshareResults(Endpoint):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, round_id: int) -> Response:
        """Hide the round's provisional results from the client again."""
        results.stop_sharing(actor=self.actor, round_id=round_id)
        return Response(status=204)


class Alerts(ListEndpoint):
    """Regression alerts. A client gets those that were shared or released."""

    serializer_class = AlertSerializer
    filters = AlertFilters

    def rows(self) -> QuerySet[Alert]:
        return visible_alerts(self.actor).select_related("look")


class OneAlert(Endpoint):
    serializer_class = AlertSerializer

    def get(self, request: Request, alert_id: int) -> Response:
        return self.show(access_alert(self.actor, alert_id))


class AcknowledgeAlert(Endpoint):
    serializer_class = AlertSerializer

    @extend_schema(request=AcknowledgementSerializer)
    def post(self, request: Request, alert_id: int) -> Response:
        """Mark the alert as seen. A second time gives 409."""
        access_alert(self.actor, alert_id, Role.MANAGER)
        return self.show(acknowledge_alert(actor=self.actor, alert_id=alert_id, **self.body(AcknowledgementSerializer)))


urlpatterns = [
    path("rounds/<int:round_id>/results/", RoundResults.as_view(), name="api_round_results"),
    path("rounds/<int:round_id>/results/share/", ShareResults.as_view(), name="api_share_results"),
    path("rounds/<int:round_id>/results/unshare/", UnshareResults.as_view(), name="api_unshare_results"),
    path("studies/<int:study_id>/results/", StudyResults.as_view(), name="api_study_results"),
    path("projects/<int:project_id>/board/", ProjectBoard.as_view(), name="api_project_board"),
    path("projects/<int:project_id>/cross-check/", ProjectCrossCheck.as_view(), name="api_project_cross_check"),
    path("studies/<int:study_id>/cross-check/", StudyCrossCheck.as_view(), name="api_study_cross_check"),
    path("alerts/", Alerts.as_view(), name="api_alerts"),
    path("alerts/<int:alert_id>/", OneAlert.as_view(), name="api_alert"),
    path("alerts/<int:alert_id>/acknowledge/", AcknowledgeAlert.as_view(), name="api_acknowledge_alert"),
]
