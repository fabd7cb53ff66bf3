"""Who sees which project. Every other app derives its access from here, and only this module uses guardian."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from allauth.mfa.models import Authenticator
from django.contrib.auth.models import AnonymousUser
from django.db.models import BigIntegerField, Case, CharField, Exists, F, OuterRef, Q, QuerySet, When
from django.db.models.functions import Cast
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from guardian.shortcuts import assign_perm, remove_perm

from compliance.models import (
    AuditEvent,
    Client,
    Grant,
    NdaSignature,
    Project,
    ProjectUserPermission,
    Role,
    Sensitivity,
    User,
)
from core.prepared import prepared

STAFF_ROLES = (Role.MANAGER, Role.AUDITOR)
READER_ROLES = (*STAFF_ROLES, Role.CLIENT)
# Further conditions, from apps above, for being shown a project's name and NDA.
nda_readers: list[Callable[[User, Project], bool]] = []
_grants_read: ContextVar[tuple[int, list[tuple[int, str]]] | None] = ContextVar("grants_read", default=None)


def acting_user(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise Http404
    return request.user


def second_factors() -> QuerySet[Authenticator]:
    return Authenticator.objects.filter(type=Authenticator.Type.TOTP)


def has_second_factor(user: User) -> bool:
    return second_factors().filter(user=user).exists()


def effective_grants() -> QuerySet[Grant]:
    """Grants that are in force: not revoked or expired, for an active account, and known to guardian.

    Above internal, the account also needs a second factor. Enrolling ends every session and token made without it.
    """
    permission = ProjectUserPermission.objects.filter(
        user=OuterRef("user"), content_object=OuterRef("project"), permission__codename=OuterRef("role")
    )
    enrolled = second_factors().filter(user=OuterRef("user"))
    strong_enough = Q(project__sensitivity=Sensitivity.INTERNAL) | Exists(enrolled)
    return Grant.objects.live().filter(Exists(permission), strong_enough, user__is_active=True)


def visible_projects(user: User | AnonymousUser, *roles: Role) -> QuerySet[Project]:
    """The projects on which the user holds one of the roles. Being a superuser adds none."""
    if not isinstance(user, User):
        return Project.objects.none()
    if (read := _grants_read.get()) and read[0] == user.pk:
        return Project.objects.filter(pk__among=[project_id for project_id, role in read[1] if role in roles])
    return Project.objects.filter(pk__in=effective_grants().filter(user=user, role__in=roles).values("project"))


@prepared
def _roles_by_project(user: User) -> QuerySet[Grant, tuple[int, str]]:
    return effective_grants().filter(user=user).values_list("project", "role")


@contextmanager
def grants_read_once(user: User) -> Iterator[None]:
    """For a page that changes nothing and asks for `visible_projects` many times, which would take half of its time."""
    earlier = _grants_read.set((user.pk, list(_roles_by_project(user))))
    try:
        yield
    finally:
        _grants_read.reset(earlier)


def access_project(user: User, project_id: int, *roles: Role) -> Project:
    """Raise the same 404 whether the project is missing or hidden."""
    return get_object_or_404(visible_projects(user, *roles), pk=project_id)


def project_members(project_id: int, role: Role) -> QuerySet[User]:
    return User.objects.filter(pk__in=effective_grants().filter(project=project_id, role=role).values("user"))


def current_nda_signatures() -> QuerySet[NdaSignature]:
    return NdaSignature.objects.filter(nda__version=F("nda__project__nda_version"))


def require_manager(user: User) -> None:
    """For what belongs to no project, such as the workforce."""
    if not (user.is_active and user.is_manager):
        raise Http404


def visible_clients(user: User, *roles: Role) -> QuerySet[Client]:
    return Client.objects.filter(Q(pk__in=visible_projects(user, *roles).values("client")) | Q(created_by=user))


def visible_audit_events(user: User) -> QuerySet[AuditEvent]:
    """Events of the user's projects, and their members' sign-ins. Other events of no project are for managers."""
    projects = visible_projects(user, *STAFF_ROLES)
    if user.is_superuser:
        return AuditEvent.objects.filter(Q(project__in=projects) | Q(project=None))
    if user.is_manager:  # the workforce is shared, but other projects' clients and auditors are not
        strangers = User.objects.filter(is_manager=False, grants__role__in=[Role.CLIENT, Role.AUDITOR])
        strangers = strangers.exclude(grants__project__in=projects)
        about_them = Q(target_type="compliance.user", target_id__in=strangers.values(key=Cast("pk", CharField())))
        return AuditEvent.objects.filter(
            Q(project__in=projects) | Q(project=None) & ~Q(actor__in=strangers) & ~about_them
        )
    members = Grant.objects.filter(project__in=projects, user=Cast(OuterRef("account"), BigIntegerField()))
    then = members.filter(Q(revoked_at=None) | Q(revoked_at__gte=OuterRef("at")), granted_at__lte=OuterRef("at"))
    of_account = Q(action__startswith="account.") | Q(action__startswith="second_factor.")
    of_account &= Q(target_type="compliance.user", project=None)
    events = AuditEvent.objects.alias(account=Case(When(of_account, then="target_id"), default=None))
    return events.filter(Q(project__in=projects) | of_account & Q(Exists(then)))


def mirror_grant(grant: Grant) -> None:
    """Keep guardian's object permission in step with the grant."""
    change = remove_perm if grant.revoked_at else assign_perm
    change(f"compliance.{grant.role}", grant.user, grant.project)
