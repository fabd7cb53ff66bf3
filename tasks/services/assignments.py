"""What happens to an assignment after it is made."""

from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from compliance.access import visible_projects
from compliance.models import Role, User
from core import mail
from core.errors import RuleError
from core.events import publish
from core.validation import refuse_field, require_reason
from experts.access import access_expert, workable_projects
from experts.models import Expert
from tasks.access import access_assignment, access_seat, access_task
from tasks.eligibility import require_eligible, standing_of
from tasks.models import Assignment, Round, Seat, SeatRole, SkipReason, Task
from tasks.services import seats
from tasks.services.stations import end_task

Status = Assignment.Status


@transaction.atomic
def assign_by_hand(*, actor: User, task_id: int, expert_id: int) -> Assignment:
    """Give the task's next open seat to this expert, under the same rules as a claim."""
    task = access_task(actor, task_id, lock=True)
    expert = access_expert(actor, expert_id, lock=True)
    if task.round.status != Round.Status.OPEN:
        raise RuleError("The round is not open.")
    # Someone whose lease ran out saw no more than a reviewer does, unless they were the owner.
    earlier = task.assignments.filter(expert=expert)
    if earlier.exclude(status__in=[Status.EXPIRED, Status.RETURNED], role=SeatRole.REVIEWER).exists():
        raise RuleError(f"{expert} has already had a part in this task.")
    if task.copies.filter(purpose=Task.Purpose.GOLD, assignments__expert=expert).exists():
        raise RuleError(f"{expert} has met this task as gold.")
    open_seats = task.seats.filter(state=Seat.State.OPEN, lane__isnull=False).select_for_update(no_key=True)
    seat = open_seats.order_by("pk").first()
    if seat is None:
        raise RuleError("This task has no open seat.")
    tier = require_eligible(expert, task, task.difficulty)
    assignment = seats.fill_seat(
        seat, expert, actor=actor, route=Assignment.Route.BY_HAND, assigned_by=actor, tier=tier
    )
    path = reverse("assignment", args=[assignment.pk])
    mail.send(
        to=expert.user.email, subject="New assignment", body=f"{actor} gave you a seat as {seat.role}.", path=path
    )
    return assignment


@transaction.atomic
def skip_assignment(*, actor: User, assignment_id: UUID, reason: str, note: str = "") -> None:
    if reason not in SkipReason.values:
        raise refuse_field("reason", "Say why you are skipping this task.")
    assignment = access_assignment(actor, assignment_id)
    if assignment.route == Assignment.Route.AUTHOR:
        Task.objects.select_for_update(no_key=True).only("pk").get(pk=assignment.task_id)
    assignment = access_assignment(actor, assignment_id, lock=True)
    if assignment.status != Status.HELD:
        raise RuleError("You no longer hold this assignment, so there is nothing to skip.")
    seats.free_seat(assignment, Status.SKIPPED, actor=actor, skip_reason=reason, note=note and require_reason(note))
    if assignment.route == Assignment.Route.AUTHOR:
        end_task(assignment.task, Task.Station.DROPPED, actor=actor, note="Its author gave it up.")
    publish("assignment.skipped", assignment_id=str(assignment.pk))


def _retake_seat(assignment: Assignment) -> bool:
    """Give an expired assignment its seat back, if the seat is free, the round open and the expert still eligible."""
    task = assignment.task
    if assignment.status != Status.EXPIRED or task.round.status != Round.Status.OPEN:
        return False
    if not task.project.is_builtin:
        standing = standing_of(task.round, assignment.expert)
        # An author keeps their task even if it was then graded above their tier.
        tier = 0 if assignment.route == Assignment.Route.AUTHOR else task.difficulty
        if standing.unqualified(task.stack, tier) or standing.seats_left <= 0:
            return False
    if task.assignments.filter(expert=assignment.expert, status__in=Assignment.FILLING).exists():
        return False
    if not Seat.objects.filter(pk=assignment.seat_id, state=Seat.State.OPEN).update(state=Seat.State.TAKEN):
        return False
    seats.count_workload(assignment, +1)
    assignment.status, assignment.ended_at = Status.HELD, None
    return True


def renew_lease(assignment: Assignment, *, actor: User) -> bool:
    """Work on a locked assignment extends its lease, and wins an expired one back if it can. True if it is held."""
    if _retake_seat(assignment):
        seats.record("assignment.resumed", actor, assignment)
    if assignment.status != Status.HELD:
        return False
    assignment.lease_expires_at = seats.lease_end(assignment.task, assignment.role, assignment.route)
    assignment.save(update_fields=["status", "ended_at", "lease_expires_at"])
    return True


@transaction.atomic
def resume_assignment(*, actor: User, assignment_id: UUID) -> None:
    """Win back an expired seat. Saving a draft does that too, but a restricted task does not open until then."""
    if not renew_lease(access_seat(actor, assignment_id, lock=True), actor=actor):
        raise RuleError("That seat is no longer free. Take another task.")


def hand_in(assignment: Assignment) -> bool:
    """Close a locked assignment whose judgment is being stored, and say whether it counts.

    The caller records the audit event, and later calls `stations.after_judgment`.
    """
    if assignment.status not in Assignment.UNSUBMITTED:
        raise RuleError("You have already submitted this judgment.", code="conflict")
    counts = assignment.status == Status.HELD or _retake_seat(assignment)
    assignment.status, assignment.ended_at = Status.COUNTED if counts else Status.LATE, timezone.now()
    assignment.save(update_fields=["status", "ended_at"])
    if counts:
        seats.set_state(assignment.seat_id, Seat.State.DONE)
    return counts


@transaction.atomic
def take_back(*, actor: User, assignment_id: UUID, reason: str) -> None:
    managed = Assignment.objects.filter(task__project__in=visible_projects(actor, Role.MANAGER))
    assignment = get_object_or_404(seats.locked(managed), pk=assignment_id)
    if assignment.status != Status.HELD:
        raise RuleError("Only an assignment that is still held can be taken back.")
    if assignment.route == Assignment.Route.AUTHOR:
        raise RuleError("An author's seat passes to nobody. Drop the task instead.")
    seats.free_seat(assignment, Status.RETURNED, actor=actor, note=require_reason(reason))


@transaction.atomic
def exclude_assignment(*, actor: User, assignment_id: UUID, reason: str) -> Assignment:
    """Stop counting a judgment and reopen its seat. An owner's runs stay, and a reviewer takes their place."""
    task_id = get_object_or_404(Assignment, pk=assignment_id).task_id
    task = access_task(actor, task_id, lock=True)
    assignment = seats.locked(task.assignments.all()).get(pk=assignment_id)
    if assignment.status != Status.COUNTED:
        raise RuleError("Only a counted judgment can be excluded.")
    seats.free_seat(assignment, Status.EXCLUDED, actor=actor, note=require_reason(reason))
    seat = Seat.objects.filter(pk=assignment.seat_id)
    if task.purpose != Task.Purpose.WORK or task.station in Task.ENDED:
        seat.update(state=Seat.State.CANCELLED)
    elif assignment.route == Assignment.Route.IMPORTED:  # nobody is waiting to redo it
        seat.update(state=Seat.State.CANCELLED)
        seats.move_to([task], Task.Station.REVIEWING)
    elif assignment.role == SeatRole.OWNER:
        assignment.runs.filter(is_retried=False).update(is_counted=True)
        seat.update(state=Seat.State.CANCELLED)
        seats.open_seats([task], SeatRole.REVIEWER)
    else:
        seats.relane(task)
        reviewing = assignment.role == SeatRole.REVIEWER
        seats.move_to([task], Task.Station.REVIEWING if reviewing else Task.Station.ADJUDICATING)
    return assignment


def expire_leases() -> None:
    lapsed = Assignment.objects.filter(status=Status.HELD, lease_expires_at__lte=timezone.now())
    for assignment_id in list(lapsed.values_list("pk", flat=True)):
        with transaction.atomic():
            for assignment in seats.locked(lapsed.filter(pk=assignment_id)):
                seats.free_seat(assignment, Status.EXPIRED, actor=None)


@transaction.atomic
def return_lost_seats(expert: Expert) -> None:
    """Take back what an expert holds where they may no longer work: suspended, out of the pool, or with no grant."""
    held = expert.assignments.filter(status=Status.HELD, task__project__is_builtin=False)
    allowed = held.filter(task__project__in=workable_projects(expert.user), task__round__study__pool__expert=expert)
    for assignment in seats.locked(held.exclude(pk__in=allowed.values("pk"))):
        # Expired, not returned: an author who is reinstated can go on with their own task.
        seats.free_seat(assignment, Status.EXPIRED, actor=None)
