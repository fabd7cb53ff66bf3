"""Base classes that keep lists, filters and form choices inside the user's projects."""

from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.urls import reverse

from compliance.access import STAFF_ROLES, acting_user, visible_projects
from compliance.models import Role, User
from core.admin import ServiceAdmin


def audit_link(row: Model) -> tuple[str, str]:
    return "History", f"{reverse('admin:compliance_auditevent_changelist')}?target={row._meta.label_lower}:{row.pk}"


class ManagerAdmin(ServiceAdmin):
    """For rows that belong to no project, which all managers share."""

    def may_view(self, user: User) -> bool:
        return user.is_manager

    def may_change(self, user: User, row: Any = None) -> bool:
        return user.is_manager

    def links(self, user: User, row: Any) -> list[tuple[str, str]]:
        return [audit_link(row)] if row else []

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return super().formfield_for_foreignkey(db_field, request, **self._choices(db_field, request) | kwargs)

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        kwargs.setdefault("widget", forms.CheckboxSelectMultiple)
        return super().formfield_for_manytomany(db_field, request, **self._choices(db_field, request) | kwargs)

    def _choices(self, db_field: Any, request: HttpRequest) -> dict[str, QuerySet]:
        """A relation offers just the rows that its own admin list shows."""
        return {"queryset": self.admin_site.get_model_admin(db_field.related_model).get_queryset(request)}


class ProjectAdmin(ManagerAdmin):
    """For rows in a project: its managers change them, and its auditors read them."""

    project_path = "project"

    def in_projects(self, user: User, *roles: Role) -> QuerySet:
        return self.model._default_manager.filter(**{f"{self.project_path}__in": visible_projects(user, *roles)})

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        rows = self.in_projects(acting_user(request), *STAFF_ROLES).order_by(*self.get_ordering(request))
        related = self.list_select_related
        return rows if isinstance(related, bool) else rows.select_related(*related)

    def may_view(self, user: User) -> bool:
        return user.is_staff

    def may_change(self, user: User, row: Any = None) -> bool:
        return user.is_manager and (row is None or self.in_projects(user, Role.MANAGER).filter(pk=row.pk).exists())


class VisibleFilter(admin.RelatedFieldListFilter):
    """A filter on a relation, as `("round", VisibleFilter)`. Django's own would list every project's rows."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: admin.ModelAdmin) -> list[Any]:
        related = model_admin.admin_site.get_model_admin(field.related_model)
        return (
            [(row.pk, str(row)) for row in related.get_queryset(request)]
            if related.has_view_permission(request)
            else []
        )

    def has_output(self) -> bool:
        # A filter that Django drops for having one choice would also be ignored in a link.
        return super().has_output() or bool(self.used_parameters)
