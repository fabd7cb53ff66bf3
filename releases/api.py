from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from compliance.endpoints import Endpoint, ListEndpoint
from core.api import IdField, PageFilters, ReasonSerializer
from releases.access import access_managed, visible_releases
from releases.downloads import download_release
from releases.models import Archive, Release
from releases.services import signoff


class ArchiveSerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="__str__")
    gate = serializers.CharField(source="manifest.release.gate", help_text="`passed` or `waived`.")
    public_key = serializers.CharField(source="key.public_pem")
    key_fingerprint = serializers.CharField(source="key.fingerprint")

    class Meta:
        model = Archive
        fields = ["name", "size", "sha256", "gate", "public_key", "key_fingerprint", "published_at"]


class ReleaseSerializer(serializers.ModelSerializer):
    study = serializers.IntegerField(source="round.study_id")
    title = serializers.CharField(source="__str__")
    is_superseded = serializers.BooleanField()
    note = serializers.CharField(source="public_note", allow_blank=True)
    archive = ArchiveSerializer(allow_null=True, help_text="Null until the release is published.")
    download_url = serializers.SerializerMethodField(help_text="Null unless it can be downloaded.")

    class Meta:
        model = Release
        fields = [
            *("id", "project", "study", "round", "version", "title", "status", "supersedes", "is_superseded", "note"),
            *("task_count", "tasks_built", "end_reason", "archive", "download_url"),
        ]

    def get_download_url(self, release: Release) -> str | None:
        address = reverse("api_download_release", args=[release.pk])
        return self.context["request"].build_absolute_uri(address) if release.is_published else None


class ReleaseFilters(PageFilters):
    project = IdField(required=False)
    study = IdField(required=False, source="round__study")
    round = IdField(required=False)
    status = serializers.ChoiceField(Release.Status.choices, required=False)


class SignOffSerializer(serializers.Serializer):
    round = IdField()
    note = serializers.CharField(default="", allow_blank=True, help_text="The client reads it. A correction needs one.")


class Releases(ListEndpoint):
    """The releases of your projects. A client gets those that were published, and staff also those on their way."""

    serializer_class = ReleaseSerializer
    filters = ReleaseFilters

    def rows(self) -> QuerySet[Release]:
        return visible_releases(self.actor)

    @extend_schema(request=SignOffSerializer, responses={201: ReleaseSerializer})
    def post(self, request: Request) -> Response:
        """Sign off a closed round whose gate has passed. The build runs in the background: poll `status`."""
        given = self.body(SignOffSerializer)
        release = signoff.request_release(actor=self.actor, round_id=given["round"], note=given["note"])
        return self.created(self.rows().get(pk=release.pk))


class ReleaseEndpoint(Endpoint):
    serializer_class = ReleaseSerializer

    def show_release(self, release_id: int) -> Response:
        return self.show(get_object_or_404(visible_releases(self.actor), pk=release_id))


class OneRelease(ReleaseEndpoint):
    def get(self, request: Request, release_id: int) -> Response:
        """One release, with its checksum and the key that signed it."""
        return self.show_release(release_id)


class Countersign(ReleaseEndpoint):
    @extend_schema(request=None)
    def post(self, request: Request, release_id: int) -> Response:
        """Give the second signature, where the project asks for one."""
        signoff.countersign_release(actor=self.actor, release_id=release_id)
        return self.show_release(release_id)


class Withdraw(ReleaseEndpoint):
    @extend_schema(request=ReasonSerializer)
    def post(self, request: Request, release_id: int) -> Response:
        """Stop a published release from being read or downloaded, for good. The client reads the reason."""
        access_managed(self.actor, release_id)
        signoff.withdraw_release(actor=self.actor, release_id=release_id, **self.body(ReasonSerializer))
        return self.show_release(release_id)


class Download(Endpoint):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[BaseRenderer, str]:
        # A script may accept only the ZIP, and a refusal is still JSON.
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(
        parameters=[OpenApiParameter("Range", location="header", description="Such as `bytes=1000-`, to resume.")],
        responses={(status, "application/zip"): OpenApiTypes.BINARY for status in (200, 206)},
    )
    def get(self, request: Request, release_id: int) -> HttpResponseBase:
        """The ZIP. Each download is audited. A withdrawn release is refused, with the code `withdrawn`."""
        return download_release(request, actor=self.actor, release_id=release_id)


urlpatterns = [
    path("releases/", Releases.as_view(), name="api_releases"),
    path("releases/<int:release_id>/", OneRelease.as_view(), name="api_release"),
    path("releases/<int:release_id>/download/", Download.as_view(), name="api_download_release"),
    path("releases/<int:release_id>/countersign/", Countersign.as_view(), name="api_countersign_release"),
    path("releases/<int:release_id>/withdraw/", Withdraw.as_view(), name="api_withdraw_release"),
]
