"""Experts and decisions that wait for a manager."""

from django.db.models import Count, Exists, OuterRef, Q, Subquery, Sum
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThanOrEqual
from django.urls import reverse

from compliance.access import visible_projects
from compliance.models import Role, User
from core.waiting import Waiting
from experts.models import Appeal, Earning, Expert, Policy, Quality, Tier, TierProposal

Status = Expert.Status
NEEDS = {
    "screening": "Applicants to screen",
    "exam": "Applicants with no exam attempt left",
    "tier": "Admitted experts with no tier",
    "probation": "Experts ready to leave probation",
    "conflicts": "Declared conflicts to check",
}


def accepted_work() -> Coalesce:
    """An expert's accepted judgments, over all stacks."""
    totals = Quality.objects.filter(expert=OuterRef("pk")).values("expert").annotate(sum=Sum("accepted"))
    return Coalesce(Subquery(totals.values("sum")), 0)


def need_conditions() -> dict[str, Q]:
    policy, expert = Policy.current(), OuterRef("pk")
    has_tier = Exists(Tier.objects.current().filter(expert=expert))
    has_proposal = Exists(TierProposal.objects.filter(expert=expert, status=TierProposal.Status.OPEN))
    return {
        "screening": Q(status=Status.SCREENING, profile_saved_at__isnull=False),
        "exam": Q(status=Status.EXAM, failed_exams__gte=policy.max_attempts),
        "tier": Q(~has_tier, ~has_proposal, status__in=Expert.WORKING),
        "probation": Q(GreaterThanOrEqual(accepted_work(), policy.probation_work), status=Status.PROBATION),
        "conflicts": Q(conflicts_checked=False) & ~Q(status__in=Expert.GONE),
    }


def waiting_counts(user: User) -> list[Waiting]:
    if not user.is_manager:
        return []
    counts = Expert.objects.aggregate(**{f"n_{name}": Count("pk", filter=q) for name, q in need_conditions().items()})
    experts = reverse("admin:experts_expert_changelist")
    unpriced = Earning.objects.filter(
        kind=Earning.Kind.UNPRICED, correction=None, project__in=visible_projects(user, Role.MANAGER)
    )
    others = [
        ("Tier proposals", TierProposal.objects.filter(status="open"), "tierproposal", "status__exact=open"),
        ("Appeals on tier or status", Appeal.objects.filter(status="open"), "appeal", "status__exact=open"),
        ("Work done with no rate", unpriced, "earning", "needs=rate"),
    ]
    return [Waiting(label, counts[f"n_{name}"], f"{experts}?needs={name}") for name, label in NEEDS.items()] + [
        Waiting(label, rows.count(), f"{reverse(f'admin:experts_{model}_changelist')}?{query}")
        for label, rows, model, query in others
    ]
