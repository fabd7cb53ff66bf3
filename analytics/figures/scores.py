"""Rubric scores: means, stability, and the gap to the anchor on the same tasks."""

from collections.abc import Sequence

import numpy as np

from analytics.design import Data, anchor_of, candidates_of
from analytics.facts import Facts
from analytics.figures.plain import number, plain
from stats.intervals import Interval, holm
from stats.means import expert_mean, p_value_against_zero
from stats.severity import MAX_RATERS, fit_severity

Offsets = dict[str, dict[str, float]]
"""By dimension and expert id. A dimension that no two experts scored on the same run has none."""


def fit_offsets(design: Data, rounds: Sequence[Facts]) -> Offsets:
    """One fit over all the rounds, so that a change of pool does not look like a change of arm."""
    offsets = {}
    for key in (dimension["key"] for dimension in design["dimensions"]):
        parts = [
            (facts.tasks * 8 + place, facts.experts, column)  # a run is a task and one of its few arms
            for facts in rounds
            for place, column in enumerate(column for (_, name), column in facts.scores.items() if name == key)
        ]
        if not parts:
            continue
        runs, experts, values = (np.concatenate(column) for column in zip(*parts, strict=True))
        if len(np.unique(experts)) <= MAX_RATERS:
            fitted = fit_severity(runs, experts, values).offsets
            if known := {str(e): number(o.estimate) or 0.0 for e, o in fitted.items() if o.estimate is not None}:
                offsets[key] = known
    return offsets


def raters_of(facts: Facts) -> dict[str, list[int]]:
    return {
        f"{arm}:{key}": np.unique(facts.experts[~np.isnan(column)]).tolist()
        for (arm, key), column in facts.scores.items()
    }


def score_figures(design: Data, facts: Facts, offsets: Offsets) -> list[Data]:
    rows = []
    for dimension in design["dimensions"]:
        key, known = dimension["key"], offsets.get(dimension["key"])
        severity = np.array([(known or {}).get(str(expert), 0.0) for expert in facts.experts.tolist()])
        for arm in design["arms"]:
            values = facts.score(arm["id"], key)
            raw = expert_mean(values, facts.experts, tasks=facts.tasks, bad_at_most=design["thresholds"]["bad_score"])
            adjusted = Interval(raw.mean.n, reason="no run was scored by two experts")
            if known:
                adjusted = expert_mean(values - severity, facts.experts, tasks=facts.tasks).mean
            rows.append(
                {
                    "arm": arm["id"],
                    "dimension": key,
                    "tasks": facts.task_count(~np.isnan(values)),
                    "ratings": raw.ratings,
                    "mean": plain(raw.mean.clipped(1, dimension["levels"])),
                    "adjusted": plain(adjusted),
                    "spread": number(raw.spread),
                    "bad_share": plain(raw.bad_share or raw.mean),
                }
            )
    return rows


def anchor_gaps(design: Data, facts: Facts) -> list[Data]:
    """Each candidate's score less the anchor's. Empty unless some expert scored both on one task."""
    if (anchor := anchor_of(design)) is None:
        return []
    rows, p_values = [], []
    for dimension in design["dimensions"]:
        for arm in candidates_of(design):
            gaps = facts.gap(arm, anchor, dimension["key"])
            change = expert_mean(gaps, facts.experts, tasks=facts.tasks).mean
            tasks = facts.task_count(~np.isnan(gaps))
            change = change.clipped(1 - dimension["levels"], dimension["levels"] - 1)
            rows.append({"arm": arm, "dimension": dimension["key"], "tasks": tasks, "change": plain(change)})
            p_values.append(p_value_against_zero(change))
    if not any(row["tasks"] for row in rows):
        return []
    return [row | {"holm_p": number(p_value)} for row, p_value in zip(rows, holm(p_values), strict=True)]
