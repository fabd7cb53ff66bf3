"""What quality checks do to an expert's pay and standing, which `experts` keeps."""

from django.db.models import Q

from compliance.models import User
from experts import ledger
from experts import services as experts
from experts.models import Earning, Expert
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


def pause(expert: Expert) -> None:
    reason = "Paused by a quality rule, until a manager has reviewed your work."
    experts.record_move(expert, Expert.Status.SUSPENDED, reason=reason)


def resume(expert: Expert, status: Expert.Status, *, actor: User) -> None:
    experts.record_move(expert, status, reason="A manager reviewed your work, and ended the pause.", actor=actor)


def propose_tier_change(expert: Expert, project_id: int, step: int, measure: str, sample: int) -> str:
    """Propose one tier up or down, in each stack that they hold and the project uses. Return what came of it."""
    used = set(Lane.objects.filter(round__project=project_id).values_list("stack", flat=True))
    evidence = f"A project's quality rule on: {measure.lower()}."
    made = experts.propose_tier_change(expert_id=expert.pk, step=step, evidence=evidence, sample=sample, stack_ids=used)
    proposed = [proposal.stack.name for proposal in made]
    if not proposed:
        return "No tier could move, or a proposal was already open."
    return f"A tier change waits for a manager, in {', '.join(proposed)}."[:300]
