"""Why a grant does not open its project. The access layer decides; this only explains."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse
from django.utils import timezone
from django.utils.formats import date_format

from compliance.access import second_factors
from compliance.models import Grant, Role, Sensitivity, User
from experts.models import Expert

NOTICE = timedelta(days=14)  # before a grant's end, and after it


def with_facts(grants: QuerySet[Grant]) -> QuerySet[Grant]:
    return grants.annotate(
        enrolled_at=Subquery(second_factors().filter(user=OuterRef("user")).values("created_at")),
        sensitivity=F("project__sensitivity"),
        clearance=F("user__expert__clearance"),
        status=F("user__expert__status"),
    )


def lacks_second_factor(grant: Grant) -> bool:
    facts = vars(grant)
    return facts["sensitivity"] > Sensitivity.INTERNAL and facts["enrolled_at"] is None


def lacks_clearance(grant: Grant) -> bool:
    facts = vars(grant)
    return grant.role == Role.EXPERT and (facts["clearance"] or Sensitivity.INTERNAL) < facts["sensitivity"]


@dataclass(frozen=True)
class Hold:
    """It never names the project, whose name is one of the things held back."""

    code: str
    message: str
    action: str = ""
    path: str = ""


def holds_on(user: User) -> list[Hold]:
    """What keeps the user out of a project on which they have a grant, or soon will, in one query."""
    now = timezone.now()
    again = Grant.objects.filter(user=user, project=OuterRef("project"), role=OuterRef("role"), pk__gt=OuterRef("pk"))
    lapsed = Q(expires_at__gt=now - NOTICE, revoked_at__gte=F("expires_at")) & ~Exists(again)
    grants = with_facts(Grant.objects.filter(Q(revoked_at=None) | lapsed, user=user)).order_by("pk")
    # An applicant who was placed in a pool ahead of time learns nothing of it yet.
    grants = grants.filter(~Q(role=Role.EXPERT) | Q(status__in=Expert.WORKING))
    return list(dict.fromkeys(hold for grant in grants for hold in _holds_of(grant)))


def _holds_of(grant: Grant) -> list[Hold]:
    level, now, holds = Sensitivity(vars(grant)["sensitivity"]).label.lower(), timezone.now(), []
    if grant.expires_at and grant.expires_at <= now + NOTICE:
        day, ask = date_format(timezone.localtime(grant.expires_at)), "Ask another manager to renew it."
        ask = ask if grant.role == Role.MANAGER else "Ask its manager if you need it for longer."
        if grant.expires_at <= now:
            return [Hold("expired", f"Your access to one of your {level} projects ended on {day}. {ask}")]
        holds.append(Hold("expiring", f"Your access to one of your {level} projects ends on {day}. {ask}"))
    if lacks_clearance(grant):
        holds.append(Hold("clearance", f"A {level} project is above your clearance. Ask a manager to raise it."))
    if lacks_second_factor(grant):
        message = f"A {level} project is closed to you until you use two-factor sign-in."
        holds.append(Hold("second_factor", message, "Set it up", reverse("mfa_activate_totp")))
    return holds
