from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.access import STAFF_ROLES
from compliance.endpoints import Endpoint
from core.api import IdField, ReasonSerializer
from qa import gate
from qa.models import Outcome
from tasks.access import access_round
from tasks.models import Round


class WaiverSerializer(serializers.Serializer):
    reason = serializers.CharField()
    signed_by = serializers.CharField()
    signed_at = serializers.DateTimeField()


class CheckSerializer(serializers.Serializer):
    key = serializers.CharField()
    title = serializers.CharField()
    outcome = serializers.ChoiceField(Outcome.choices)
    summary = serializers.CharField()
    requirement = serializers.CharField()
    waiver = WaiverSerializer(allow_null=True)


class GateResultSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    status = serializers.ChoiceField(["passed", "waived", "refused"])
    is_current = serializers.BooleanField(help_text="False once the round or its policy has changed.")
    descriptive_only = serializers.BooleanField()
    checked_at = serializers.DateTimeField()
    checks = CheckSerializer(many=True)
    disclosures = serializers.ListField(child=serializers.CharField())
    figures = serializers.DictField(help_text="Agreement and cross-validation, as in a release's `quality.json`.")


class GateSerializer(serializers.Serializer):
    is_running = serializers.BooleanField()
    result = GateResultSerializer(allow_null=True, help_text="The latest. Null until the gate has run.")


class WaiveSerializer(ReasonSerializer):
    result = IdField(help_text="The id of the result that you read.")
    check_keys = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Without it, all that did not pass."
    )


def _gate_of(round: Round) -> dict[str, Any]:
    is_running, result = gate.is_running(round), gate.latest_result(round)
    if result is None:
        return {"is_running": is_running, "result": None}
    is_current = round.status == Round.Status.RELEASED or gate.is_current(result)
    return {"is_running": is_running, "result": gate.report_of(result) | {"id": result.pk, "is_current": is_current}}


class Gate(Endpoint):
    serializer_class = GateSerializer

    def get(self, request: Request, round_id: int) -> Response:
        """What the gate last found. For the round's managers and auditors."""
        return self.show(_gate_of(access_round(self.actor, round_id, *STAFF_ROLES)))

    @extend_schema(request=None, responses={202: GateSerializer})
    def post(self, request: Request, round_id: int) -> Response:
        """Run the gate in the background. Ask until `is_running` is false."""
        gate.request_gate(actor=self.actor, round_id=round_id)
        return self.show(_gate_of(access_round(self.actor, round_id)), 202)


class Waivers(Endpoint):
    serializer_class = GateSerializer

    @extend_schema(request=WaiveSerializer, responses={201: GateSerializer})
    def post(self, request: Request, round_id: int) -> Response:
        """Accept checks that did not pass. The client reads your reason and your name."""
        round, given = access_round(self.actor, round_id), self.body(WaiveSerializer)
        result = get_object_or_404(round.gate_results, pk=given["result"])
        gate.waive(actor=self.actor, result_id=result.pk, reason=given["reason"], check_keys=given.get("check_keys"))
        return self.created(_gate_of(round))


urlpatterns = [
    path("rounds/<int:round_id>/gate/", Gate.as_view(), name="api_gate"),
    path("rounds/<int:round_id>/gate/waivers/", Waivers.as_view(), name="api_waivers"),
]
