"""The one step that looks at a task's seats and judgments, and decides what happens to it next."""

from dataclasses import asdict, dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from compliance import audit
from compliance.models import User
from core.events import publish
from core.prepared import prepared
from qa.models import GatePolicy, Verdict
from qa.policy import policy_of
from qa.verdicts.consensus import Dispute, Values, consensus, find_dispute, overrule, read_values
from scoring.models import Judgment
from tasks.eligibility import uninvolved_tiers
from tasks.models import Round, Seat, SeatRole, Task
from tasks.services import seats
from tasks.services.stations import lock_task

UNFINISHED = (Seat.State.OPEN, Seat.State.TAKEN)
AWAITED = Q(state__in=UNFINISHED) & ~Q(reason=Seat.Reason.GATE)
MICROSECONDS_IN_HOUR = 3_600_000_000  # a seat's position is the moment at which it last opened


@dataclass(frozen=True)
class Case:
    """A task's counted judgments. `values` follows `judgments`, which leaves out the adjudicator's `ruling`."""

    judgments: list[Judgment]
    values: list[Values]
    ruling: Judgment | None
    dispute: Dispute

    @property
    def judgment_ids(self) -> list[int]:
        return sorted(judgment.pk for judgment in [*self.judgments, self.ruling] if judgment)


@prepared
def _counted(task: Task) -> QuerySet[Judgment]:
    return Judgment.objects.counted().filter(task=task).order_by("pk")


@prepared
def _current_verdict(task: Task) -> QuerySet[Verdict]:
    return Verdict.objects.filter(task=task, is_current=True)


@prepared
def _awaited_seats(task: Task) -> QuerySet[Seat]:
    return Seat.objects.filter(AWAITED, task=task).select_related("lane")


def read_case(task: Task, policy: GatePolicy) -> Case:
    counted = list(_counted(task))
    judgments = [judgment for judgment in counted if judgment.role != SeatRole.ADJUDICATOR]
    ruling = next((judgment for judgment in reversed(counted) if judgment.role == SeatRole.ADJUDICATOR), None)
    values = read_values(judgments)
    return Case(judgments, values, ruling, find_dispute(values, policy))


@transaction.atomic
def settle_task(task_id: int) -> Verdict | None:
    """Return the task's verdict, or None while it waits for somebody. Safe to repeat."""
    task = lock_task(task_id)
    if task.purpose != Task.Purpose.WORK or task.station in Task.ENDED or task.review_probability is None:
        return None
    verdict = _current_verdict.first(task)
    unfinished = list(_awaited_seats(task))
    if unfinished and not verdict and all(seat.reason != Seat.Reason.DOUBT for seat in unfinished):
        return None  # the usual case after a submit, which needs no judgment to be read
    policy = policy_of(task.project_id)
    case = read_case(task, policy)
    if verdict and not set(verdict.judgment_ids) <= set(case.judgment_ids):
        task.verdicts.filter(pk=verdict.pk).update(is_current=False)
        audit.record("verdict.retired", actor=None, target=verdict, project_id=task.project_id, task=task.pk)
        verdict = None

    if _waits_for_seats(task, unfinished, case, policy) or not case.judgments:
        return None
    ruled_by_manager = verdict and verdict.method == Verdict.Method.MANAGER and case.dispute
    if verdict and (verdict.judgment_ids == case.judgment_ids or ruled_by_manager):
        seats.move_to([task], Task.Station.SETTLED)
        return verdict
    # A ruling outlives a change in the judgments under it only while they still disagree.
    if case.ruling and (case.dispute or case.ruling.pk == case.judgment_ids[-1]):
        values = overrule(consensus(case.values), read_values([case.ruling])[0])
        return record_verdict(task, case, values, Verdict.Method.ADJUDICATOR)
    if not case.dispute:
        method = Verdict.Method.CONSENSUS if len(case.judgments) > 1 else Verdict.Method.SINGLE
        return record_verdict(task, case, consensus(case.values), method)
    task.verdicts.filter(is_current=True).update(is_current=False)
    _escalate(task, policy)
    return None


def _waits_for_seats(task: Task, unfinished: list[Seat], case: Case, policy: GatePolicy) -> bool:
    """Withdraw the added seats that are no longer needed or that nobody will take, and say whether any seat is left."""
    reviewing = any(seat.role != SeatRole.ADJUDICATOR for seat in unfinished)
    overdue = seats.fresh_position() - policy.wait_hours * MICROSECONDS_IN_HOUR

    def is_futile(seat: Seat) -> bool:
        if seat.state != Seat.State.OPEN or seat.reason != Seat.Reason.DOUBT:
            return False
        if not case.dispute:
            return True
        if seat.role == SeatRole.ADJUDICATOR and reviewing:
            return True
        if seat.role == SeatRole.REVIEWER and seat.position < overdue:
            return True
        return not seat.lane or max(_tiers_at_hand(task), default=0) < seat.lane.tier

    if futile := [seat.pk for seat in unfinished if is_futile(seat)]:
        # Only while still open: whoever claimed one a moment ago keeps it.
        task.seats.filter(pk__in=futile, state=Seat.State.OPEN).update(state=Seat.State.CANCELLED)
        audit.record("task.seats_withdrawn", actor=None, target=task, seats=futile)
    return bool(unfinished) and task.seats.filter(AWAITED).exists()


def _tiers_at_hand(task: Task) -> list[int]:
    return uninvolved_tiers(task) if task.round.status == Round.Status.OPEN else []


def _escalate(task: Task, policy: GatePolicy) -> None:
    tiers = _tiers_at_hand(task)
    added = task.seats.filter(role=SeatRole.REVIEWER, reason=Seat.Reason.DOUBT)
    # The last uninvolved expert is kept for adjudication, which is sure to settle the task.
    if len(tiers) > 1 and task.station != Task.Station.ADJUDICATING and added.count() < policy.doubt_reviewers:
        seats.open_seats([task], SeatRole.REVIEWER, reason=Seat.Reason.DOUBT)
        audit.record("task.disputed", actor=None, target=task, next="reviewer")
    elif tiers:
        seats.open_seats([task], SeatRole.ADJUDICATOR, reason=Seat.Reason.DOUBT, tier=tiers[0])
        audit.record("task.disputed", actor=None, target=task, next="adjudicator", tier=tiers[0])
    elif task.station != Task.Station.ADJUDICATING:
        seats.move_to([task], Task.Station.ADJUDICATING)
        audit.record("task.disputed", actor=None, target=task, next="manager")


def record_verdict(
    task: Task, case: Case, values: Values, method: str, *, manager: User | None = None, **more: Any
) -> Verdict:
    """Give a locked task its verdict. The one before stays as history."""
    task.verdicts.filter(is_current=True).update(is_current=False)
    verdict = Verdict.objects.create(
        task=task,
        method=method,
        is_reviewed=len(case.judgments) > 1,
        judgment_ids=case.judgment_ids,
        manager=manager,
        **asdict(values),
        **more,
    )
    seats.move_to([task], Task.Station.SETTLED)
    audit.record(
        "verdict.reached", actor=manager, target=verdict, project_id=task.project_id, task=task.pk, method=method
    )
    publish("task.settled", task_id=task.pk)
    return verdict
