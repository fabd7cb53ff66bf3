from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404

from compliance.access import STAFF_ROLES, visible_projects
from compliance.models import Project, Role, User
from releases.models import Release

# A project's managers and auditors can open the portal too, and see just what its client sees.
READERS = (Role.CLIENT, *STAFF_ROLES)
# An auditor asks who saw the data, and takes none away.
DOWNLOADERS = (Role.CLIENT, Role.MANAGER)


def portal_projects(user: User) -> QuerySet[Project]:
    return visible_projects(user, *READERS).select_related("client").order_by("client__name", "name")


def may_download(user: User, project_id: int) -> bool:
    return visible_projects(user, *DOWNLOADERS).filter(pk=project_id).exists()


def _releases(condition: Q) -> QuerySet[Release]:
    later = Release.objects.filter(status__in=Release.DELIVERED, supersedes=OuterRef("pk"))
    releases = Release.objects.filter(condition).annotate(is_superseded=Exists(later))
    return releases.select_related("round__study", "project", "archive__key")


def delivered_releases(user: User, *roles: Role) -> QuerySet[Release]:
    """Those that reached the client, the withdrawn ones among them."""
    return _releases(Q(project__in=visible_projects(user, *roles or READERS), status__in=Release.DELIVERED))


def visible_releases(user: User) -> QuerySet[Release]:
    """Staff also see those that are on their way, or that never left."""
    as_client = Q(project__in=visible_projects(user, Role.CLIENT), status__in=Release.DELIVERED)
    return _releases(as_client | Q(project__in=visible_projects(user, *STAFF_ROLES)))


def access_delivered(user: User, release_id: int, *roles: Role) -> Release:
    return get_object_or_404(delivered_releases(user, *roles), pk=release_id)


def access_managed(user: User, release_id: int) -> Release:
    return get_object_or_404(Release, pk=release_id, project__in=visible_projects(user, Role.MANAGER))
