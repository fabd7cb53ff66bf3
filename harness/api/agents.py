from django.shortcuts import get_object_or_404
from django.urls import path
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.access import STAFF_ROLES, visible_projects
from compliance.endpoints import Endpoint
from harness.models import ArmAgent
from harness.services import agents
from tasks.access import access_arm


class AgentSerializer(serializers.ModelSerializer):
    variables = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Names that JURYBOX_AGENT_VARIABLES lists."
    )

    class Meta:
        model = ArmAgent
        fields = agents.WRITABLE


class AgentOfArm(Endpoint):
    serializer_class = AgentSerializer

    def get(self, request: Request, arm_id: int) -> Response:
        projects = visible_projects(self.actor, *STAFF_ROLES)
        return self.show(get_object_or_404(ArmAgent, arm=arm_id, arm__project__in=projects))

    def put(self, request: Request, arm_id: int) -> Response:
        """Set the command that runs this arm in the sandbox. Runs that have started keep the old one."""
        access_arm(self.actor, arm_id)
        values = {"network": False, "variables": []} | self.body(AgentSerializer)
        return self.show(agents.set_agent(actor=self.actor, arm_id=arm_id, **values))


urlpatterns = [path("arms/<int:arm_id>/agent/", AgentOfArm.as_view(), name="api_arm_agent")]
