from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from compliance.admin.scoped import ProjectAdmin, VisibleFilter
from compliance.models import AuditEvent, Project, User
from core.admin import decision
from core.forms import ReasonForm, reason_field
from releases.forms import AcceptRequestForm
from releases.models import Release, ReleasePolicy, RoundRequest
from releases.services import requests, signoff

RECENT_DOWNLOADS = 20


class PublicReasonForm(forms.Form):
    reason = reason_field(help_text="The client reads this.")


@admin.register(Release)
class ReleaseAdmin(ProjectAdmin):
    about = "Signed datasets, and those on their way. A release is started from its round."
    when_empty = "Nothing has been released. Close a round and pass its gate, then sign it on its Release tab."
    list_display = ["__str__", "project", "status", "task_count", "requested_by", "requested_at"]
    list_select_related = ["round__study", "project", "requested_by"]
    list_filter = ["status", ("project", VisibleFilter)]
    search_fields = ["round__study__name", "note"]
    fields = [
        "project",
        "round",
        "status",
        "task_count",
        "note",
        "requested_by",
        "requested_at",
        "countersigned_by",
        "end_reason",
    ]
    summary_template = "admin/releases/downloads.html"

    def summary_context(self, user: User, row: Release) -> dict[str, Any]:
        events = AuditEvent.objects.filter(
            target_type="releases.release", target_id=row.pk, action="release.downloaded"
        )
        return {"downloads": events.select_related("actor").order_by("-pk")[:RECENT_DOWNLOADS]}

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        if row is None:
            return []
        portal = [("In the portal", reverse("portal_release", args=[row.pk]))] * (row.status in Release.DELIVERED)
        return [
            *portal,
            ("The round's releases", reverse("round_release", args=[row.round_id])),
            *super().links(user, row),
        ]

    @decision("Cancel the release", form=ReasonForm, when=lambda release: release.is_pending)
    def cancel(self, actor: User, release: Release, reason: str) -> HttpResponse:
        """The client has not seen it, and never will. The round can be signed off again."""
        signoff.cancel_release(actor=actor, release_id=release.pk, reason=reason)
        return redirect("round_release", release.round_id)

    @decision("Withdraw", form=PublicReasonForm, when=lambda release: release.is_published, bulk=True)
    def withdraw(self, actor: User, release: Release, reason: str) -> str:
        """It can no longer be read or downloaded, and the client is told. This cannot be undone."""
        signoff.withdraw_release(actor=actor, release_id=release.pk, reason=reason)
        return "The release is withdrawn."


@admin.register(ReleasePolicy)
class ReleasePolicyAdmin(ProjectAdmin):
    about = "Which projects ask for two managers' signatures on a release. Confidential and restricted ones always do."
    when_empty = "One manager's signature is enough in every internal project. Add a policy to ask for two."
    list_display = ["project", "needs_second_signer"]
    list_select_related = ["project"]
    search_fields = ["project__name"]
    fields = ["project", "needs_second_signer"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["project"] if obj else []

    def create(self, actor: User, project: Project, needs_second_signer: bool) -> ReleasePolicy:
        return signoff.set_policy(actor=actor, project_id=project.pk, needs_second_signer=needs_second_signer)

    def update(self, actor: User, policy: ReleasePolicy, **changes: Any) -> None:
        if changes:
            signoff.set_policy(actor=actor, project_id=policy.project_id, **changes)


@admin.register(RoundRequest)
class RoundRequestAdmin(ProjectAdmin):
    about = "Clients ask here for a study to be run on a new version."
    when_empty = "No client has asked for a round. They do so in the portal."
    list_display = ["__str__", "project", "status", "wanted_by", "asked_by", "asked_at"]
    list_select_related = ["study", "project", "asked_by"]
    list_filter = ["status", ("project", VisibleFilter)]
    search_fields = ["name", "study__name", "details"]
    fields = ["study", "name", "replaces", "details", "wanted_by", "asked_by", "asked_at", "status", "answer", "round"]

    @decision("Draft the round", form=AcceptRequestForm, when=lambda row: row.status == RoundRequest.Status.OPEN)
    def accept(self, actor: User, row: RoundRequest, deadline: datetime, answer: str) -> HttpResponse:
        """Adds the new version as an arm, and drafts the next round with it. Fill in the arm, then open the round."""
        round = requests.accept_request(actor=actor, request_id=row.pk, deadline=deadline, answer=answer)
        return redirect("round_board", round.pk)

    @decision("Decline", form=PublicReasonForm, when=lambda row: row.status == RoundRequest.Status.OPEN, bulk=True)
    def decline(self, actor: User, row: RoundRequest, reason: str) -> str:
        requests.decline_request(actor=actor, request_id=row.pk, reason=reason)
        return "The request is declined."
