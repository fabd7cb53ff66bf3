"""Managers and auditors see every result of their projects. Clients see what is released or shared. Experts, none."""

from collections.abc import Iterable

from django.db.models import F, Max, Q, QuerySet
from django.shortcuts import get_object_or_404

from analytics.models import Alert, Result
from compliance.access import READER_ROLES, STAFF_ROLES, visible_projects
from compliance.models import Role, User
from tasks.models import Round, Study

# A reopened round keeps `released_at`, and its clients keep what they were given.
_RELEASED = Q(round__status=Round.Status.RELEASED) | Q(created_at__lte=F("round__released_at"))
_NOT_WITHDRAWN = Q(withdrawn_at=None) | Q(withdrawn_at__lt=F("round__released_at"))
_FOR_CLIENTS = (_RELEASED & _NOT_WITHDRAWN) | Q(shared_at__isnull=False)


def holds_role(user: User, project_id: int, *roles: Role) -> bool:
    return visible_projects(user, *roles).filter(pk=project_id).exists()


def readable_study(user: User, study_id: int) -> Study:
    studies = Study.objects.filter(project__in=visible_projects(user, *READER_ROLES)).select_related("project")
    return get_object_or_404(studies, pk=study_id)


def latest_results(results: QuerySet[Result]) -> list[Result]:
    """The last of each round, in the order of the rounds."""
    latest = results.values("round").annotate(last=Max("pk")).values("last")
    rows = Result.objects.filter(pk__in=latest).select_related("round__study").defer("judgment_ids")
    return list(rows.order_by("round__study", "round__number"))


def client_results(rounds: Iterable[Round]) -> list[Result]:
    return latest_results(Result.objects.filter(_FOR_CLIENTS, round__in=rounds))


def visible_results(user: User, rounds: Iterable[Round]) -> list[Result]:
    as_staff = Q(round__project__in=visible_projects(user, *STAFF_ROLES))
    as_client = Q(round__project__in=visible_projects(user, Role.CLIENT)) & _FOR_CLIENTS
    return latest_results(Result.objects.filter(as_staff | as_client, round__in=rounds))


def visible_alerts(user: User) -> QuerySet[Alert]:
    as_staff = Q(project__in=visible_projects(user, *STAFF_ROLES))
    as_client = Q(project__in=visible_projects(user, Role.CLIENT), shared_at__isnull=False)
    return Alert.objects.filter(as_staff | as_client).select_related("round__study", "arm").order_by("-pk")


def access_alert(user: User, alert_id: int, *roles: Role) -> Alert:
    """For any reader, unless roles are named."""
    return get_object_or_404(
        visible_alerts(user), pk=alert_id, project__in=visible_projects(user, *roles or READER_ROLES)
    )
