"""Managers and auditors see every mined trace. Clients see the logs, and no expert's run. Experts see neither."""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from analytics.access import holds_role
from analytics.models import LogUpload, MinedTrace
from compliance.access import READER_ROLES, visible_projects
from compliance.models import Role, User

UPLOADER_ROLES = (Role.MANAGER, Role.CLIENT)  # they also correct labels


def visible_mined(user: User, *roles: Role) -> QuerySet[MinedTrace]:
    """For any reader, unless roles are named."""
    roles = roles or READER_ROLES
    visible = Q(project__in=visible_projects(user, *(role for role in roles if role != Role.CLIENT)))
    if Role.CLIENT in roles:
        visible |= Q(project__in=visible_projects(user, Role.CLIENT), run=None)
    return MinedTrace.objects.filter(visible)


def access_mined(user: User, mined_id: int, *roles: Role) -> MinedTrace:
    return get_object_or_404(visible_mined(user, *roles).select_related("project", "arm", "trace"), pk=mined_id)


def visible_log_uploads(user: User, *roles: Role) -> QuerySet[LogUpload]:
    uploads = LogUpload.objects.filter(project__in=visible_projects(user, *roles or READER_ROLES))
    return uploads.select_related("project", "upload__uploaded_by")


def access_log_upload(user: User, upload_id: UUID, *roles: Role) -> LogUpload:
    return get_object_or_404(visible_log_uploads(user, *roles), pk=upload_id)


def may_remove(user: User, log_upload: LogUpload) -> bool:
    roles = UPLOADER_ROLES if log_upload.upload.uploaded_by_id == user.pk else (Role.MANAGER,)
    return holds_role(user, log_upload.project_id, *roles)
