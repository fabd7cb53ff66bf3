"""What a manager needs to steer a round: stuck work, a pool that is too small, and a forecast."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, OuterRef, Subquery
from django.utils import timezone

from tasks.eligibility import Standing
from tasks.models import Assignment, Lane, Round, Seat, Task
from tasks.services.rounds import planned_seats, seat_cap

OLDEST_SEATS = 2000  # a seat that nobody can take stays at the head of its lane, so the oldest are the ones to check
PACE_WINDOW = timedelta(days=7)
MIN_FOR_FORECAST = 5


@dataclass(frozen=True)
class Stuck:
    what: str
    why: str
    seats: int
    tasks: list[Task]  # a few of them


def _tally(reasons: list[str]) -> str:
    parts = [
        f"{count} of the pool {_plural(reason) if count > 1 else reason}"
        for reason, count in Counter(reasons).most_common()
    ]
    return "; ".join(parts) + "." if parts else "The pool is empty."


def _plural(reason: str) -> str:
    verb, _, rest = reason.partition(" ")
    return f"{ {'is': 'are', 'has': 'have', 'lacks': 'lack'}[verb] } {rest}"


def stuck_work(round: Round, pool: list[Standing]) -> list[Stuck]:
    """Open seats that nobody in the pool can take, grouped by cause."""
    open_seats = Seat.objects.filter(state=Seat.State.OPEN)
    waiting = open_seats.filter(lane=OuterRef("pk")).order_by().values("lane").annotate(n=Count("*")).values("n")
    lanes = Lane.objects.filter(round=round).annotate(waiting=Subquery(waiting)).select_related("stack").order_by("pk")
    obstacles = {lane: {s.expert.pk: s.obstacle(lane.stack, lane.tier) for s in pool} for lane in lanes if lane.waiting}
    able = {lane.pk: {pk for pk, reason in found.items() if not reason} for lane, found in obstacles.items()}

    oldest = list(open_seats.filter(lane__in=able).order_by("position").values_list("lane", "task")[:OLDEST_SEATS])
    involved = defaultdict(set)
    for task_id, expert_id in Assignment.objects.filter(task__in={t for _, t in oldest}).values_list("task", "expert"):
        involved[task_id].add(expert_id)
    blocked = defaultdict(list)
    for lane_id, task_id in oldest:
        if able[lane_id] <= involved[task_id]:
            blocked[lane_id].append(task_id)
    # Only work and gold live in a client's round, and only an author's seat is ever open outside a lane.
    unowned = list(open_seats.filter(lane=None, task__round=round, role="owner").values_list("task", flat=True))
    samples = {lane_id: list(dict.fromkeys(ids))[:3] for lane_id, ids in [*blocked.items(), (0, unowned)]}
    tasks = Task.objects.light().in_bulk([pk for ids in samples.values() for pk in ids])

    stuck = []
    for lane, found in obstacles.items():
        examples = [tasks[pk] for pk in samples.get(lane.pk, [])]
        if not able[lane.pk]:
            stuck.append(Stuck(str(lane), _tally([r for r in found.values() if r]), lane.waiting, examples))
        elif blocked[lane.pk]:
            why = "Everyone who qualifies has already had a part in these tasks. Add experts to the pool."
            stuck.append(Stuck(str(lane), why, len(blocked[lane.pk]), examples))
    if unowned:
        why = "The author's time ran out, and their seat passes to nobody. Drop these tasks, or ask them to finish."
        stuck.append(Stuck("Author's own task", why, len(unowned), [tasks[pk] for pk in samples[0]]))
    return stuck


def pool_warnings(round: Round, pool: list[Standing], tasks: int) -> list[str]:
    """Ways in which the pool is too small for the round's seats and caps."""
    study, warnings = round.study, []
    if barred := [standing.barred for standing in pool if standing.barred]:
        warnings.append(f"Not everyone can work yet: {_tally(barred)}")
    if untiered := [standing for standing in pool if not standing.tiers]:
        warnings.append(_tally(["has no tier in any stack"] * len(untiered)))
    needed = 1 + (study.reviewers if study.review_percent else 0)
    if len(pool) < needed:
        warnings.append(f"Each task needs {needed} different experts, and the pool has {len(pool)}.")
    elif len(pool) == needed and needed > 1:
        warnings.append("Everyone in the pool has a part in every task, so a manager must settle any dispute.")
    tasks = max(tasks, round.target_tasks)
    seats, cap = math.ceil(planned_seats(study, tasks)), seat_cap(study, tasks)
    room = sum(min(cap, tasks, cap if s.quota is None else s.quota) for s in pool)
    if len(pool) >= needed and room < seats:
        warnings.append(
            f"The round plans {seats:,} seats, but quotas and the cap on one expert's share allow {room:,}."
        )
    for target in round.targets.exclude(stack=None).select_related("stack"):
        qualified = sum(s.tiers.get(target.stack_id or 0, 0) >= (target.difficulty or 1) for s in pool)
        if qualified < needed:
            warnings.append(f"The target “{target}” needs {needed} qualified experts, and the pool has {qualified}.")
    return warnings


@dataclass(frozen=True)
class Forecast:
    settled_lately: int
    remaining: int
    expected: datetime | None = None  # None with too little to go on
    earliest: datetime | None = None
    latest: datetime | None = None


def forecast(round: Round, remaining: int) -> Forecast:
    """When the remaining tasks settle at the last week's pace, with a 95% range that takes them to arrive at random."""
    now = timezone.now()
    since = max(round.opened_at or now, now - PACE_WINDOW)
    lately = round.tasks.filter(purpose=Task.Purpose.WORK, station=Task.Station.SETTLED, settled_at__gte=since)
    settled = lately.count()
    if settled < MIN_FOR_FORECAST or not remaining:
        return Forecast(settled, remaining)
    wait = (now - since) * min(remaining / settled, 10_000)
    # Both the pace and the wait are uncertain, which adds their relative variances.
    factor = math.exp(1.96 * math.sqrt(1 / settled + 1 / remaining))
    return Forecast(settled, remaining, now + wait, now + wait / factor, now + wait * factor)
