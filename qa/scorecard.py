"""One expert's record in one project."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median

from django.db.models import Count, Q, QuerySet

from compliance.models import Project
from experts.models import Expert
from qa.measures import Reading, correlation_of, read_measures
from qa.models import Exclusion, Firing, Flag, GoldResult, PeerComparison, Rule, SpotCheck
from qa.models.rules import RECENT
from qa.queue_sources import heavy_fields
from scoring.models import Judgment, Score
from tasks.models import Assignment, Round, Task

LISTED = 10


@dataclass(frozen=True)
class RoundLine:
    round: Round
    counted: int
    excluded: int
    correlation: Reading | None  # both are None until the round's raters have been compared
    offset: dict | None


@dataclass(frozen=True)
class Level:
    """How often a score was given, in percent: by the expert, and by others on the same runs."""

    value: int
    own: float
    others: float | None


@dataclass(frozen=True)
class Scorecard:
    project: Project
    measures: list[tuple[str, Reading]]
    rounds: list[RoundLine]
    levels: list[Level]
    own_scores: int
    other_scores: int
    timed: int
    median_minutes: float | None
    flags: QuerySet[Flag]
    checks: QuerySet[SpotCheck]
    gold_results: QuerySet[GoldResult]
    firings: QuerySet[Firing]
    exclusions: QuerySet[Exclusion]


def _round_lines(project: Project, expert: Expert) -> list[RoundLine]:
    work = Assignment.objects.filter(expert=expert, task__project=project, task__purpose=Task.Purpose.WORK)
    counts = work.values_list("task__round").annotate(
        counted=Count("pk", filter=Q(status=Assignment.Status.COUNTED)),
        excluded=Count("pk", filter=Q(status=Assignment.Status.EXCLUDED)),
    )
    by_round = {pk: (counted, excluded) for pk, counted, excluded in counts if counted or excluded}
    compared = {row.round_id: row for row in PeerComparison.objects.filter(expert=expert, round__in=by_round)}
    lines = []
    for round in Round.objects.filter(pk__in=by_round).select_related("study").order_by("-pk"):
        peers = compared.get(round.pk)
        found = (correlation_of(peers), peers.offset) if peers else (None, None)
        lines.append(RoundLine(round, *by_round[round.pk], *found))
    return lines


def _score_counts(expert: Expert, task_ids: list[int]) -> dict[bool, Counter[int]]:
    """By whether they are the expert's own."""
    scores = Score.objects.filter(
        judgment__task__in=task_ids, judgment__revision=1, turn=None, value__isnull=False, dimension__owner_only=False
    )
    counts: dict[bool, Counter[int]] = defaultdict(Counter)
    for expert_id, value, number in scores.values_list("judgment__expert", "value").annotate(number=Count("pk")):
        counts[expert_id == expert.pk][value] += number
    return counts


def scorecard(project: Project, expert: Expert) -> Scorecard:
    judgments = Judgment.objects.filter(expert=expert, task__project=project, revision=1).order_by("-pk")
    recent = list(judgments.values_list("task", "active_seconds")[:RECENT])
    seconds = [spent for _, spent in recent if spent is not None]
    counts = _score_counts(expert, [task for task, _ in recent])
    own, others = counts[True], counts[False]
    levels = [
        Level(value, 100 * own[value] / own.total(), 100 * others[value] / others.total() if others else None)
        for value in range(1, max(own + others) + 1 if own else 1)
    ]
    readings = read_measures(project.pk, expert.pk)
    checks = SpotCheck.objects.filter(project=project, judgment__expert=expert).exclude(outcome="")
    results = GoldResult.objects.filter(gold__project=project, judgment__expert=expert)
    return Scorecard(
        project=project,
        measures=[(Rule(measure=measure).measure_name, reading) for measure, reading in readings.items()],
        rounds=_round_lines(project, expert),
        levels=levels,
        own_scores=own.total(),
        other_scores=others.total(),
        timed=len(seconds),
        median_minutes=median(seconds) / 60 if seconds else None,
        flags=expert.flags.filter(project=project).order_by("-pk")[:LISTED],
        checks=checks.select_related("judgment__task", "appeal")
        .defer(*heavy_fields("judgment__task"))
        .order_by("-decided_at")[:LISTED],
        gold_results=results.select_related("gold__source")
        .defer(*heavy_fields("gold__source"))
        .order_by("-pk")[:LISTED],
        firings=Firing.objects.filter(rule__project=project, expert=expert).order_by("-pk")[:LISTED],
        exclusions=Exclusion.objects.filter(project=project, expert=expert, assignment=None)
        .select_related("round__study")
        .order_by("-pk")[:LISTED],
    )
