"""What quality checks do to an expert's pay and standing, which `experts` keeps."""

from django.db.models import Q

from compliance import audit
from compliance.models import User
from core.events import publish
from experts import ledger
from experts.models import Earning, Expert, Move, TierProposal
from tasks.models import Assignment, Lane


def _pay_lines(assignment: Assignment) -> Q:
    return Q(key=f"assignment:{assignment.pk}") | Q(corrects__key=f"assignment:{assignment.pk}")


def reverse_pay(assignment: Assignment, *, actor: User) -> None:
    """For the judgment alone. An owner's runs stay in the round, and stay paid."""
    for line in Earning.objects.filter(
        _pay_lines(assignment), expert=assignment.expert_id, amount__gt=0, correction=None
    ):
        ledger.reverse_earning(actor=actor, earning_id=line.pk, reason="The judgment was rejected in a spot check.")


def restore_pay(assignment: Assignment, *, actor: User) -> None:
    lines = Earning.objects.filter(_pay_lines(assignment), expert=assignment.expert_id)
    if lines.filter(correction__kind=Earning.Kind.REVERSAL).exists():
        ledger.accrue(
            expert_id=assignment.expert_id,
            project_id=assignment.task.project_id,
            work=assignment.role,
            difficulty=assignment.task.difficulty,
            key=f"appeal:{assignment.pk}",
            claimed_at=assignment.claimed_at,
        )


def _move(expert: Expert, status: Expert.Status, reason: str, actor: User | None) -> None:
    Move.objects.create(expert=expert, before=expert.status, after=status, reason=reason, made_by=actor)
    expert.status = status
    expert.save(update_fields=["status"])
    audit.record("expert.moved", actor=actor, target=expert, status=status)
    publish("expert.changed", expert_id=expert.pk)


def pause(expert: Expert) -> None:
    _move(expert, Expert.Status.SUSPENDED, "Paused by a quality rule, until a manager has reviewed your work.", None)


def resume(expert: Expert, status: Expert.Status, *, actor: User) -> None:
    _move(expert, status, "A manager reviewed your work, and ended the pause.", actor)


def propose_tier_change(expert: Expert, project_id: int, step: int, measure: str) -> str:
    """Propose one tier up or down, in each stack that they hold and the project uses. Return what came of it."""
    used = Lane.objects.filter(round__project=project_id).values("stack")
    proposed = []
    for tier in expert.tiers.current().filter(stack__in=used, level__range=(1 - step, 5 - step)):
        kind = TierProposal.Kind.PROMOTION if step > 0 else TierProposal.Kind.DEMOTION
        values = {"kind": kind, "before": tier.level, "level": tier.level + step, "by_policy": False}
        values["evidence"] = f"A project's quality rule on: {measure.lower()}."
        if TierProposal.objects.get_or_create(expert=expert, stack=tier.stack, status="open", defaults=values)[1]:
            proposed.append(tier.stack.name)
    if not proposed:
        return "No tier could move, or a proposal was already open."
    return f"A tier change waits for a manager, in {', '.join(proposed)}."[:300]
