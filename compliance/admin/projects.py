from datetime import datetime
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from compliance import accounts, grants, outside_model, projects, sensitivity
from compliance.access import STAFF_ROLES, acting_user, visible_clients
from compliance.admin.scoped import ManagerAdmin, ProjectAdmin, VisibleFilter
from compliance.models import Client, Grant, Project, Role, Sensitivity, User
from core.admin import decision
from core.chat import configured_client
from core.forms import DateTimeInput


@admin.register(Client)
class ClientAdmin(ManagerAdmin):
    about = "The organisations that commission work."
    when_empty = "Add your first client, then a project for it."
    list_display = ["name", "created_at"]
    search_fields = ["name"]
    fields = ["name"]
    ordering = ["name"]

    def may_view(self, user: User) -> bool:
        return user.is_staff

    def may_change(self, user: User, row: Any = None) -> bool:
        return user.is_manager and (row is None or visible_clients(user, Role.MANAGER).filter(pk=row.pk).exists())

    def get_queryset(self, request: HttpRequest) -> QuerySet[Client]:
        return visible_clients(acting_user(request), *STAFF_ROLES).order_by("name")

    def links(self, user: User, row: Client | None) -> list[tuple[str, str]]:
        if row is None or not user.is_manager:
            return super().links(user, row)
        return [
            ("Add a project", f"{reverse('admin:compliance_project_add')}?client={row.pk}"),
            *super().links(user, row),
        ]

    def create(self, actor: User, name: str) -> Client:
        return projects.create_client(actor=actor, name=name)

    def update(self, actor: User, client: Client, **changes: Any) -> None:
        projects.rename_client(actor=actor, client_id=client.pk, name=client.name)


def expiry_field() -> forms.DateTimeField:
    hint = f"Left empty, it has no end, or ends in {settings.RESTRICTED_GRANT_DAYS} days on a restricted project."
    return forms.DateTimeField(label="Access ends", required=False, widget=DateTimeInput, help_text=hint)


class MemberForm(forms.Form):
    email = forms.EmailField(label="E-mail", help_text="Someone new gets an invitation.")
    name = forms.CharField(max_length=200, required=False)
    role = forms.ChoiceField(
        choices=[choice for choice in Role.choices if choice[0] != Role.EXPERT],
        initial=Role.CLIENT,
        help_text="Experts get their grant when they join a study's pool.",
    )
    expires_at = expiry_field()


class ExpiryForm(forms.Form):
    expires_at = expiry_field()


class LoweringForm(forms.Form):
    level = forms.TypedChoiceField(label="Lower it to", coerce=int)

    def prepare(self, actor: User, rows: list[Project]) -> None:
        lower = [choice for choice in Sensitivity.choices if choice[0] < rows[0].sensitivity]
        self.fields["level"].choices = lower[::-1]  # type: ignore[attr-defined]
        self.initial = {"level": rows[0].lowering_to}


class NdaForm(forms.Form):
    text = forms.CharField(label="Terms", widget=forms.Textarea({"rows": 14}))

    def prepare(self, actor: User, rows: list[Project]) -> None:
        self.initial = {"text": projects.current_nda(rows[0]).text}


def _may_allow_model(project: Project) -> bool:
    is_open = not project.allows_outside_model and project.sensitivity != Sensitivity.RESTRICTED
    return is_open and configured_client() is not None


@admin.register(Project)
class ProjectPageAdmin(ProjectAdmin):
    about = "A project is one client's isolation boundary. Nobody sees its data without a grant on it."
    when_empty = "You have no project yet. Add one, or ask its manager for a grant."
    project_path = "pk"
    list_display = ["name", "client", "sensitivity", "created_at"]
    list_filter = ["sensitivity", ("client", VisibleFilter)]
    list_select_related = ["client"]
    search_fields = ["name", "client__name"]
    fields = ["client", "name", "sensitivity"]
    summary_template = "admin/compliance/project_summary.html"

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["client"] if obj else []

    def links(self, user: User, row: Project | None) -> list[tuple[str, str]]:
        webhooks = (
            [("Webhooks", f"{reverse('webhooks')}?project={row.pk}")] if row and self.may_change(user, row) else []
        )
        policy = [("Gate policy", reverse("gate_policy", args=[row.pk]))] if row else []
        review = [("Access review", reverse("access_review", args=[row.pk]))] if row else []
        retention = [("Retention", reverse("retention", args=[row.pk]))] if row else []
        return [*review, *retention, *policy, *webhooks, *super().links(user, row)]

    def summary_context(self, user: User, row: Project) -> dict[str, Any]:
        members = row.grants.live().exclude(role=Role.EXPERT).select_related("user").order_by("role", "user__name")
        experts = row.grants.live().filter(role=Role.EXPERT).count()
        return {"members": members, "experts": experts, "outside_model": configured_client()}

    def create(self, actor: User, client: Client, **values: Any) -> Project:
        return projects.create_project(actor=actor, client_id=client.pk, **values)

    def update(self, actor: User, project: Project, **changes: Any) -> None:
        projects.update_project(actor=actor, project_id=project.pk, **changes)

    @decision("Give someone access", form=MemberForm)
    def add_member(self, actor: User, project: Project, **values: Any) -> str:
        """A client reads releases in the portal, an auditor reads the admin, and a manager runs the project."""
        grant = accounts.invite_to_project(actor=actor, project_id=project.pk, **values)
        waiting = "" if grant.user.has_joined else " Their link is under Invitations."
        return f"{grant.user} now has the {grant.role} role.{waiting}"

    @decision("Change the NDA", form=NdaForm)
    def publish_nda(self, actor: User, project: Project, text: str) -> str:
        """New terms are a new version. Every expert must sign it before they see this project again."""
        return f"Version {projects.publish_nda(actor=actor, project_id=project.pk, text=text).version} is in force."

    @decision("Lower the sensitivity", form=LoweringForm, when=lambda row: row.sensitivity > Sensitivity.INTERNAL)
    def lower_sensitivity(self, actor: User, project: Project, level: int) -> str:
        """It takes two managers. The first asks for a level, and the second chooses the same one here."""
        if sensitivity.lower_sensitivity(actor=actor, project_id=project.pk, sensitivity=level):
            return f"The project is now {Sensitivity(level).label.lower()}."
        return "Nothing changes until another manager of this project agrees."

    @decision("Allow the outside model", when=_may_allow_model)
    def allow_model(self, actor: User, project: Project) -> str:
        """Redacted text from this project will be sent to the model that the operator has set up: users' reactions
        to label, earlier ones included, and prompts and changes to curate. Check first that the client agrees.
        """
        outside_model.allow_outside_model(actor=actor, project_id=project.pk, allowed=True)
        return "This project now uses the outside model."

    @decision("Stop using the outside model", when=lambda project: project.allows_outside_model)
    def forbid_model(self, actor: User, project: Project) -> str:
        """No new work is sent to it. Reactions are labelled on this server, and curation follows its rules."""
        outside_model.allow_outside_model(actor=actor, project_id=project.pk, allowed=False)
        return "This project no longer uses the outside model."


@admin.register(Grant)
class GrantAdmin(ProjectAdmin):
    about = "Who may see each project, and in which role. Give access from the project's page."
    list_display = ["user", "role", "project", "granted_by", "granted_at", "expires_at", "revoked_at"]
    list_filter = ["role", ("project", VisibleFilter)]
    list_select_related = ["user", "project", "granted_by"]
    search_fields = ["user__name", "user__email"]
    fields = [*map(str, list_display)]

    @decision("Renew", form=ExpiryForm, when=lambda grant: not grant.was_revoked, bulk=True)
    def renew(self, actor: User, grant: Grant, expires_at: datetime | None) -> str:
        """Give the grant a new end, or give it again if it has expired. Another manager must renew your own."""
        grants.renew_grant(actor=actor, grant_id=grant.pk, expires_at=expires_at)
        return "The grant is renewed."

    @decision("Revoke", when=lambda grant: grant.revoked_at is None, bulk=True)
    def revoke(self, actor: User, grant: Grant) -> str:
        """Access ends at once. An expert's seats in the project go back to the queue."""
        grants.revoke_grant(actor=actor, grant_id=grant.pk)
        return "The grant is revoked."
