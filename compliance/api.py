from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from compliance import projects
from compliance.access import READER_ROLES, access_project, require_manager, visible_clients, visible_projects
from compliance.endpoints import Endpoint, ListEndpoint
from compliance.models import Client, Project, Role
from core.api import IdField, PageFilters


class ClientSerializer(serializers.ModelSerializer):
    class Meta:
        model = Client
        fields = ["id", "name"]


class ProjectChangeSerializer(serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = ["name", "sensitivity"]


class ProjectSerializer(serializers.ModelSerializer):
    client = IdField(source="client_id")
    nda_text = serializers.CharField(write_only=True, required=False, help_text="Without it, the default terms.")

    class Meta:
        model = Project
        fields = ["id", "client", "name", "sensitivity", "nda_text", "nda_version", "created_at"]
        read_only_fields = ["nda_version", "created_at"]
        validators: list[Any] = []


class ProjectFilters(PageFilters):
    client = IdField(required=False)


class Clients(ListEndpoint):
    """The organisations whose projects you can see, and those that you added."""

    serializer_class = ClientSerializer

    def rows(self) -> QuerySet[Client]:
        return visible_clients(self.actor, *READER_ROLES)

    @extend_schema(responses={201: ClientSerializer})
    def post(self, request: Request) -> Response:
        """Add a client."""
        require_manager(self.actor)
        return self.created(projects.create_client(actor=self.actor, **self.body(ClientSerializer)))


class Projects(ListEndpoint):
    """The projects on which you are a manager, an auditor or the client."""

    serializer_class = ProjectSerializer
    filters = ProjectFilters

    def rows(self) -> QuerySet[Project]:
        return visible_projects(self.actor, *READER_ROLES)

    @extend_schema(responses={201: ProjectSerializer})
    def post(self, request: Request) -> Response:
        """Start a project. You become its first manager."""
        require_manager(self.actor)
        return self.created(projects.create_project(actor=self.actor, **self.body(ProjectSerializer)))


class OneProject(Endpoint):
    serializer_class = ProjectSerializer

    def get(self, request: Request, project_id: int) -> Response:
        return self.show(access_project(self.actor, project_id, *READER_ROLES))

    @extend_schema(request=ProjectChangeSerializer)
    def patch(self, request: Request, project_id: int) -> Response:
        access_project(self.actor, project_id, Role.MANAGER)
        changes = self.body(ProjectChangeSerializer)
        return self.show(projects.update_project(actor=self.actor, project_id=project_id, **changes))


urlpatterns = [
    path("clients/", Clients.as_view(), name="api_clients"),
    path("projects/", Projects.as_view(), name="api_projects"),
    path("projects/<int:project_id>/", OneProject.as_view(), name="api_project"),
]
