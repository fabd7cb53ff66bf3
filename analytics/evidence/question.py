"""Which figure a reader asked about, and the tasks that make it up."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from math import isnan
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from django.http import Http404

from analytics.cuts import Cut, parse_cut
from analytics.design import Data, arm_names, dimension_names
from analytics.models import Result
from analytics.results import cached, facts_of, identity
from analytics.wording import SHARE, SIGNED, mid_sentence, shown
from scoring.form import OVERALL
from scoring.models import StepLabel

if TYPE_CHECKING:
    from analytics.facts import Facts
    from stats.inputs import Floats

OUTCOMES = {"good": 1, "same": 0, "bad": -1}


@dataclass(frozen=True)
class Question:
    """`against` compares scores with another arm's, and `versus` compares preferences."""

    arm: int
    dimension: str = OVERALL
    against: int | None = None
    versus: int | None = None
    outcome: str = ""
    criterion: str = ""
    failure: str = ""
    cut: Cut | None = None

    @property
    def is_preference(self) -> bool:
        return not (self.criterion or self.failure) and (self.versus is not None or self.dimension == OVERALL)

    def arms(self, design: Data) -> list[int]:
        """Whose runs are shown, the arm in question first."""
        if other := self.against or self.versus:
            return [self.arm, other]
        others = [arm for arm in arm_names(design) if arm != self.arm]
        return [self.arm, *(others if self.is_preference or self.criterion else [])]

    def title(self, design: Data) -> str:
        names = arm_names(design)
        if self.failure:
            return f"{names[self.arm]}: {mid_sentence(str(StepLabel.Failure(self.failure).label))}"
        if self.criterion:
            texts = [row["text"] for row in design["criteria"]["rows"] if row["key"] == self.criterion]
            return f"{names[self.arm]}: {texts[0] if texts else 'one criterion'}"
        other = f" against {names[arm]}" if (arm := self.against or self.versus) else ""
        outcome = f", judged {self.outcome.capitalize()}" if self.outcome else ""
        return f"{names[self.arm]}{other}: {mid_sentence(dimension_names(design)[self.dimension])}{outcome}"

    def reading(self, value: float) -> str:
        """A task's value, in words."""
        if self.failure:
            return ""
        if self.criterion:
            return {0.0: "Missed", 1.0: "Met"}.get(value) or f"Met for {shown(value, SHARE)} of its experts"
        if self.versus:
            return f"GSB score {shown(value, SIGNED)}"
        if self.is_preference:
            return f"Mean rank {shown(-value)}"
        return f"Difference {shown(value, SIGNED)}" if self.against else f"Mean score {shown(value)}"


def parse_question(query: Mapping[str, str], design: Data) -> Question:
    """Without an arm, it is about the round's first. What the round does not have gives 404."""
    arms = {str(arm): arm for arm in arm_names(design)}
    default = design["dimensions"][0]["key"] if design["study"]["mode"] == "single" else OVERALL
    try:
        arm, against, versus = (arms[query[name]] if query.get(name) else None for name in ("arm", "against", "versus"))
    except KeyError:
        raise Http404 from None
    question = Question(
        arm or design["arms"][0]["id"],
        query.get("dimension") or (OVERALL if query.get("criterion") or query.get("failure") else default),
        against,
        versus,
        query.get("outcome", ""),
        query.get("criterion", ""),
        query.get("failure", ""),
        cut=parse_cut(query.get("cut")),
    )
    if (
        question.dimension not in dimension_names(design)
        or question.outcome not in ("", *(OUTCOMES if versus else ()))
        or question.failure not in ("", *StepLabel.Failure.values)
    ):
        raise Http404
    return question


class RankedTask(NamedTuple):
    value: float
    task_id: int
    judgment_ids: list[int]


def _values(question: Question, facts: "Facts", design: Data) -> "Floats":
    """For each judgment, low where the arm did badly and NaN where it has no part in the figure."""
    import numpy as np

    from analytics.figures.comparisons import mean_ranks

    arm, dimension = question.arm, question.dimension
    if question.failure:
        return np.where(facts.failed(arm, question.failure), 0.0, np.nan)
    if question.criterion:
        met = [next((c.met.get(arm) for c in given if c.key == question.criterion), None) for given in facts.criteria]
        return np.array(met, dtype=float)
    if question.versus:
        outcomes = facts.outcome(arm, question.versus, dimension)
        return np.where(outcomes == OUTCOMES[question.outcome], outcomes, np.nan) if question.outcome else outcomes
    if question.is_preference:
        return -mean_ranks(facts, arm, list(arm_names(design)))
    return facts.gap(arm, question.against, dimension) if question.against else facts.score(arm, dimension)


def ranked_tasks(result: Result, question: Question) -> list[RankedTask]:
    """Where the arm did worst comes first."""

    def rank() -> list[RankedTask]:
        facts = facts_of(result).cut(question.cut)
        given: dict[int, dict[int, float]] = defaultdict(dict)
        values = _values(question, facts, result.data).tolist()
        for task, judgment, value in zip(facts.tasks.tolist(), facts.judgments.tolist(), values, strict=True):
            if not isnan(value):
                given[task][judgment] = value
        return sorted(RankedTask(fmean(found.values()), task, list(found)) for task, found in given.items())

    return cached("evidence", [identity(result), astuple(question)], rank)
