from datetime import datetime, timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from compliance import audit
from compliance.models import User
from core import mail
from core.errors import RuleError
from core.validation import refuse_field, require_reason, save_valid
from experts.access import access_other_expert
from experts.models import Expert, Policy, Stack, Tier, TierProposal


def usual_expiry() -> datetime | None:
    days = Policy.current().tier_days
    return timezone.now() + timedelta(days=days) if days else None


def _end(expert: Expert, stack: Stack) -> int:
    now = timezone.now()
    proposals = expert.tier_proposals.filter(stack=stack, status=TierProposal.Status.OPEN)
    proposals.update(status=TierProposal.Status.LAPSED, decided_at=now)
    return expert.tiers.filter(stack=stack, ended_at=None).update(ended_at=now)


def _tell(expert: Expert, subject: str) -> None:
    if expert.user.has_joined:
        body = "The reason is on this page, where you can also appeal:"
        mail.send(to=expert.user.email, subject=subject, body=body, path=reverse("expert_tiers"))


@transaction.atomic
def set_tier(
    *, actor: User, expert_id: int, stack: Stack, level: int, reason: str, expires_at: datetime | None = None
) -> Tier:
    """Without `expires_at`, the tier lasts as long as the policy says."""
    expert, now = access_other_expert(actor, expert_id), timezone.now()
    if expires_at and expires_at <= now:
        raise refuse_field("expires_at", "The expiry must be in the future.")
    _end(expert, stack)
    tier = Tier(
        expert=expert,
        stack=stack,
        level=level,
        reason=require_reason(reason),
        set_by=actor,
        expires_at=expires_at or usual_expiry(),
        sample=expert.qualities.filter(stack=stack).values_list("checked", flat=True).first() or 0,
    )
    save_valid(tier)
    expert.stacks.add(stack)
    audit.record("tier.set", actor=actor, target=expert, stack=stack.pk, level=level)
    _tell(expert, f"Your tier in {stack} is now {level}")
    return tier


@transaction.atomic
def end_tier(*, actor: User, expert_id: int, stack: Stack, reason: str) -> None:
    """The history gets a row that has already expired, which carries the reason and can be appealed."""
    expert, now = access_other_expert(actor, expert_id), timezone.now()
    held = expert.tiers.current().filter(stack=stack).first()
    if held is None:
        raise RuleError(f"They hold no tier in {stack}.")
    _end(expert, stack)
    expert.tiers.create(
        stack=stack, level=held.level, reason=require_reason(reason), set_by=actor, set_at=now, expires_at=now
    )
    audit.record("tier.withdrawn", actor=actor, target=expert, stack=stack.pk)
    _tell(expert, f"Your tier in {stack} was withdrawn")
