"""Pay for finished work, and reminders of deadlines."""

from datetime import timedelta

from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from compliance.access import project_members
from compliance.models import Role
from core import mail
from experts import ledger
from experts.models import Work
from tasks.models import Assignment, Round, Run

NOTICE = timedelta(hours=24)


def _accrue(assignment: Assignment, work: str, key: str) -> None:
    task = assignment.task
    if not task.project.is_builtin:
        ledger.accrue(
            expert_id=assignment.expert_id,
            project_id=task.project_id,
            work=work,
            difficulty=task.difficulty,
            key=key,
            claimed_at=assignment.claimed_at,
        )


def pay_for_run(run: Run) -> None:
    """However it ended, so that nobody gains by hiding a failure."""
    if run.assignment:
        _accrue(run.assignment, Work.RUN, f"run:{run.pk}")


def pay_for_judgment(assignment: Assignment) -> None:
    if assignment.status == Assignment.Status.COUNTED:
        _accrue(assignment, assignment.role, f"assignment:{assignment.pk}")


@transaction.atomic
def remind_of_deadlines() -> None:
    """Write once for each deadline, a day ahead, to the managers and to the experts who hold work."""
    now = timezone.now()
    for round in Round.objects.filter(status=Round.Status.OPEN, deadline__range=(now, now + NOTICE)):
        when = f"{round.deadline:%d %b, %H:%M} UTC"
        holders = Assignment.objects.filter(task__round=round, status=Assignment.Status.HELD)
        letters = [
            (to, "You still hold work in it.", reverse("expert_home"))
            for to in holders.values_list("expert__user__email", flat=True)
        ]
        board = reverse("round_board", args=[round.pk])
        letters += [
            (m.email, "Its board shows what is unfinished.", board)
            for m in project_members(round.project_id, Role.MANAGER)
        ]
        for to, body, path in set(letters):
            key = f"deadline:{round.pk}:{round.deadline.timestamp():.0f}:{to}"[:200]
            mail.send(to=to, subject=f"A round ends on {when}", body=body, path=path, key=key)
