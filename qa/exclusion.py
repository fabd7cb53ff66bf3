"""Taking an expert's work out of a round. Their pay stands: only a rejection in a spot check reverses it."""

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from compliance import audit
from compliance.access import access_project
from compliance.models import Project, Role, User
from core.errors import RuleError
from core.validation import require_reason
from experts.access import access_expert
from experts.models import Expert
from qa.access import refuse_own_work
from qa.flags import close_flags, open_flags
from qa.gold.results import doubt_promoted
from qa.models import Exclusion, Flag
from qa.rules import queue_review
from qa.verdicts import settle_task
from tasks.access import access_round
from tasks.models import Assignment, Round, Task
from tasks.services.assignments import exclude_assignment
from tasks.services.rounds import reopen_round


def corrections_due(projects: QuerySet[Project]) -> QuerySet[Exclusion]:
    """Exclusions of work that a round's latest release still holds. Each asks for a corrected release."""
    in_release = Q(carried_out_at=None) | Q(carried_out_at__gt=F("round__released_at"))
    return Exclusion.objects.filter(in_release, project__in=projects, round__released_at__isnull=False)


def _counted(expert_id: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(expert=expert_id, status=Assignment.Status.COUNTED)


@transaction.atomic
def exclude_work(
    *, actor: User, expert_id: int, reason: str, round_id: int | None = None, project_id: int | None = None
) -> list[Exclusion]:
    """Stop counting the expert's judgments in one round, or in all of a project's. There is one row for each round."""
    expert, reason = access_expert(actor, expert_id), require_reason(reason)
    if round_id is not None:
        round_ids = [round_id]
    elif project_id is not None:
        project = access_project(actor, project_id, Role.MANAGER)
        round_ids = list(project.rounds.order_by("pk").values_list("pk", flat=True))
    else:
        raise RuleError("Choose the round or the project in which to exclude the work.")
    refuse_own_work(actor, expert)

    exclusions = []
    for round in [access_round(actor, pk, lock=True) for pk in round_ids]:
        already_waiting = round.exclusions.filter(expert=expert, assignment=None, carried_out_at=None).exists()
        if not already_waiting and _counted(expert.pk).filter(task__round=round).exists():
            close_flags(open_flags(round).filter(expert=expert), Flag.Status.CONFIRMED, actor=actor, note=reason)
            exclusions.append(exclude(round, expert, actor=actor, reason=reason))
    if not exclusions:
        raise RuleError(f"{expert} has no counted work there that is not already excluded.")
    return exclusions


def exclude(round: Round, expert: Expert, *, actor: User, reason: str, only: Assignment | None = None) -> Exclusion:
    """The caller has checked access, and holds the round's lock."""
    exclusion = Exclusion(
        project_id=round.project_id, round=round, expert=expert, assignment=only, reason=reason, decided_by=actor
    )
    exclusion.judgments = _covered(exclusion).count()
    exclusion.save()
    audit.record("exclusion.decided", actor=actor, target=exclusion, round=round.pk, expert=expert.pk)
    if round.status != Round.Status.RELEASED:
        _carry_out(exclusion, round, actor)
    return exclusion


def _covered(exclusion: Exclusion) -> QuerySet[Assignment]:
    assignments = _counted(exclusion.expert_id).filter(task__round=exclusion.round_id)
    return assignments.filter(pk=exclusion.assignment_id) if exclusion.assignment_id else assignments


def _carry_out(exclusion: Exclusion, round: Round, actor: User) -> None:
    covered = _covered(exclusion).order_by("task")
    work = list(Task.objects.live_work().filter(pk__in=covered.values("task")).values_list("pk", flat=True))
    if work and round.status == Round.Status.CLOSED:
        reopen_round(actor=actor, round_id=round.pk, reason="Excluded work has to be done again.")
        round.refresh_from_db()
    assignment_ids = list(covered.values_list("pk", flat=True))
    for assignment_id in assignment_ids:
        # The assignment's note can reach the expert, and the manager's reason may name a gold task.
        exclude_assignment(actor=actor, assignment_id=assignment_id, reason="Excluded after a quality review.")
    for task_id in work:
        settle_task(task_id)
    doubt_promoted(work)
    exclusion.judgments, exclusion.carried_out_at = len(assignment_ids), timezone.now()
    exclusion.save(update_fields=["judgments", "carried_out_at"])
    audit.record("exclusion.carried_out", actor=actor, target=exclusion, judgments=exclusion.judgments)
    queue_review(round.project_id, [exclusion.expert_id])


@transaction.atomic
def carry_out_waiting(*, actor: User, round_id: int) -> None:
    """Once a released round has been reopened, exclude what was waiting for that. Safe to repeat."""
    round = access_round(actor, round_id, lock=True)
    if round.status != Round.Status.RELEASED:
        for exclusion in round.exclusions.filter(carried_out_at=None).order_by("pk"):
            _carry_out(exclusion, round, actor)
