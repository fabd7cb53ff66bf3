"""What needs a manager's decision now, and how each live round is doing."""

from typing import Any

from django.db.models import Count, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from analytics import alerts
from compliance import read_flags
from compliance.access import STAFF_ROLES
from compliance.models import User
from core.waiting import Waiting
from experts import queue as workforce
from harness import funnel
from jurybox import job_admin
from jurybox.privacy import erasure
from qa import queue as review_queue
from tasks import attention
from tasks.access import visible_rounds
from tasks.models import Round, Task

MOST_ROUNDS = 30
SOURCES = [
    read_flags.waiting_counts,
    alerts.waiting_counts,
    review_queue.waiting_counts,
    attention.waiting_counts,
    workforce.waiting_counts,
    erasure.waiting_counts,
    funnel.waiting_counts,
    job_admin.waiting_counts,
]


def _count(condition: Q) -> Coalesce:
    tasks = Task.objects.live_work().filter(condition, round=OuterRef("pk")).order_by().values("round")
    return Coalesce(Subquery(tasks.annotate(number=Count("*")).values("number")), 0)


def next_step(round: Round, tasks: int, settled: int) -> str:
    """What the round waits for from its manager. Empty while the experts are at work."""
    if round.status == Round.Status.DRAFT:
        return "Open it"
    if round.status == Round.Status.CLOSED:
        return "Read and share its results" if round.study.is_shadow_test else "Check its gate and release it"
    if round.status == Round.Status.OPEN and round.deadline <= timezone.now():
        return "Past its deadline: close it"
    if round.status == Round.Status.OPEN and round.target_tasks <= tasks == settled:
        return "All settled: close it"
    return ""


def home_context(user: User) -> dict[str, Any]:
    live = visible_rounds(user, *STAFF_ROLES).exclude(status=Round.Status.RELEASED).select_related("project")
    live = live.exclude(status=Round.Status.CLOSED, study__is_shadow_test=True)  # these need no release
    counted = live.annotate(task_count=_count(Q()), settled=_count(Q(station=Task.Station.SETTLED)))
    rounds = counted.order_by("deadline", "pk")[:MOST_ROUNDS]
    waiting = [Waiting(*line) for source in SOURCES for line in source(user)] if user.is_manager else []
    kinds = set(visible_rounds(user, *STAFF_ROLES).order_by().values_list("status", "study__is_shadow_test").distinct())
    knows_the_way = any(status == Round.Status.RELEASED or is_shadow_test for status, is_shadow_test in kinds)
    return {
        "waiting": [line for line in waiting if line.number],
        "rounds": [
            (round, max(round.task_count, round.target_tasks), next_step(round, round.task_count, round.settled))
            for round in rounds
        ],
        "has_rounds": bool(kinds),
        "is_beginner": user.is_manager and not knows_the_way,
    }
