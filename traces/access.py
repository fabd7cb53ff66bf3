from uuid import UUID

from django.shortcuts import get_object_or_404

from compliance.access import STAFF_ROLES, visible_projects
from compliance.models import Role, User
from traces.models import Trace


def access_trace(user: User, trace_id: UUID, *roles: Role) -> Trace:
    """For a manager or an auditor, unless other roles are named. Experts and clients reach a trace through its run."""
    traces = Trace.objects.filter(project__in=visible_projects(user, *roles or STAFF_ROLES))
    return get_object_or_404(traces.select_related("project", "upload__uploaded_by"), pk=trace_id)
