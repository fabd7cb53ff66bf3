"""A stored gate result, laid out for the round's quality page. Nothing is computed again."""

import math
from typing import Any

from core import charts
from experts.models import Expert
from qa.models import Exclusion, Flag, GateResult
from qa.wording import RELIABLE_ALPHA, TENTATIVE_ALPHA, interval_text
from tasks.models import Task

MOST_RATERS = 50
SHADES = 5  # as in quality.css
SEVERITY = "Severity in levels, from harsh to generous"
STANDS_OUT, LEANS, IN_LINE = "Stands out", "Harsh or generous", "In line"


def dashboard(result: GateResult) -> dict[str, Any]:
    figures, leads = result.figures, result.leads
    task_ids = [lead["task"] for lead in leads["disputed"] + leads["leaks"]]
    titles = dict(Task.objects.filter(pk__in=task_ids).values_list("pk", "title"))
    questions = [_question(figure) for figure in figures["agreement"]]
    raters = _raters(result)
    return {
        "has_pairs": any(figure["tasks"] for figure in figures["agreement"]),
        "questions": questions,
        "alpha_chart": _alphas(figures["agreement"], result.policy["min_alpha"]),
        "raters": raters[:MOST_RATERS],
        "more_raters": max(len(raters) - MOST_RATERS, 0),
        "rater_chart": _scatter(raters),
        "disputed": [lead | {"title": titles[lead["task"]]} for lead in leads["disputed"]],
        "leaks": [lead | {"title": titles[lead["task"]]} for lead in leads["leaks"]],
        "figures": figures,
    }


def _question(figure: dict[str, Any]) -> dict[str, Any]:
    largest = max((count for row in figure["confusion"] for count in row), default=0)
    rows = [
        {
            "label": label,
            "answers": answers,
            "cells": [(count, math.ceil(SHADES * count / largest)) for count in counts],
        }
        for label, answers, counts in zip(figure["labels"], figure["distribution"], figure["confusion"], strict=False)
        if largest
    ]
    if figure["kind"] == "dimension":
        return figure | {"rows": rows}
    return figure | {"rows": [row | {"label": f"{n} {row['label']}"} for n, row in enumerate(rows, 1)]}


def _raters(result: GateResult) -> list[dict[str, Any]]:
    """Those who stand out first, then the harsh and the generous, and the least consistent first within each."""
    names = dict(Expert.objects.filter(pk__in=[r["expert"] for r in result.raters]).values_list("pk", "user__name"))
    flags = {(flag.expert_id, flag.kind): flag for flag in Flag.objects.filter(round=result.round_id)}
    excluded = set(Exclusion.objects.filter(round=result.round_id, assignment=None).values_list("expert", flat=True))
    rows = [
        rater
        | {
            "name": names[rater["expert"]],
            "raised": [flags[key] for kind in rater["flags"] if (key := (rater["expert"], kind)) in flags],
            "is_excluded": rater["expert"] in excluded,
            "group": STANDS_OUT if rater["flags"] else LEANS if rater["leaning"] else IN_LINE,
            # One who stands out is left out of the model, and has only the plain gap.
            "lean": rater["offset"] if rater["severity"]["estimate"] is None else rater["severity"],
            "preference_accuracy": rater["label_accuracy"].get("preference"),
        }
        for rater in result.raters
    ]
    return sorted(rows, key=lambda r: (not r["flags"], not r["leaning"], r["correlation"]["estimate"] or math.inf))


def _alphas(agreement: list[dict[str, Any]], limit: float | None) -> str:
    rows = [{"name": f["name"], **f["alpha"]} for f in agreement if f["alpha"]["estimate"] is not None]
    return alpha_chart(rows, limit) if rows else ""


@charts.chart
def alpha_chart(rows: list[dict[str, Any]], limit: float | None) -> Any:
    import altair as alt

    lowest = min(0, *(row["estimate"] if row["low"] is None else row["low"] for row in rows))
    scale = alt.Scale(domain=[lowest, 1], nice=True)
    base = alt.Chart(alt.InlineData(rows)).encode(y=alt.Y("name:N", sort=None, title=None))
    bars = base.mark_rule(color=charts.BRAND, strokeWidth=2).encode(
        x=alt.X("low:Q", scale=scale, title="Alpha, with its 95% interval", axis=alt.Axis(grid=False)), x2="high:Q"
    )
    dots = base.mark_circle(size=70, opacity=1).encode(x="estimate:Q")
    marks = {TENTATIVE_ALPHA: "tentative", RELIABLE_ALPHA: "reliable"} | ({} if limit is None else {limit: "limit"})
    lines = alt.Chart(alt.InlineData([{"at": at, "name": name} for at, name in marks.items()])).encode(x="at:Q")
    labels = lines.mark_text(y=0, dy=-8, color=charts.MUTED).encode(text="name:N")
    described = "; ".join(f"{row['name']} {interval_text(row)}" for row in rows)
    return alt.layer(lines.mark_rule(strokeDash=[3, 3]), labels, bars, dots).properties(
        width=560, height=26 * len(rows), description=f"Alpha: {described}"
    )


def _scatter(raters: list[dict[str, Any]]) -> str:
    points = [
        {
            "name": rater["name"] if rater["group"] != IN_LINE and place < 10 else "",
            "group": rater["group"],
            "severity": rater["lean"]["estimate"],
            "consistency": rater["correlation"]["estimate"] or 0,
        }
        for place, rater in enumerate(raters)
        if rater["correlation"]["estimate"] is not None or rater["flags"]
    ]
    return rater_chart(points) if points else ""


@charts.chart
def rater_chart(points: list[dict[str, Any]]) -> Any:
    import altair as alt

    reach = max(1, *(abs(point["severity"]) + 0.3 for point in points))
    lowest = min(0, *(point["consistency"] for point in points)) - 0.1
    groups, legend = [IN_LINE, LEANS, STANDS_OUT], alt.Legend(title=None, orient="right")
    base = alt.Chart(alt.InlineData(points)).encode(
        x=alt.X("severity:Q", scale=alt.Scale(domain=[-reach, reach]), axis=alt.Axis(tickCount=8), title=SEVERITY),
        y=alt.Y("consistency:Q", scale=alt.Scale(domain=[lowest, 1]), title="Correlation with the others"),
    )
    colours = alt.Scale(domain=groups, range=[charts.BRAND, charts.WARN, charts.BAD])
    dots = base.mark_point(size=80, filled=True, opacity=0.9).encode(
        color=alt.Color("group:N", scale=colours, legend=legend),
        shape=alt.Shape("group:N", scale=alt.Scale(domain=groups), legend=legend),
    )
    return alt.layer(dots, base.mark_text(dy=15).encode(text="name:N")).properties(
        width=520, height=240, description="Each expert's severity against their consistency, as in the table below"
    )
