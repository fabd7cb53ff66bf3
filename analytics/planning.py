"""How many experts and tasks it takes to detect a change. It loads SciPy, so import it inside a function."""

import math
from dataclasses import dataclass

import numpy as np

from analytics.access import latest_results
from analytics.design import anchor_of, candidates_of, thresholds_of
from analytics.models import Result, Thresholds
from analytics.results import facts_of
from analytics.wording import counted
from core.errors import RuleError
from core.validation import refuse_field
from scoring.default_rubric import DIMENSIONS
from stats.inputs import StatsError
from stats.power import Plan, gsb_spread, plan_study, within_expert_correlation
from stats.regression import alpha_to_spend
from tasks.models import Study

TASKS_EACH = (3, 5, 10, 20, 50)
PAIRS_OF_THREE = 3
FEWEST_JUDGMENTS = 10  # to learn the noise from


@dataclass(frozen=True)
class Noise:
    spread: float = 1.0  # of one expert's score less the anchor's, on one task
    tie_share: float = 0.3
    correlation: float = 0.16
    source: str = ""  # what was measured, and where


@dataclass(frozen=True)
class Advice:
    sentence: str
    basis: str
    plans: list[tuple[Plan, int]]  # each with the tasks that the round then needs
    chosen: Plan


def measured_noise(study: Study) -> Noise:
    """From the study's last round with enough paired judgments. Of a rubric's dimensions, the noisiest counts."""
    for result in reversed(latest_results(Result.objects.filter(round__study=study))):
        design, facts = result.data, facts_of(result)
        arm, other = candidates_of(design)[0], design["arms"][-1]["id"]
        if study.mode != Study.Mode.SINGLE:
            columns = [facts.outcome(arm, other)]
        else:
            columns = [facts.gap(arm, other, d["key"]) for d in design["dimensions"] if anchor_of(design)]
        columns = [c for c in columns if np.isfinite(c).sum() >= FEWEST_JUDGMENTS and np.nanstd(c) > 0]
        if columns:
            values = max(columns, key=np.nanstd)
            correlation = within_expert_correlation(values, facts.experts)
            measured = "spread" if study.mode == Study.Mode.SINGLE else "share of ties"
            measured += " and the correlation are" if correlation is not None else " is"
            return Noise(
                round(float(np.nanstd(values, ddof=1)), 2),
                round(float((values == 0).sum() / np.isfinite(values).sum()), 2),
                Noise.correlation if correlation is None else round(correlation, 2),
                f"The {measured} from round {result.round.number}.",
            )
    return Noise()


def _alert_level(study: Study | None) -> float:
    thresholds = thresholds_of(study) if study else Thresholds()
    last = study.rounds.exclude(rubric_pin=None).order_by("number").last() if study else None
    dimensions = last.rubric_pin.version.dimensions.count() if last else len(DIMENSIONS)
    total = thresholds.false_alert_percent / 100
    return alpha_to_spend(1, dimensions=dimensions, planned_looks=thresholds.planned_rounds, total=total)


def advise(
    *, mode: str, change: float, tasks_each: int, noise: Noise, anchor_percent: int = 100, study: Study | None = None
) -> Advice:
    """For an 80% chance, by the test that the results will use."""
    is_single = mode == Study.Mode.SINGLE
    if is_single:
        level, goal = _alert_level(study), f"raise an alert on a drop of {change:g} points against the anchor"
        basis = f"a one-sided level of {level:.2g}, differences with a standard deviation of {noise.spread:g}"
    else:
        level = 0.05 / (PAIRS_OF_THREE if mode == Study.Mode.RANKING else 1)
        goal = f"detect a GSB score of {change:g} between two arms"
        basis = f"a two-sided level of {level:.2g}, {noise.tie_share:.0%} ties"
    if not is_single and change >= 1 - noise.tie_share:
        raise refuse_field(
            "change", f"With {noise.tie_share:.0%} ties, a GSB score is at most {1 - noise.tie_share:g}. Plan for less."
        )
    try:
        spread = noise.spread if is_single else gsb_spread(change, noise.tie_share)
        plans = {
            each: plan_study(
                change, spread, tasks_each=each, correlation=noise.correlation, level=level, one_sided=is_single
            )
            for each in sorted({*TASKS_EACH, tasks_each})
        }
    except StatsError as error:
        raise RuleError(str(error), code="invalid") from None

    def in_round(plan: Plan) -> int:
        return math.ceil(plan.tasks * 100 / anchor_percent) if is_single else plan.tasks

    chosen = plans[tasks_each]
    kind = "anchored task" if is_single else "task"
    share = f", with {anchor_percent}% of them anchored" if is_single and anchor_percent < 100 else ""
    return Advice(
        f"To {goal} four times in five, a round needs {counted(chosen.experts, 'expert')} with "
        f"{counted(tasks_each, kind)} each: {counted(in_round(chosen), 'task')}{share}.",
        f"This supposes {basis}, and a correlation of {noise.correlation:g} between one expert's judgments. "
        "It counts one judgment for each task, so further reviewers add a margin.",
        [(plan, in_round(plan)) for plan in plans.values()],
        chosen,
    )
