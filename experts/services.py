from datetime import datetime

from django.db import transaction
from django.utils import timezone

from compliance import audit
from compliance.accounts import invite
from compliance.models import User
from core.errors import RuleError
from core.events import publish
from core.validation import require_reason, save_valid
from experts.access import access_expert
from experts.models import Expert, Stack, Tier


@transaction.atomic
def invite_expert(*, actor: User, email: str, name: str = "") -> Expert:
    expert, created = Expert.objects.get_or_create(user=invite(actor=actor, email=email, name=name))
    if created:
        audit.record("expert.invited", actor=actor, target=expert)
    return expert


@transaction.atomic
def move_expert(*, actor: User, expert_id: int, status: Expert.Status, reason: str) -> Expert:
    expert = access_expert(actor, expert_id, lock=True)
    require_reason(reason)
    save_valid(expert, ["status"], status=status)
    audit.record("expert.moved", actor=actor, target=expert, status=status)
    publish("expert.changed", expert_id=expert.pk)
    return expert


@transaction.atomic
def set_tier(
    *, actor: User, expert_id: int, stack: Stack, level: int, reason: str, expires_at: datetime | None = None
) -> Tier:
    expert = access_expert(actor, expert_id, lock=True)
    if expert.user == actor:
        raise RuleError("Nobody sets their own tier. Ask another manager.")
    expert.tiers.filter(stack=stack, ended_at=None).update(ended_at=timezone.now())
    tier = Tier(
        expert=expert, stack=stack, level=level, reason=require_reason(reason), set_by=actor, expires_at=expires_at
    )
    save_valid(tier)
    audit.record("tier.set", actor=actor, target=expert, stack=stack.pk, level=level)
    return tier
