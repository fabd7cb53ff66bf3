"""An expert's day: work in hand, what to claim, and where they stand."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from compliance.access import acting_user, current_nda_signatures, visible_projects
from compliance.models import Project, Role, User
from experts import ledger
from experts.access import own_expert, workable_read_once
from experts.models import Expert, Work
from qa.feedback import recent_feedback
from scoring.access import open_reworks
from tasks.access import authored_tasks, seated_assignments
from tasks.models import Assignment, Lane, Round, SeatRole, Study, Task
from tasks.queue import Offer, offers
from tasks.targets import wants
from tasks.titles import title_mask

RECENT_TASKS = 8
VERBS = {SeatRole.OWNER: "Run and judge", SeatRole.REVIEWER: "Review", SeatRole.ADJUDICATOR: "Adjudicate"}


@dataclass(frozen=True)
class Choice:
    """One kind of seat that is on offer in a round."""

    role: str
    verb: str
    stacks: list[str]
    lowest_pay: Decimal
    highest_pay: Decimal


def _choices(offer: Offer, rates: dict) -> list[Choice]:
    def pay(lane: Lane) -> Decimal:
        runs = Study.ARM_COUNT[offer.round.study.mode] if lane.role == SeatRole.OWNER else 0
        return rates.get((lane.role, lane.difficulty), 0) + runs * rates.get((Work.RUN, lane.difficulty), 0)

    choices = []
    for role in dict.fromkeys(lane.role for lane in offer.lanes):
        lanes = [lane for lane in offer.lanes if lane.role == role]
        amounts, stacks = [pay(lane) for lane in lanes], sorted({lane.stack.name for lane in lanes})
        choices.append(Choice(role, VERBS[SeatRole(role)], stacks, min(amounts), max(amounts)))
    return choices


def _unsigned_ndas(user: User, expert: Expert) -> QuerySet[Project]:
    signed = current_nda_signatures().filter(user=user).values("nda__project")
    return (
        visible_projects(user, Role.EXPERT)
        .filter(sensitivity__lte=expert.clearance)
        .exclude(pk__in=signed)
        .order_by("pk")
    )


def expert_home(request: HttpRequest) -> HttpResponse:
    with workable_read_once(user := acting_user(request)):
        return _page(request, user)


def _page(request: HttpRequest, user: User) -> HttpResponse:
    expert = own_expert(user)
    if expert.status not in Expert.WORKING:
        return redirect("standing")
    heavy = [f"task__{name}" for name in Task.HEAVY_FIELDS]
    assignments = seated_assignments(user).filter(task__project__is_builtin=False)
    assignments = assignments.select_related("task__round__study", "task__project").defer(*heavy)
    unfinished = assignments.filter(status=Assignment.Status.EXPIRED, task__round__status=Round.Status.OPEN)
    held = assignments.filter(status=Assignment.Status.HELD).order_by("lease_expires_at")
    rework = assignments.filter(pk__in=open_reworks().values("judgment__assignment"))
    resumable = unfinished.filter(seat__state="open").order_by("-ended_at")[:RECENT_TASKS]
    lapsed = [assignment for assignment in resumable if not assignment.task.project.is_restricted]
    on_offer, rates = offers(expert), ledger.current_rates()
    wanted = wants([offer.round for offer in on_offer])
    context = {
        "expert": expert,
        "unsigned": _unsigned_ndas(user, expert),
        "held": held,
        "rework": rework,
        "lapsed": lapsed,
        "closed": [assignment for assignment in resumable if assignment not in lapsed],  # shown without their titles
        "offers": [(offer, _choices(offer, rates), wanted[offer.round.pk]) for offer in on_offer],
        "can_claim": any(offer.lanes for offer in on_offer),
        "own_tasks": authored_tasks(user).defer(*Task.HEAVY_FIELDS).order_by("-pk")[:RECENT_TASKS],
        "tiers": expert.tiers.current().select_related("stack").order_by("-level", "stack__name"),
        "feedback": recent_feedback(expert),
        "earnings": ledger.earnings_summary(expert),
    }
    mask = title_mask(user)
    for assignment in (*held, *rework, *lapsed):
        assignment.task.title = mask(assignment.task.title)
    return render(request, "jurybox/expert_home.html", context)
