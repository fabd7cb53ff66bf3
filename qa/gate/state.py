"""What the gate sees of a round besides its ratings, and the digest that ties a result to all of it."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from qa.appeals import open_appeals
from qa.flags import open_flags
from qa.gold import gold_accuracy
from qa.models import Flag, GatePolicy, Verdict
from qa.policy import limits_of
from scoring.access import open_reworks
from scoring.models import Judgment
from tasks.models import Assignment, Round, Seat, SeatRole, Task

METHOD_VERSION = 1  # raise it when a check or a statistic changes, so that earlier results go stale
CHUNK_ROWS = 20_000


def counted_judgments(round: Round) -> QuerySet[Judgment]:
    return Judgment.objects.counted().filter(task__in=round.tasks.live_work())


def data_digest(round: Round) -> str:
    """Judgments and verdicts never change, so their ids stand for their content."""
    # Few are not counted, so leaving those out is far quicker than a join with all the others.
    uncounted = Assignment.objects.filter(pk=OuterRef("assignment")).exclude(status=Assignment.Status.COUNTED)
    counted = Judgment.objects.filter(~Exists(uncounted), task__round=round)
    tasks = round.tasks.filter(purpose=Task.Purpose.WORK)
    tables: list[QuerySet[Any, Any]] = [
        tasks.values_list("pk", "station", "stack", "category", "difficulty"),
        counted.filter(task__purpose=Task.Purpose.WORK).values_list("pk"),
        Verdict.objects.filter(task__round=round, is_current=True).values_list("pk"),
    ]
    digest = hashlib.sha256()
    for table in tables:
        rows = table.order_by("pk").iterator(CHUNK_ROWS)
        while chunk := list(islice(rows, CHUNK_ROWS)):
            digest.update(repr(chunk).encode())
        digest.update(b"\n")
    return digest.hexdigest()


@dataclass(frozen=True)
class Reviews:
    """What managers have before them, or have decided. It can change while the judgments stay the same."""

    flags: list[int]
    appeals: list[int]
    reworks: list[int]
    cleared_experts: list[tuple[int, str]]  # with the kind of round-level flag that a manager dismissed
    gold: tuple[int, int, bool]  # right, answered, in use


def read_reviews(round: Round) -> Reviews:
    def ids(rows: QuerySet[Any]) -> list[int]:
        return sorted(rows.values_list("pk", flat=True))

    gold, dismissed = gold_accuracy(round), Flag.objects.filter(round=round, status=Flag.Status.DISMISSED)
    return Reviews(
        flags=ids(open_flags(round)),
        appeals=ids(open_appeals(round)),
        reworks=ids(open_reworks().filter(judgment__task__in=round.tasks.live_work())),
        cleared_experts=sorted(dismissed.values_list("expert", "kind")),
        gold=(gold.right, gold.total, gold.is_on),
    )


def full_digest(round: Round, policy: GatePolicy, data: str, reviews: Reviews) -> str:
    targets = list(round.targets.order_by("pk").values_list("stack", "category", "difficulty", "count"))
    content = [METHOD_VERSION, data, vars(reviews), limits_of(policy), round.target_tasks, targets]
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def count_work(round: Round) -> dict[str, Any]:
    """Tasks, verdicts and judgments, for the checks and for the client's report."""
    work, station = round.tasks.filter(purpose=Task.Purpose.WORK), Task.Station
    stations = Counter(dict(work.values_list("station").annotate(Count("pk"))))
    ended = sum(stations[name] for name in Task.ENDED)
    doubted = Seat.objects.filter(task=OuterRef("pk"), reason=Seat.Reason.DOUBT).filter(
        Q(role=SeatRole.ADJUDICATOR) | ~Q(state=Seat.State.CANCELLED)
    )
    in_dispute = Q(station=station.ADJUDICATING) | (
        Q(station=station.REVIEWING) & Exists(doubted.filter(state__in=[Seat.State.OPEN, Seat.State.TAKEN]))
    )
    verdicts = Verdict.objects.current().filter(task__round=round)
    by_method = {name: Count("pk", filter=Q(method=name)) for name in Verdict.Method.values}
    methods = verdicts.aggregate(reviewed=Count("pk", filter=Q(is_reviewed=True)), **by_method)
    excluded = Assignment.objects.filter(task__in=work, status=Assignment.Status.EXCLUDED)
    return {
        "tasks": {
            "wanted": round.target_tasks,
            "settled": stations[station.SETTLED],
            "reviewed": methods.pop("reviewed"),
            "unfinished": stations.total() - ended - stations[station.SETTLED],
            "in_dispute": work.filter(in_dispute).count(),
            "ended": ended,
            "ended_after_dispute": work.filter(Exists(doubted), station__in=Task.ENDED).count(),
        },
        "verdicts": methods,
        "excluded": excluded.aggregate(judgments=Count("pk"), experts=Count("expert", distinct=True)),
    }


def judgments_by_expert(round: Round) -> Counter[int]:
    return Counter(dict(counted_judgments(round).values_list("expert").annotate(Count("pk"))))


def task_mix(round: Round) -> list[dict[str, Any]]:
    """Each of the round's targets, with the settled tasks that match it."""
    settled = round.tasks.filter(purpose=Task.Purpose.WORK, station=Task.Station.SETTLED)
    mix = []
    for target in round.targets.select_related("stack").order_by("pk"):
        kind = {"stack": target.stack_id, "category": target.category, "difficulty": target.difficulty}
        matching = settled.filter(**{name: value for name, value in kind.items() if value})
        mix.append({"name": str(target), "wanted": target.count, "settled": matching.count()})
    return mix
