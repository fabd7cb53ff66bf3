"""Copying gold into open rounds, and slipping a copy in when an expert claims a review."""

import random

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Mod

from compliance import audit
from compliance.models import Grant, Project, Role
from core.prepared import prepared
from experts.models import Expert
from qa.models import Firing, Gold, Rule
from qa.references import expected_scores
from scoring.models import Dimension
from scoring.rubrics import rubric_of
from tasks.models import Assignment, Lane, Round, Run, Seat, SeatRole, Study, Task

# While its source still takes judgments, an expert could meet the task twice. A withdrawn one may not be used at all.
SOURCE_AT_REST = (Task.Station.SETTLED, Task.Station.DROPPED)
SHUFFLE_PRIME = 10007


def run_counts(round: Round) -> set[int]:
    """How many runs an ordinary task in the round can have."""
    pinned = round.pinned_arms.count()
    if round.study.mode != Study.Mode.SINGLE or pinned == 1:
        return {pinned}
    anchored = set(round.tasks.live_work().order_by().values_list("is_anchored", flat=True).distinct())
    percent = round.study.anchor_percent
    return {1 + is_anchored for is_anchored in anchored | {percent > 0, percent == 100}}


def _fits(gold: Gold, counts: set[int], asked: list[Dimension]) -> bool:
    """The copy would look like the round's own tasks, and the round asks every question that the answer grades."""
    scales = {dimension.key: len(dimension.levels) for dimension in asked if not dimension.owner_only}
    answered = {dimension.key: len(dimension.levels) for dimension in gold.reference.rubric_version.dimensions.all()}
    return gold.source.runs.filter(is_counted=True).count() in counts and all(
        scales.get(score.dimension) == answered[score.dimension] for score in expected_scores(gold.reference)
    )


def _copy(gold: Gold, round: Round) -> None:
    """Runs share their traces with the source, and the task its snapshot."""
    copy = Task.objects.get(pk=gold.source_id)
    copy.pk, copy._state.adding = None, True
    copy.round, copy.source_id, copy.key = round, gold.source_id, f"gold:{gold.pk}"
    copy.purpose, copy.station, copy.settled_at = Task.Purpose.GOLD, Task.Station.REVIEWING, None
    copy.author, copy.similar_to, copy.fingerprint, copy.note = None, None, b"", ""
    copy.save()
    runs = list(Run.objects.filter(task=gold.source_id, is_counted=True))
    for run in runs:
        run.pk, run._state.adding, run.task, run.assignment, run.upload = None, True, copy, None, None
    Run.objects.bulk_create(runs)
    audit.record("gold.copied", actor=None, target=gold, round=round.pk, task=copy.pk)


@transaction.atomic
def stock_round(round_id: int) -> None:
    """Give an open round a copy of each of its project's gold tasks that fits it. Safe to repeat."""
    round = Round.objects.select_related("study").select_for_update(of=["self"], no_key=True).get(pk=round_id)
    copied = round.tasks.filter(purpose=Task.Purpose.GOLD, source__isnull=False).values("source")
    missing = (
        Gold.objects.filter(project=round.project_id)
        .exclude(status=Gold.Status.RETIRED)
        .exclude(source__in=copied)
        .exclude(source__station=Task.Station.WITHDRAWN)
        .select_related("reference")
        .prefetch_related("reference__rubric_version__dimensions")
    )
    if round.status != Round.Status.OPEN or not missing:
        return
    counts, asked = run_counts(round), list(rubric_of(round).version.dimensions.all())
    for gold in missing:
        if _fits(gold, counts, asked):
            _copy(gold, round)


def lanes_without_gold(projects: QuerySet[Project]) -> QuerySet[Lane]:
    """Kinds of review that are on offer, and among which no gold can be mixed."""
    fitting = _on_offer().filter(round=OuterRef("round"), stack=OuterRef("stack"), difficulty=OuterRef("difficulty"))
    waiting = Seat.objects.filter(lane=OuterRef("pk"), state=Seat.State.OPEN)
    lanes = Lane.objects.filter(round__project__in=projects, round__status=Round.Status.OPEN, role=SeatRole.REVIEWER)
    return lanes.filter(Exists(waiting), ~Exists(fitting))


def _on_offer() -> QuerySet[Task]:
    copies = Task.objects.filter(purpose=Task.Purpose.GOLD, station=Task.Station.REVIEWING)
    return copies.filter(source__gold__status=Gold.Status.IN_USE, source__station__in=SOURCE_AT_REST)


def gold_for(expert: Expert, lane: Lane) -> Task | None:
    """Perhaps a gold copy that could have stood in this lane. One query, since it is part of every claim."""
    place = (lane.round.project_id, lane.round_id, lane.stack_id, lane.difficulty)
    roll, shuffle = random.random() * 100, random.randrange(1, SHUFFLE_PRIME)
    return _due_gold.first(expert, expert.user_id, expert.status == Expert.Status.PROBATION, *place, roll, shuffle)


@prepared
def _due_gold(
    expert: Expert,
    user_id: int,
    is_on_probation: bool,
    project_id: int,
    round_id: int,
    stack_id: int,
    difficulty: int,
    roll: float,
    shuffle: int,
) -> QuerySet[Task]:
    raised = Firing.objects.filter(
        expert=expert, rule__project=project_id, action=Rule.Action.RAISE_GOLD, ended_at=None
    )
    is_due = Q(project__check_rates__gold_percent__gt=roll)
    is_due |= Q(Exists(raised), project__check_rates__raised_percent__gt=roll)
    if is_on_probation:
        is_due |= Q(project__check_rates__probation_percent__gt=roll)
    # Each of these starts from the task, so its cost does not depend on how much the expert has done.
    saw_source = Assignment.objects.filter(task=OuterRef("source"), expert=expert)
    seated = Assignment.objects.filter(task=OuterRef("pk"), expert=expert)
    saw_copy = Task.objects.filter(Exists(seated), source=OuterRef("source"))
    knows = Gold.known_to.through.objects.filter(gold__source=OuterRef("source"), user=user_id)
    # Any other role on the project, even one that has ended, may have shown them the answer.
    insider = Grant.objects.filter(user=user_id, project=project_id).exclude(role=Role.EXPERT)
    return (
        _on_offer()
        .filter(round=round_id, stack=stack_id, difficulty=difficulty)
        .filter(is_due, project__check_rates__gold_percent__gt=0)
        .filter(~Exists(saw_source), ~Exists(saw_copy), ~Exists(knows), ~Exists(insider))
        .order_by(Mod(Mod(F("pk"), SHUFFLE_PRIME) * shuffle, SHUFFLE_PRIME))[:1]
    )
