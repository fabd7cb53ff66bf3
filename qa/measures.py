"""How one expert is doing in one project. Rules and the scorecard read the same figures."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from qa.models import Appeal, Flag, GoldResult, PeerComparison, Rule, SpotCheck
from qa.models.rules import RECENT
from scoring.models import Judgment

Measure = Rule.Measure


@dataclass(frozen=True)
class Reading:
    """A share is in percent. `value` is None while there is nothing to measure."""

    n: int = 0
    value: float | None = None
    hits: int | None = None  # None for the correlation, which has its interval instead
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "nothing to measure yet"
        if self.hits is None:
            return f"{self.value:.2f} on {self.n} shared items"
        return f"{self.value:.0f}% ({self.hits} of {self.n})"

    @property
    def interval(self) -> str:
        if self.hits is not None and self.n:
            from stats.intervals import wilson

            share = wilson(self.hits, self.n)
            return f"{share.low:.0%} to {share.high:.0%}"
        return "" if self.low is None else f"{self.low:.2f} to {self.high:.2f}"


def _share(outcomes: Iterable[bool]) -> Reading:
    outcomes = list(outcomes)
    return Reading(len(outcomes), 100 * sum(outcomes) / len(outcomes), sum(outcomes)) if outcomes else Reading()


def _gold_accuracy(project_id: int, expert_id: int) -> Reading:
    results = GoldResult.objects.telling().filter(gold__project=project_id, judgment__expert=expert_id)
    return _share(results.order_by("-pk").values_list("is_right", flat=True)[:RECENT])


def _rejected(project_id: int, expert_id: int) -> Reading:
    checks = SpotCheck.objects.filter(project=project_id, judgment__expert=expert_id).exclude(outcome="")
    outcomes = checks.order_by("-decided_at").values_list("outcome", "appeal__outcome")[:RECENT]
    return _share(check == SpotCheck.Outcome.REJECTED and appeal != Appeal.Outcome.UPHELD for check, appeal in outcomes)


def _confirmed_flags(project_id: int, expert_id: int) -> Reading:
    confirmed = Flag.objects.filter(judgment=OuterRef("pk"), status=Flag.Status.CONFIRMED)
    judgments = Judgment.objects.filter(expert=expert_id, task__project=project_id, revision=1).order_by("-pk")
    return _share(judgments.annotate(is_flagged=Exists(confirmed)).values_list("is_flagged", flat=True)[:RECENT])


def correlation_of(comparison: PeerComparison) -> Reading:
    found = comparison.correlation
    return Reading(comparison.shared_items, found.get("estimate"), low=found.get("low"), high=found.get("high"))


def _correlation(project_id: int, expert_id: int) -> Reading:
    latest = PeerComparison.objects.filter(round__project=project_id, expert=expert_id).order_by("round").last()
    return correlation_of(latest) if latest else Reading()


_READERS = {
    Measure.GOLD_ACCURACY: _gold_accuracy,
    Measure.REJECTED: _rejected,
    Measure.CONFIRMED_FLAGS: _confirmed_flags,
    Measure.CORRELATION: _correlation,
}


def read_measures(project_id: int, expert_id: int) -> dict[str, Reading]:
    return {measure.value: read(project_id, expert_id) for measure, read in _READERS.items()}
