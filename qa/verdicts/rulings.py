"""A manager settles a dispute that no expert can or will."""

from collections.abc import Mapping, Sequence

from django.db import transaction
from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Cast, Coalesce

from compliance.access import visible_projects
from compliance.models import Role, User
from core.errors import RuleError
from core.validation import require_reason
from qa.models import GatePolicy, Verdict
from qa.policy import policy_of
from qa.verdicts.consensus import Values, consensus, overrule, ranks_from
from qa.verdicts.settling import AWAITED, MICROSECONDS_IN_HOUR, Case, read_case, record_verdict
from scoring.models import Dimension, Preference
from tasks.access import access_task
from tasks.models import Round, Seat, SeatRole, Task
from tasks.services import seats
from tasks.services.intake import storable


def awaiting_manager(user: User) -> QuerySet[Task]:
    """Disputes with no adjudicator at hand, or whose seat nobody took in time."""
    hours = Coalesce("task__project__gate_policy__wait_hours", Value(GatePolicy().wait_hours))
    overdue = seats.fresh_position() - Cast(hours, BigIntegerField()) * MICROSECONDS_IN_HOUR
    in_hand = Q(state=Seat.State.TAKEN) | Q(state=Seat.State.OPEN, position__gte=overdue)
    rounds = Round.objects.filter(project__in=visible_projects(user, Role.MANAGER))
    disputed = Task.objects.light().filter(
        round__in=rounds, purpose=Task.Purpose.WORK, station=Task.Station.ADJUDICATING
    )
    return disputed.exclude(Exists(Seat.objects.filter(AWAITED, in_hand, task=OuterRef("pk")))).order_by("pk")


def obstacle_to_ruling(user: User, task: Task) -> str | None:
    if task.station != Task.Station.ADJUDICATING:
        return "This task is not waiting for adjudication."
    if task.assignments.filter(expert__user=user).exists() or (task.author and task.author.user_id == user.pk):
        return "You had a part in this task, so another manager must settle it."
    free = Q(role=SeatRole.ADJUDICATOR, state=Seat.State.OPEN)
    if task.seats.filter(AWAITED).exclude(free).exists():
        return "An expert is working on this task. Wait for them, or take the assignment back."
    return None


@transaction.atomic
def adjudicate(
    *,
    actor: User,
    task_id: int,
    reason: str,
    scores: Mapping[int, Mapping[str, int]] | None = None,
    ranks: Mapping[int, int] | None = None,
    tie: str = "",
    seen: Sequence[int] | None = None,
) -> Verdict:
    """Rule on what is disputed: `scores` by run id and dimension key, and `ranks` by run id. The rest is the consensus.

    `seen` lists the judgments that the manager read, so that a ruling never rests on others.
    """
    task = access_task(actor, task_id, lock=True)
    # Withdrawn first, which waits for a claim under way. A refusal below undoes it.
    task.seats.filter(role=SeatRole.ADJUDICATOR, state=Seat.State.OPEN).update(state=Seat.State.CANCELLED)
    if obstacle := obstacle_to_ruling(actor, task):
        raise RuleError(obstacle)
    case = read_case(task, policy_of(task.project_id))
    if case.ruling or (seen is not None and sorted(seen) != case.judgment_ids):
        raise RuleError("The judgments changed while you read them. Look at them again.", code="conflict")
    ruling = Values(
        scores={str(run): dict(values) for run, values in (scores or {}).items()},
        preference=ranks_from({str(run): -rank for run, rank in (ranks or {}).items()}),
        tie=tie,
    )
    agreed = consensus(case.values)
    _check_ruling(case, agreed, ruling)
    values, reason = overrule(agreed, ruling), storable(require_reason(reason))
    return record_verdict(task, case, values, Verdict.Method.MANAGER, manager=actor, reason=reason)


def _check_ruling(case: Case, agreed: Values, ruling: Values) -> None:
    dimensions = {d.key: d for d in Dimension.objects.filter(version=case.judgments[0].rubric_version_id)}
    for run, scores in ruling.scores.items():
        for key, value in scores.items():
            if key not in agreed.scores.get(run, {}) or dimensions[key].owner_only:
                raise RuleError(f"This task has no score for {key} on run {run} that a manager may set.")
            if value not in range(1, len(dimensions[key].levels) + 1):
                raise RuleError(f"{dimensions[key]} takes a whole score from 1 to {len(dimensions[key].levels)}.")
    if missing := {dimensions[key].name for run, key in case.dispute.cells if key not in ruling.scores.get(run, {})}:
        raise RuleError(f"Give a score wherever it is disputed: {', '.join(sorted(missing))}.")
    if (case.dispute.preference or ruling.preference) and ruling.preference.keys() != agreed.preference.keys():
        raise RuleError("Give the preference: a rank for each run of this task.")
    if ruling.tie and (ruling.tie not in Preference.Tie.values or list(ruling.preference.values()) != [1, 1]):
        raise RuleError('"Both good" and "both bad" are for two runs that share a rank.')
