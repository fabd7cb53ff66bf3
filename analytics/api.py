from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.urls import path
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from analytics import results
from analytics.access import READERS, access_alert, readable_study, visible_alerts, visible_results
from analytics.alerts import acknowledge_alert
from analytics.board import project_board
from analytics.cuts import parse_cut
from analytics.models import Alert, Result
from analytics.trends import study_trend
from compliance.access import access_project, acting_user
from compliance.models import Role, Scope
from core.api import ErrorSerializer
from tasks.access import access_round

CUT = OpenApiParameter("cut", str, description="Only some tasks, such as `stack:Python` or `difficulty:3`.")


class FiguresSerializer(serializers.Serializer):
    conclusion = serializers.CharField()
    is_provisional = serializers.BooleanField(help_text="Some of it is not yet released, and may change.")
    figures = serializers.DictField(help_text="Described in docs/results.md.")


class AlertSerializer(serializers.ModelSerializer):
    study = serializers.IntegerField(source="round.study_id")
    arm_name = serializers.CharField(source="arm.name")
    test = serializers.DictField(help_text="The change with its interval, its p-value and the level that it met.")

    class Meta:
        model = Alert
        fields = [
            *("id", "project", "study", "round", "arm", "arm_name", "dimension", "is_anchored", "drop", "summary"),
            *("test", "raised_at", "shared_at", "acknowledged_at"),
        ]


class AlertFilterSerializer(serializers.Serializer):
    project = serializers.IntegerField(required=False, min_value=1, max_value=2**62)
    study = serializers.IntegerField(required=False, min_value=1, max_value=2**62, source="round__study")
    round = serializers.IntegerField(required=False, min_value=1, max_value=2**62)


class AcknowledgementSerializer(serializers.Serializer):
    note = serializers.CharField(required=False, allow_blank=True)


def _figures(figures: dict[str, Any], sources: list[Result]) -> Response:
    is_provisional = any(result.is_provisional for result in sources)
    return Response({"conclusion": figures["conclusion"], "is_provisional": is_provisional, "figures": figures})


figures_schema = extend_schema(parameters=[CUT], responses={200: FiguresSerializer, "4XX": ErrorSerializer})


class RoundResultsView(APIView):
    scope = Scope.READ

    @figures_schema
    def get(self, request: Request, round_id: int) -> Response:
        """A round's results. A client gets them once the round is released or a manager has shared them."""
        user = acting_user(request)
        result = results.shown_result(user, access_round(user, round_id, *READERS))
        if result is None:
            raise Http404
        return _figures(results.cut_data(result, parse_cut(request.GET.get("cut"))), [result])


class StudyResultsView(APIView):
    scope = Scope.READ

    @figures_schema
    def get(self, request: Request, study_id: int) -> Response:
        """A study's trend, over the rounds whose results you may see."""
        user = acting_user(request)
        found = visible_results(user, readable_study(user, study_id).rounds.all())
        return _figures(study_trend(found, parse_cut(request.GET.get("cut"))), found)


class BoardView(APIView):
    scope = Scope.READ

    @figures_schema
    def get(self, request: Request, project_id: int) -> Response:
        """One Bradley-Terry board, over the project's rounds whose results you may see."""
        user = acting_user(request)
        found = visible_results(user, access_project(user, project_id, *READERS).rounds.all())
        return _figures(project_board(found, parse_cut(request.GET.get("cut"))), found)


class SharingView(APIView):
    scope = Scope.MANAGE

    @extend_schema(request=None, responses={200: FiguresSerializer, "4XX": ErrorSerializer})
    def put(self, request: Request, round_id: int) -> Response:
        """Show the round's results as they stand, and its alerts, to the client as provisional."""
        result = results.share_results(actor=acting_user(request), round_id=round_id)
        return _figures(result.data, [result])

    @extend_schema(responses={204: None, "4XX": ErrorSerializer})
    def delete(self, request: Request, round_id: int) -> Response:
        """Hide the provisional results from the client again."""
        results.stop_sharing(actor=acting_user(request), round_id=round_id)
        return Response(status=204)


class AlertPages(CursorPagination):
    ordering = "-pk"
    page_size = 100


@extend_schema(parameters=[AlertFilterSerializer], responses={200: AlertSerializer(many=True), "4XX": ErrorSerializer})
class AlertsView(generics.ListAPIView):
    """Regression alerts, the newest first. A client gets those that were shared or released."""

    scope = Scope.READ
    serializer_class = AlertSerializer
    pagination_class = AlertPages
    queryset = Alert.objects.none()

    def get_queryset(self) -> QuerySet[Alert]:
        wanted = AlertFilterSerializer(data=self.request.query_params)
        wanted.is_valid(raise_exception=True)
        return visible_alerts(acting_user(self.request)).filter(**wanted.validated_data).select_related("look")


class AlertView(APIView):
    scope = Scope.READ

    @extend_schema(responses={200: AlertSerializer, "4XX": ErrorSerializer})
    def get(self, request: Request, alert_id: int) -> Response:
        """One alert."""
        return Response(AlertSerializer(access_alert(acting_user(request), alert_id)).data)


class AcknowledgeView(APIView):
    scope = Scope.MANAGE

    @extend_schema(request=AcknowledgementSerializer, responses={200: AlertSerializer, "4XX": ErrorSerializer})
    def post(self, request: Request, alert_id: int) -> Response:
        """Mark the alert as seen. A second time gives 409."""
        access_alert(acting_user(request), alert_id, Role.MANAGER)
        given = AcknowledgementSerializer(data=request.data)
        given.is_valid(raise_exception=True)
        alert = acknowledge_alert(actor=acting_user(request), alert_id=alert_id, **given.validated_data)
        return Response(AlertSerializer(alert).data)


urlpatterns = [
    path("rounds/<int:round_id>/results/", RoundResultsView.as_view(), name="api_round_results"),
    path("rounds/<int:round_id>/results/sharing/", SharingView.as_view(), name="api_results_sharing"),
    path("studies/<int:study_id>/results/", StudyResultsView.as_view(), name="api_study_results"),
    path("projects/<int:project_id>/board/", BoardView.as_view(), name="api_project_board"),
    path("alerts/", AlertsView.as_view(), name="api_alerts"),
    path("alerts/<int:alert_id>/", AlertView.as_view(), name="api_alert"),
    path("alerts/<int:alert_id>/acknowledge/", AcknowledgeView.as_view(), name="api_acknowledge_alert"),
]
