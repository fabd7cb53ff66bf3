"""Where the judgments of one task agree, and on what."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from statistics import median, median_high, median_low
from typing import Any

from django.db.models import QuerySet

from core.prepared import prepared
from qa.models import GatePolicy
from scoring.models import Judgment, Preference, Score

Ranks = dict[str, int]
Cell = tuple[str, str]  # run id, dimension key


@dataclass
class Values:
    """What a judgment or a verdict says, in the shape that a verdict stores."""

    scores: dict[str, dict[str, float | None]] = field(default_factory=dict)
    preference: Ranks = field(default_factory=dict)
    tie: str = ""
    dimension_preferences: dict[str, Ranks] = field(default_factory=dict)


@dataclass(frozen=True)
class Dispute:
    cells: frozenset[Cell]
    preference: bool

    def __bool__(self) -> bool:
        return bool(self.cells) or self.preference


@prepared
def _scores(judgment_ids: list[int]) -> QuerySet[Score, Any]:
    scores = Score.objects.filter(judgment__among=judgment_ids, turn=None).order_by("run", "dimension__position")
    return scores.values_list("judgment", "run", "dimension__key", "value")


@prepared
def _preferences(judgment_ids: list[int]) -> QuerySet[Preference, Any]:
    return Preference.objects.filter(judgment__among=judgment_ids).values_list(
        "judgment", "dimension__key", "ranks", "tie"
    )


def read_values(judgments: Sequence[Judgment]) -> list[Values]:
    values = {judgment.pk: Values() for judgment in judgments}
    for judgment_id, run_id, key, value in _scores(list(values)):
        values[judgment_id].scores.setdefault(str(run_id), {})[key] = value
    for judgment_id, key, ranks, tie in _preferences(list(values)):
        if key:
            values[judgment_id].dimension_preferences[key] = ranks
        else:
            values[judgment_id].preference, values[judgment_id].tie = ranks, tie
    return list(values.values())


def _by_cell(judged: Sequence[Values]) -> dict[Cell, list[float]]:
    """An abstention is no score, so it neither agrees nor disagrees."""
    cells: dict[Cell, list[float]] = defaultdict(list)
    for values in judged:
        for run, scores in values.scores.items():
            for key, value in scores.items():
                cells[run, key] += [] if value is None else [value]
    return cells


def _wins(rankings: Sequence[Ranks], winner: str, loser: str) -> int:
    return sum(ranks[winner] < ranks[loser] for ranks in rankings)


def find_dispute(judged: Sequence[Values], policy: GatePolicy) -> Dispute:
    def too_few(agreeing: int, total: int) -> bool:
        return agreeing * 100 < policy.agreeing_percent * total

    def near_the_middle(scores: list[float]) -> int:
        middles = median_low(scores), median_high(scores)
        return max(sum(abs(score - middle) <= policy.score_tolerance for score in scores) for middle in middles)

    cells = [cell for cell, s in _by_cell(judged).items() if s and too_few(near_the_middle(s), len(s))]
    rankings = [values.preference for values in judged if values.preference]
    pairs = combinations(rankings[0], 2) if rankings else ()
    # "Same" opposes neither run, so only the smaller of two opposite camps dissents.
    dissent = max((min(_wins(rankings, a, b), _wins(rankings, b, a)) for a, b in pairs), default=0)
    return Dispute(frozenset(cells), too_few(len(rankings) - dissent, len(rankings)))


def ranks_from(merit: dict[str, int]) -> Ranks:
    """The highest merit ranks 1, and equals share a rank, as in 1, 1, 3."""
    return {run: 1 + sum(other > own for other in merit.values()) for run, own in merit.items()}


def _majority_ranks(rankings: Sequence[Ranks]) -> Ranks:
    """One run beats another if more than half say so. Runs rank by their wins less their losses."""
    merit = dict.fromkeys(rankings[0] if rankings else (), 0)
    for a, b in combinations(merit, 2):
        lead = (2 * _wins(rankings, a, b) > len(rankings)) - (2 * _wins(rankings, b, a) > len(rankings))
        merit[a] += lead
        merit[b] -= lead
    return ranks_from(merit)


def consensus(judged: Sequence[Values]) -> Values:
    agreed = Values(preference=_majority_ranks([values.preference for values in judged if values.preference]))
    for (run, key), scores in _by_cell(judged).items():
        agreed.scores.setdefault(run, {})[key] = median(scores) if scores else None
    for key in dict.fromkeys(key for values in judged for key in values.dimension_preferences):
        rankings = [values.dimension_preferences[key] for values in judged if key in values.dimension_preferences]
        agreed.dimension_preferences[key] = _majority_ranks(rankings)
    ties = Counter(values.tie for values in judged if values.tie)
    if len(set(agreed.preference.values())) == 1:
        agreed.tie = next((tie for tie, count in ties.items() if 2 * count > ties.total()), "")
    return agreed


def overrule(agreed: Values, ruling: Values) -> Values:
    """The ruling, and the consensus wherever the ruling was not asked, as on what only the owner judges."""
    preferred = ruling if ruling.preference else agreed
    return Values(
        scores={run: scores | ruling.scores.get(run, {}) for run, scores in agreed.scores.items()},
        preference=preferred.preference,
        tie=preferred.tie,
        dimension_preferences=agreed.dimension_preferences | ruling.dimension_preferences,
    )
