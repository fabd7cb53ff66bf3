from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from compliance import accounts
from compliance.access import acting_user, has_second_factor
from compliance.admin.scoped import ManagerAdmin
from compliance.models import Invitation, User
from compliance.sign_in.second_factor import reset_second_factor
from core.admin import decision


@admin.register(User)
class AccountAdmin(ManagerAdmin):
    about = "Everyone who can sign in. People are invited from a project's page, or as experts."
    list_display = ["email", "name", "is_manager", "is_active", "last_login"]
    list_filter = ["is_manager", "is_active"]
    search_fields = ["name", "email"]
    ordering = ["email"]
    fields = ["email", "name", "last_login", "is_active", "is_manager"]
    readonly_fields = ["email", "name", "last_login"]

    def may_view(self, user: User) -> bool:
        return user.is_superuser

    def may_change(self, user: User, row: Any = None) -> bool:
        return user.is_superuser

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        offboard = [("Offboard", reverse("offboard", args=[row.pk]))] if row and row != user else []
        return [*offboard, *super().links(user, row)]

    def update(self, actor: User, user: User, **changes: Any) -> None:
        accounts.administer_account(actor=actor, user_id=user.pk, is_active=user.is_active, is_manager=user.is_manager)

    @decision("Reset the second factor", when=has_second_factor)
    def reset_second_factor(self, actor: User, user: User) -> str:
        """For someone who has lost both their authenticator app and their recovery codes. First make sure, by some
        way other than e-mail, that it is they who ask. Their sessions and API tokens end, and confidential and
        restricted projects stay closed to them until they set it up again.
        """
        reset_second_factor(actor=actor, user_id=user.pk)
        return f"{user} can now sign in without a code, and set up a new second factor."


@admin.register(Invitation)
class InvitationAdmin(ManagerAdmin):
    about = "The invitations that you sent. A link works once, so send it to that person alone."
    when_empty = "Invite experts from the expert list, and everyone else from a project's page."
    list_display = ["user", "address", "expires_at", "link"]
    fields = ["user", "address", "expires_at", "link"]
    search_fields = ["user__name", "user__email"]
    ordering = ["-expires_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Invitation]:
        return accounts.sent_invitations(acting_user(request)).select_related("user").order_by("-expires_at")

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        return []

    @admin.display(description="E-mail", ordering="user__email")
    def address(self, invitation: Invitation) -> str:
        return invitation.user.email

    def link(self, invitation: Invitation) -> str:
        if invitation.user.has_joined:
            return "Accepted"
        if invitation.expires_at <= timezone.now():
            return "Expired"
        if settings.HAS_MAIL_SERVER:
            return "Sent by e-mail"
        return render_to_string("copy.html", {"text": accounts.invitation_link(invitation), "label": "link"})

    @decision("Make a new link", when=lambda invitation: invitation.accepted_at is None, bulk=True)
    def renew(self, actor: User, invitation: Invitation) -> HttpResponse:
        """The old link stops working."""
        return redirect(self.page_of(accounts.renew_invitation(actor=actor, invitation_id=invitation.pk)))
