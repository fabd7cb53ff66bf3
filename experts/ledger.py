"""Rates, and what each expert has earned. Jurybox keeps the books; it moves no money."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Q, QuerySet, Sum
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from compliance import audit
from compliance.access import require_manager, visible_projects
from compliance.models import Role, User
from core import mail
from core.errors import RuleError
from core.prepared import prepared
from core.validation import require_reason, save_valid
from experts.models import Earning, Expert, Rate

Rates = Mapping[tuple[str, int], Decimal]
ZERO = Decimal("0.00")


def current_rates() -> dict[tuple[str, int], Decimal]:
    """By kind of work and difficulty, in one query. A pair that never had a rate is left out."""
    newest = Rate.objects.values("work", "difficulty").annotate(newest=Max("pk")).values("newest")
    return {(rate.work, rate.difficulty): rate.amount for rate in Rate.objects.filter(pk__in=newest)}


@transaction.atomic
def set_rates(*, actor: User, rates: Rates) -> int:
    """Return how many changed. Work that is already claimed keeps its old rate."""
    require_manager(actor)
    current = current_rates()
    changed = {pair: amount for pair, amount in rates.items() if current.get(pair) != amount}
    for (work, difficulty), amount in changed.items():
        rate = Rate(work=work, difficulty=difficulty, amount=amount, set_by=actor)
        save_valid(rate)
        audit.record("rate.set", actor=actor, target=rate, work=work, difficulty=difficulty, amount=amount)
    return len(changed)


@prepared
def _rate_at(work: str, difficulty: int, moment: datetime) -> QuerySet[Rate, Decimal]:
    rates = Rate.objects.filter(work=work, difficulty=difficulty, set_at__lte=moment)
    return rates.order_by("-pk").values_list("amount", flat=True)[:1]


def accrue(*, expert_id: int, project_id: int, work: str, difficulty: int, key: str, claimed_at: datetime) -> None:
    """Pay the rate that held at the claim, in two queries. A key that was used before adds nothing."""
    amount = _rate_at.first(work, difficulty, claimed_at)
    line = Earning(
        expert_id=expert_id,
        project_id=project_id,
        kind=Earning.Kind.UNPRICED if amount is None else Earning.Kind.EARNED,
        work=work,
        difficulty=difficulty,
        amount=amount or ZERO,
        key=key,
    )
    Earning.objects.bulk_create([line], ignore_conflicts=True)


def _correctable(actor: User, earning_id: int) -> Earning:
    lines = Earning.objects.filter(project__in=visible_projects(actor, Role.MANAGER)).select_related("expert__user")
    line = get_object_or_404(lines.select_for_update(of=["self"]), pk=earning_id)
    if line.expert.user == actor:
        raise RuleError("Nobody changes their own pay. Ask another manager.")
    if correction := Earning.objects.filter(corrects=line).first():
        done = "reversed" if correction.kind == Earning.Kind.REVERSAL else "priced"
        raise RuleError(f"This line has already been {done}.")
    return line


def _correct(line: Earning, actor: User, kind: Earning.Kind, amount: Decimal, reason: str = "") -> Earning:
    correction = Earning.objects.create(
        expert=line.expert,
        project_id=line.project_id,
        kind=kind,
        work=line.work,
        difficulty=line.difficulty,
        amount=amount,
        key=f"{kind}:{line.pk}",
        corrects=line,
        reason=reason,
        made_by=actor,
    )
    audit.record(f"earning.{kind}", actor=actor, target=line, amount=amount)
    return correction


@transaction.atomic
def reverse_earning(*, actor: User, earning_id: int, reason: str) -> Earning:
    line = _correctable(actor, earning_id)
    if line.amount <= 0:
        raise RuleError("Only a line that paid something can be reversed.")
    reversal = _correct(line, actor, Earning.Kind.REVERSAL, -line.amount, require_reason(reason))
    body = f"{line.amount} {settings.CURRENCY} was taken off your earnings. The reason is on your earnings page:"
    mail.send(to=line.expert.user.email, subject="A payment was reversed", body=body, path=reverse("earnings"))
    return reversal


@transaction.atomic
def price_earning(*, actor: User, earning_id: int) -> Earning:
    """Pay today's rate for work that was claimed before there was one."""
    line = _correctable(actor, earning_id)
    if line.kind != Earning.Kind.UNPRICED:
        raise RuleError("This work had a rate when it was claimed.")
    amount = current_rates().get((line.work, line.difficulty))
    if amount is None:
        raise RuleError(f"Set a rate first: {line.get_work_display().lower()} at difficulty {line.difficulty}.")
    return _correct(line, actor, Earning.Kind.PRICED, amount)


def cents(total: Decimal | None) -> Decimal:
    """SQLite sums in floating point, and drops trailing zeros."""
    return (total or ZERO).quantize(ZERO) + ZERO


@dataclass(frozen=True)
class EarningsSummary:
    this_month: Decimal
    total: Decimal


def earnings_summary(expert: Expert) -> EarningsSummary:
    """Net of reversals, in one query. Months are in UTC, as on statements."""
    month = timezone.now().astimezone(UTC).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    sums = expert.earnings.aggregate(total=Sum("amount"), this_month=Sum("amount", filter=Q(made_at__gte=month)))
    return EarningsSummary(cents(sums["this_month"]), cents(sums["total"]))
