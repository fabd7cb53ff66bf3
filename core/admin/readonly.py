"""Django links a read-only relation to its admin page, even for someone who would get a 404 there."""

from typing import Any

from django.contrib import admin
from django.contrib.admin import helpers


class ReachableField(helpers.AdminReadonlyField):
    def get_admin_url(self, remote_field: Any, remote_obj: Any) -> str:
        site, request = admin.site, getattr(self.form, "request", None)
        if not (request and site.is_registered(remote_field.model)):
            return str(remote_obj)
        is_reachable = site.get_model_admin(remote_field.model).has_view_permission(request)
        return super().get_admin_url(remote_field, remote_obj) if is_reachable else str(remote_obj)


def link_only_what_is_reachable() -> None:
    """The admin offers no hook for this class."""
    helpers.AdminReadonlyField = ReachableField  # type: ignore[misc]
