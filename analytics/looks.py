"""The one test that a round gets when it closes, and the series whose promise it spends from."""

from analytics.access import latest_results
from analytics.design import Data, anchor_of, arm_names, candidates_of, thresholds_of
from analytics.facts import Facts, load_facts
from analytics.figures.plain import number, plain
from analytics.models import Look, Result, Series
from stats.regression import RegressionTest, alpha_to_spend, anchored_test, paired_by_expert_test
from tasks.models import Round, Study


def regression_tests(design: Data, facts: Facts, level: float, baseline: Result | None = None) -> list[Data]:
    """Each candidate and dimension against the anchor or, given a `baseline`, against that round."""
    anchor = anchor_of(design)
    earlier = load_facts(baseline.round_id, baseline.judgment_ids) if baseline else None

    def test(arm: int, key: str) -> RegressionTest:
        scores = facts.score(arm, key)
        if baseline is None or earlier is None:
            return anchored_test(scores, facts.score(anchor or 0, key), facts.experts, level=level, tasks=facts.tasks)
        before = earlier.score(candidates_of(baseline.data)[0], key)
        return paired_by_expert_test(
            scores, facts.experts, before, earlier.experts, level=level, tasks=facts.tasks, baseline_tasks=earlier.tasks
        )

    return [
        {
            "arm": arm,
            "dimension": key,
            "outcome": (result := test(arm, key)).outcome,
            "change": plain(result.change),
            "p_value": number(result.p_value),
            "smallest_detectable_drop": number(result.smallest_detectable_drop),
            "reason": result.reason,
        }
        for key in (dimension["key"] for dimension in design["dimensions"])
        for arm in candidates_of(design)
    ]


def level_of(design: Data, look: int, *, planned_rounds: int, false_alert_percent: float) -> float:
    tests = len(design["dimensions"]) * len(candidates_of(design))
    return alpha_to_spend(look, dimensions=tests, planned_looks=planned_rounds, total=false_alert_percent / 100)


def take_look(round: Round, design: Data, facts: Facts) -> Look:
    """The caller holds the study's lock."""
    anchor = anchor_of(design)
    is_anchored = anchor is not None and bool(facts.judged(anchor).any())
    series = None
    if not len(facts.judgments):
        reason = "The round closed without judgments."
    elif not is_anchored and round.study.mode != Study.Mode.SINGLE:
        reason = "No arm is an anchor, so there is no reference to regress from."
    else:
        series = _series(round, design, anchor if is_anchored else None)
        reason = "It has no anchor and no earlier round on the same rubric. Later rounds are compared with it."
    if series is None:
        return Look.objects.create(round=round, closed_at=round.closed_at, data={"tests": [], "reason": reason})  # type: ignore[misc]

    look = series.looks.count() + 1
    promise = {"planned_rounds": series.planned_rounds, "false_alert_percent": series.false_alert_percent}
    level = level_of(design, look, **promise)  # type: ignore[arg-type]
    baseline = series.baseline.results.latest("pk") if series.baseline else None
    data = promise | {
        "look": look,
        "level": level,
        "is_anchored": is_anchored,
        "reference": f"round {series.baseline.number}" if series.baseline else arm_names(design)[anchor or 0],
        "baseline_round": series.baseline_id,
        "tests": regression_tests(design, facts, level, baseline),
        "reason": None,
    }
    return Look.objects.create(round=round, closed_at=round.closed_at, series=series, number=look, data=data)  # type: ignore[misc]


def _series(round: Round, design: Data, anchor: int | None) -> Series | None:
    """A new rubric version or reference starts a new series, and so does the end of the planned rounds."""
    key = {"study": round.study, "rubric_version_id": design["rubric"]["id"], "anchor_id": anchor}
    live = Series.objects.filter(**key, ended_at=None).exclude(baseline__number__gte=round.number).order_by("pk").last()
    if live and live.looks.count() < live.planned_rounds:
        return live
    baseline = None if anchor else live.baseline if live else _latest_earlier_round(round, design)
    if anchor is None and baseline is None:
        return None
    thresholds = thresholds_of(round.study)
    return Series.objects.create(
        **key,
        baseline=baseline,
        planned_rounds=thresholds.planned_rounds,
        false_alert_percent=thresholds.false_alert_percent,
    )


def _latest_earlier_round(round: Round, design: Data) -> Round | None:
    earlier = Result.objects.filter(
        round__study=round.study_id,
        round__number__lt=round.number,
        round__closed_at__isnull=False,
        round__rubric_pin__version=design["rubric"]["id"],
    )
    return next((result.round for result in reversed(latest_results(earlier)) if result.data["judgments"]), None)
