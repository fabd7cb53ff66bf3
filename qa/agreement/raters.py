"""Each expert against the others on the same runs: who stands out, and who is merely harsh or generous."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from qa.agreement.figures import Question
from stats.aggregate import dawid_skene, majority_vote
from stats.intervals import Interval
from stats.raters import PoolQuality, RaterQuality, rater_quality
from stats.severity import MAX_RATERS, fit_severity

# With thousands of shared runs, half of any pool is significantly below its median. Standing out takes more.
STANDS_OUT_BELOW = 0.6  # of the pool's median correlation
PEELED_SHARE = 0.25  # of the suspects, who leave the consensus in one pass
NOTABLE_SEVERITY = 0.3  # levels
LABEL_MODEL_ITERATIONS = 100


@dataclass(frozen=True)
class RaterResult:
    """`offset` is the plain gap to the others, and `severity` the additive model's. Positive is generous."""

    expert: int
    judgments: int
    shared_items: int
    correlation: Interval
    offset: Interval
    severity: Interval
    flags: tuple[str, ...]  # low_correlation, constant
    leaning: str  # harsh, generous or empty
    label_accuracy: dict[str, dict[str, float]]  # by question: Dawid-Skene's estimate, and the n answers behind it


def compare_raters(run_means: pd.DataFrame) -> tuple[dict[int, RaterQuality], float | None]:
    """Each expert's quality, and the median correlation of those who do not stand out.

    A careless rater drags down whoever shares tasks with them. So the worst leave the consensus first, and the rest
    are compared again.
    """
    found: dict[int, RaterQuality] = {}
    while True:
        pool = rater_quality(run_means.run, run_means.expert, run_means.value)
        if not (worst := _worst(pool)):
            rest = {e: RaterQuality(q.shared_items, q.correlation, q.offset, ()) for e, q in pool.raters.items()}
            return found | rest, pool.median_correlation
        found |= {expert: pool.raters[expert] for expert in worst}
        run_means = run_means[~run_means.expert.isin(worst)]


def _worst(pool: PoolQuality) -> list[int]:
    """Never varying is a rater's own doing. A low correlation may be a partner's, so few leave at a time."""
    if constant := [expert for expert in pool.flagged if "constant" in pool.raters[expert].flags]:
        return constant
    tracking = {expert: pool.raters[expert].correlation.estimate or 0 for expert in pool.flagged}
    suspects = [expert for expert, r in tracking.items() if r < STANDS_OUT_BELOW * (pool.median_correlation or 0)]
    return sorted(suspects, key=tracking.__getitem__)[: math.ceil(len(suspects) * PEELED_SHARE)]


def rater_results(
    run_means: pd.DataFrame, judgments: pd.Series, accuracies: dict[str, dict[int, dict[str, float]]]
) -> tuple[list[RaterResult], dict[str, Any]]:
    """One result for each expert in `judgments`, which counts theirs, and what a client may read of the pool."""
    qualities, median = compare_raters(run_means)
    flagged = [expert for expert, quality in qualities.items() if quality.flags]
    sound = run_means[~run_means.expert.isin(flagged)]
    if len(qualities) > MAX_RATERS:
        sound = sound[sound.expert.isin(judgments.nlargest(MAX_RATERS).index)]
    model = fit_severity(sound.run, sound.expert, sound.value)
    unscored = Interval(0, reason="no scores")
    results = []
    for expert, count in judgments.sort_index().items():
        quality = qualities.get(expert, RaterQuality(0, unscored, unscored, ()))
        severity = model.offsets.get(expert, Interval(quality.shared_items, reason="left out of the model"))
        results.append(
            RaterResult(
                expert=int(expert),
                judgments=int(count),
                shared_items=quality.shared_items,
                correlation=quality.correlation,
                offset=quality.offset,
                severity=severity,
                flags=quality.flags,
                leaning=_leaning(severity),
                label_accuracy={key: by_expert[expert] for key, by_expert in accuracies.items() if expert in by_expert},
            )
        )
    pool = {
        "experts": len(results),
        "median_correlation": median,
        "standing_out": len(flagged),
        "harsh": sum(result.leaning == "harsh" for result in results),
        "generous": sum(result.leaning == "generous" for result in results),
        "linked_groups": len(model.groups),
    }
    return results, pool


def _leaning(severity: Interval) -> str:
    if severity.estimate is None or abs(severity.estimate) < NOTABLE_SEVERITY:
        return ""
    if severity.low is None or severity.high is None or severity.low <= 0 <= severity.high:
        return ""
    return "generous" if severity.estimate > 0 else "harsh"


def adjusted(run_means: pd.DataFrame, raters: Iterable[RaterResult]) -> pd.Series:
    """The mean scores less each expert's severity. The judgments themselves never change."""
    return run_means.value - run_means.expert.map({r.expert: r.severity.estimate or 0.0 for r in raters})


def label_model(question: Question) -> tuple[dict[str, Any] | None, dict[int, dict[str, float]]]:
    """Dawid-Skene on a categorical question: how it compares with a plain vote, and each expert's accuracy."""
    paired = question.answers[question.answers.item.duplicated(keep=False)]
    if question.kind == "dimension" or paired.value.nunique() < 2:
        return None, {}
    model = dawid_skene(paired.item, paired.expert, paired.value, max_iterations=LABEL_MODEL_ITERATIONS)
    vote = majority_vote(paired.item, paired.value)
    overturned = sum(a != b and not tied for a, b, tied in zip(model.values, vote.values, vote.tied, strict=True))
    summary = {"items": len(model.items), "tied_votes": sum(vote.tied), "overturned_votes": overturned}
    answers = paired.expert.value_counts()
    return summary, {e: {"estimate": accuracy, "n": int(answers[e])} for e, accuracy in model.accuracy.items()}
