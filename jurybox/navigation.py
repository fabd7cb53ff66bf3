from functools import cached_property
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from compliance.access import effective_grants
from compliance.models import Grant, Role, Sensitivity, User
from core.prepared import prepared
from experts.models import Expert, Policy
from jurybox.access.holds import Hold, holds_on


@prepared
def _roles_and_sensitivities(user: User) -> QuerySet[Grant, tuple[str, int]]:
    return effective_grants().filter(user=user).values_list("role", "project__sensitivity").distinct()


class Reach:
    """Where a user can go. Nothing is read until a page asks."""

    def __init__(self, user: Any) -> None:
        self.user = user if isinstance(user, User) else None

    @cached_property
    def _grants(self) -> list[tuple[str, int]]:
        return list(_roles_and_sensitivities(self.user)) if self.user else []

    @cached_property
    def areas(self) -> list[dict[str, str]]:
        if self.user is None:
            return []
        areas = [
            (self.user.is_staff, "Admin", "/admin/"),
            (Expert.objects.filter(user=self.user).exists(), "My work", "/expert/"),
            (any(role == Role.CLIENT for role, _ in self._grants), "Portal", "/portal/"),
        ]
        return [{"label": label, "path": path} for allowed, label, path in areas if allowed]

    @property
    def is_restricted(self) -> bool:
        """Lists span projects, so whoever can see a restricted one gets the watermark on every page."""
        return any(sensitivity == Sensitivity.RESTRICTED for _, sensitivity in self._grants)

    @cached_property
    def holds(self) -> list[Hold]:
        return holds_on(self.user) if self.user else []


def page_context(request: HttpRequest) -> dict[str, Any]:
    return {
        "reach": Reach(getattr(request, "user", None)),
        "is_demo": settings.IS_DEMO,
        "oidc_name": settings.OIDC_NAME,
        "has_mail_server": settings.HAS_MAIL_SERVER,
        "takes_applications": lambda: Policy.current().takes_applications,
        "has_accounts": User.objects.exists,
        "currency": settings.CURRENCY,
    }


def home(request: HttpRequest) -> HttpResponse:
    areas = Reach(request.user).areas
    return redirect(areas[0]["path"]) if areas else render(request, "no_access.html")
