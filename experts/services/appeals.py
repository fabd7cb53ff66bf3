"""An expert contests a tier, a rejection or a suspension, once for each decision."""

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from compliance import audit
from compliance.access import require_manager
from compliance.models import User
from core import mail
from core.errors import RuleError
from core.validation import refuse_field, require_reason
from experts.access import access_other_expert, own_expert
from experts.models import Appeal, Expert, Move, Tier
from experts.services.admission import record_move
from experts.services.tiers import set_tier


def contestable_move(expert: Expert) -> Move | None:
    """The rejection or suspension that is in force."""
    if expert.status not in (Expert.Status.REJECTED, Expert.Status.SUSPENDED):
        return None
    return expert.moves.filter(after=expert.status).order_by("pk").last()


def _open(expert: Expert, reason: str, **decision: Tier | Move) -> Appeal:
    if Appeal.objects.filter(**decision).exists():
        raise RuleError("You have already appealed against this decision.", code="conflict")
    appeal = Appeal.objects.create(expert=expert, reason=require_reason(reason), **decision)
    audit.record("standing.appealed", actor=expert.user, target=expert, appeal=appeal.pk)
    return appeal


@transaction.atomic
def appeal_tier(*, actor: User, tier_id: int, reason: str) -> Appeal:
    expert = own_expert(actor, lock=True)
    tier = get_object_or_404(expert.tiers, pk=tier_id)
    if tier.ended_at:
        raise RuleError("A newer decision has replaced this tier. Appeal against that one.")
    return _open(expert, reason, tier=tier)


@transaction.atomic
def appeal_status(*, actor: User, reason: str) -> Appeal:
    expert = own_expert(actor, lock=True)
    move = contestable_move(expert)
    if move is None:
        raise RuleError("Only a rejection or a suspension that is in force can be appealed.")
    return _open(expert, reason, move=move)


def _decide(actor: User, appeal_id: int, status: Appeal.Status, reply: str) -> Appeal:
    require_manager(actor)
    appeal = get_object_or_404(Appeal, pk=appeal_id)
    expert = access_other_expert(actor, appeal.expert_id)
    appeal.refresh_from_db()
    appeal.expert = expert
    if appeal.status != Appeal.Status.OPEN:
        raise RuleError(f"This appeal has already been {appeal.status}.", code="conflict")
    decider = appeal.tier.set_by if appeal.tier else appeal.move and appeal.move.made_by
    others = User.objects.filter(is_manager=True, is_active=True).exclude(pk__in=[actor.pk, expert.user_id])
    # Anyone may admit a mistake. Confirming one's own decision takes a second manager, where there is one.
    if status == Appeal.Status.DENIED and decider == actor and others.exists():
        raise RuleError("You made the decision under appeal, so only another manager can deny it.")
    appeal.status, appeal.reply = status, require_reason(reply)
    appeal.decided_by, appeal.decided_at = actor, timezone.now()
    appeal.save(update_fields=["status", "reply", "decided_by", "decided_at"])
    audit.record(f"standing.appeal_{status}", actor=actor, target=expert, appeal=appeal.pk)
    page = reverse("expert_tiers" if appeal.tier else "standing")
    mail.send(to=expert.user.email, subject=f"Your appeal was {status}", body="The answer is here:", path=page)
    return appeal


@transaction.atomic
def deny_appeal(*, actor: User, appeal_id: int, reason: str) -> None:
    _decide(actor, appeal_id, Appeal.Status.DENIED, reason)


@transaction.atomic
def uphold_appeal(*, actor: User, appeal_id: int, reason: str, level: int | None = None) -> None:
    """Set the tier to `level`, or undo the move unless a later one already has."""
    appeal = _decide(actor, appeal_id, Appeal.Status.UPHELD, reason)
    why = f"Appeal upheld. {appeal.reply}"
    if appeal.tier:
        if level is None:
            raise refuse_field("level", "Choose the tier that they should have.")
        set_tier(actor=actor, expert_id=appeal.expert_id, stack=appeal.tier.stack, level=level, reason=why)
    elif appeal.move and appeal.move == contestable_move(appeal.expert):
        record_move(appeal.expert, appeal.move.before, reason=why, actor=actor)
