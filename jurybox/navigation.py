from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.functional import SimpleLazyObject

from compliance.access import visible_projects
from compliance.models import Role, User
from experts.models import Expert, Policy


def areas_of(user: Any) -> list[dict[str, str]]:
    if not isinstance(user, User):
        return []
    areas = [
        (user.is_staff, "Admin", "/admin/"),
        (Expert.objects.filter(user=user).exists(), "My work", "/expert/"),
        (visible_projects(user, Role.CLIENT).exists(), "Portal", "/portal/"),
    ]
    return [{"label": label, "path": path} for allowed, label, path in areas if allowed]


def page_context(request: HttpRequest) -> dict[str, Any]:
    return {
        "areas": SimpleLazyObject(lambda: areas_of(getattr(request, "user", None))),
        "is_demo": settings.IS_DEMO,
        "has_mail_server": settings.HAS_MAIL_SERVER,
        "takes_applications": lambda: Policy.current().takes_applications,
        "currency": settings.CURRENCY,
    }


def home(request: HttpRequest) -> HttpResponse:
    areas = areas_of(request.user)
    return redirect(areas[0]["path"]) if areas else render(request, "no_access.html")
