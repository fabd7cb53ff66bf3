"""Who can see a project, and why."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from datetime import datetime

from django.db.models import Case, Exists, F, Func, IntegerField, OuterRef, QuerySet, Subquery, When

from compliance.access import effective_grants
from compliance.models import Grant, NdaSignature, Project, Role, Sensitivity
from compliance.tokens import live_tokens
from experts.access import working_grants
from experts.models import Expert
from jurybox.access.holds import lacks_clearance, lacks_second_factor, with_facts
from tasks.models import Assignment, PoolMember

SEES = {
    Role.MANAGER: "Everything, and changes it",
    Role.AUDITOR: "Everything, read-only",
    Role.CLIENT: "Results and releases",
    Role.EXPERT: "The tasks of their own assignments",
}


@dataclass(frozen=True)
class Entry:
    """One grant. The fields are the columns of the CSV."""

    grant_id: int
    user_id: int
    name: str
    email: str
    role: str
    has_access: bool
    sees: str
    held_back_by: str
    granted_by: str
    granted_at: datetime
    expires_at: datetime | None
    pools: str
    clearance: str
    nda_version_signed: int | None
    two_factor_since: datetime | None
    last_sign_in: datetime | None
    api_tokens: int
    assignments_held: int

    def cells(self) -> list[object]:
        return [cell.isoformat(timespec="seconds") if isinstance(cell, datetime) else cell for cell in astuple(self)]


COLUMNS = [field.name for field in fields(Entry)]


def _count(rows: QuerySet) -> Subquery:
    return Subquery(
        rows.order_by().annotate(count=Func(F("pk"), function="COUNT", output_field=IntegerField())).values("count")
    )


def reviewed_grants(project: Project) -> QuerySet[Grant]:
    """For `entries`. Whether a grant opens the project is asked of the access layer itself."""
    user, this = OuterRef("user"), {"pk": OuterRef("pk")}
    signatures = NdaSignature.objects.filter(user=user, nda__project=project).order_by("-nda__version")
    held = Assignment.objects.filter(expert__user=user, task__project=project, status=Assignment.Status.HELD)
    grants = with_facts(project.grants.live()).annotate(
        has_access=Case(
            When(role=Role.EXPERT, then=Exists(working_grants().filter(**this))),
            default=Exists(effective_grants().filter(**this)),
        ),
        signed=Subquery(signatures.values("nda__version")[:1]),
        has_conflict=Exists(Expert.objects.filter(user=user, conflicts=project.client_id)),
        tokens=_count(live_tokens().filter(user=user)),
        held=_count(held),
    )
    by_role = Case(*(When(role=role, then=place) for place, role in enumerate(SEES)))
    return grants.select_related("user", "granted_by").order_by(by_role, "user__name", "pk")


def _obstacles(grant: Grant, project: Project) -> list[str]:
    facts, is_expert = vars(grant), grant.role == Role.EXPERT
    reasons = [
        (not grant.user.is_active, "Account closed"),
        (not grant.user.has_joined, "Invitation not accepted"),
        (lacks_second_factor(grant), "No two-factor sign-in"),
        (is_expert and facts["status"] not in Expert.WORKING, f"Not working ({facts['status']})"),
        (lacks_clearance(grant), "Clearance too low"),
        (is_expert and facts["has_conflict"], "Conflict with the client"),
        (is_expert and facts["signed"] != project.nda_version, "Current NDA not signed"),
    ]
    return [reason for applies, reason in reasons if applies]


def entries(project: Project, grants: Iterable[Grant]) -> list[Entry]:
    pools = defaultdict(list)
    members = PoolMember.objects.filter(study__project=project).order_by("study__name")
    for user_id, study in members.values_list("expert__user", "study__name"):
        pools[user_id].append(study)

    def entry(grant: Grant) -> Entry:
        facts, user = vars(grant), grant.user
        has_access = facts["has_access"] and user.has_joined
        return Entry(
            grant_id=grant.pk,
            user_id=user.pk,
            name=user.name,
            email=user.email,
            role=grant.role,
            has_access=has_access,
            sees=SEES[Role(grant.role)] if has_access else "",
            held_back_by="; ".join(_obstacles(grant, project)),
            granted_by=str(grant.granted_by or "The operator"),
            granted_at=grant.granted_at,
            expires_at=grant.expires_at,
            pools="; ".join(pools[user.pk]),
            clearance=Sensitivity(facts["clearance"]).label.lower()
            if grant.role == Role.EXPERT and facts["clearance"]
            else "",
            nda_version_signed=facts["signed"],
            two_factor_since=facts["enrolled_at"],
            last_sign_in=user.last_login,
            api_tokens=facts["tokens"],
            assignments_held=facts["held"],
        )

    return [entry(grant) for grant in grants]
