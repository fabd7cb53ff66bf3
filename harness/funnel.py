"""How many candidates each stage of curation took in and turned away, and why."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, F, QuerySet, Window
from django.db.models.functions import RowNumber
from django.urls import reverse

from compliance.models import User
from core.waiting import Waiting
from harness.curation.stages import Cause, Stage
from harness.models.curation import Candidate
from harness.services.candidates import visible_candidates

Status = Candidate.Status
EXAMPLES = 2
LABELS = {cause.value: cause.label for cause in Cause}
ASKS = {
    Stage.LINK: "Did one prompt lead to a merged change?",
    Stage.PROMPT: "Is it a real request that keeps the answer to itself?",
    Stage.TESTABILITY: "Is it a fix, a feature or a refactor?",
    Stage.BACK_OUT: "Does the change come out of the code cleanly?",
    Stage.FIND_TESTS: "Are there tests for the code that it changed?",
    Stage.RELEVANCE: "Do those tests reach the change?",
    Stage.STABILITY: "Does a test always fail without it, and always pass with it?",
    Stage.SANITY: "Does doing nothing fail, and the real change pass?",
    Stage.REFRESH: "Does it all still hold as the code moves?",
}


@dataclass(frozen=True)
class Reason:
    cause: str  # empty when it was retired by a manager, or with its task
    label: str
    count: int
    examples: list[Candidate]


@dataclass(frozen=True)
class Step:
    stage: Stage
    question: str
    entered: int
    rejected: int
    reasons: list[Reason] = field(default_factory=list)

    @property
    def kept(self) -> int:
        return self.entered - self.rejected


@dataclass(frozen=True)
class Funnel:
    """The stages count only candidates with a verdict."""

    statuses: dict[str, int]
    stages: list[Step]

    @property
    def decided(self) -> int:
        return self.stages[0].entered

    @property
    def under_way(self) -> int:
        return sum(self.statuses[status] for status in Candidate.UNDER_WAY)


def funnel_of(candidates: QuerySet[Candidate]) -> Funnel:
    groups = candidates.order_by().values_list("status", "stage", "cause").annotate(number=Count("pk"))
    statuses: Counter[str] = Counter(dict.fromkeys(Status.values, 0))
    stopped: Counter[tuple[str, str]] = Counter()
    ended = (Status.REJECTED, Status.RETIRED)
    for status, stage, cause, number in groups:
        statuses[status] += number
        if status in ended:
            stopped[stage, cause] += number
    place = Window(RowNumber(), partition_by=[F("stage"), F("cause")], order_by="-pk")
    latest: Any = candidates.filter(status__in=ended).only("title", "stage", "cause", "reason").annotate(place=place)
    examples = list(latest.filter(place__lte=EXAMPLES).order_by("-pk"))

    steps, entered = [], stopped.total() + statuses[Status.ACCEPTED]
    for stage in Stage:
        reasons = [
            Reason(
                cause,
                LABELS.get(cause, "Retired by a manager, or with its task"),
                number,
                [example for example in examples if (example.stage, example.cause) == (stage, cause)],
            )
            for (where, cause), number in sorted(stopped.items(), key=lambda group: (-group[1], group[0]))
            if where == stage
        ]
        steps.append(Step(stage, ASKS[stage], entered, sum(reason.count for reason in reasons), reasons))
        entered = steps[-1].kept
    return Funnel(dict(statuses), steps)


def waiting_counts(user: User) -> list[Waiting]:
    failed = visible_candidates(user).filter(status=Status.FAILED).count()
    path = f"{reverse('admin:harness_candidate_changelist')}?status__exact=failed"
    return [Waiting("Candidates that curation could not check", failed, path)]
