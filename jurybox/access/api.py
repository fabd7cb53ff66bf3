from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.endpoints import Endpoint
from jurybox.access.holds import holds_on


class HoldSerializer(serializers.Serializer):
    code = serializers.ChoiceField(["second_factor", "clearance", "expiring", "expired"])
    message = serializers.CharField()


class Holds(Endpoint):
    @extend_schema(responses=HoldSerializer(many=True))
    def get(self, request: Request) -> Response:
        """Why one of your projects is closed to you, or soon will be."""
        return Response(HoldSerializer(holds_on(self.actor), many=True).data)


urlpatterns = [path("holds/", Holds.as_view(), name="api_holds")]
