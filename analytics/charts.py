"""The three kinds of chart: intervals, a trend with its band, and stacked shares."""

import json
from typing import Any

from core.charts import BAD, BRAND, GOOD, MUTED, SURFACE, TEXT, WARN, chart

Rows = list[dict[str, Any]]
TONES = {"brand": BRAND, "warn": WARN, "good": GOOD, "bad": BAD, "muted": MUTED}
WIDTH = 480
MOST_ROUND_LABELS = 7


def _tone(alt: Any) -> Any:
    return alt.Color("tone:N", scale=alt.Scale(domain=list(TONES), range=list(TONES.values())), legend=None)


def _labels(alt: Any, rows: Rows) -> Any:
    """Rows are placed by number and named by the axis, so that equal names stay apart."""
    names = {row["place"]: row["label"] for row in rows}
    lookup = json.dumps([names.get(place, "") for place in range(max(names) + 1)])
    axis = alt.Axis(
        labelExpr=f"{lookup}[datum.value]", labelLimit=240, labelPadding=10, labelColor=TEXT, ticks=False, domain=False
    )
    return alt.Y("place:O", title=None, axis=axis)


@chart
def intervals(rows: Rows, *, title: str, axis: str, domain: list[float], zero: bool = False, style: str = "~f") -> Any:
    """Each row has `place`, `label`, `series`, `tone`, `estimate`, `low` and `high`. Series share a place."""
    import altair as alt

    series = len({row["series"] for row in rows})
    scale = alt.Scale(domain=domain, nice=False, zero=False)
    base = alt.Chart(alt.Data(values=rows)).encode(y=_labels(alt, rows), color=_tone(alt))
    if series > 1:
        base = base.encode(yOffset=alt.YOffset("series:O", scale=alt.Scale(paddingOuter=0.6)))
    x = alt.X("low:Q", title=axis, scale=scale, axis=alt.Axis(format=style, tickCount=6))
    layers = [
        base.mark_rule(strokeWidth=2, strokeCap="round", aria=False).encode(x=x, x2="high:Q"),
        base.mark_point(filled=True, size=70, opacity=1, aria=False).encode(x="estimate:Q"),
    ]
    if zero:
        layers.insert(1, alt.Chart(alt.Data(values=[{}])).mark_rule(aria=False).encode(x=alt.datum(0)))
    height = len({row["place"] for row in rows}) * (16 + 12 * series)
    return alt.layer(*layers).properties(width=WIDTH, height=height, description=title)


def stacked(rows: Rows, *, title: str) -> str:
    """Each row has `place`, `label` and the counts `good`, `same` and `bad`."""
    tones = {"good": "good", "same": "muted", "bad": "bad"}
    bars = [row | {"parts": [[tone, row[name]] for name, tone in tones.items()]} for row in rows]
    return shares(bars, title=title, axis="Share of judgments")


@chart
def shares(rows: Rows, *, title: str, axis: str) -> Any:
    """Each row has `place`, `label` and `parts`, a list of tones with their counts."""
    import altair as alt

    parts = []
    for row in rows:
        total, start = sum(count for _, count in row["parts"]), 0.0
        for tone, count in row["parts"]:
            end = start + count / total
            text = f"{count:,}" if end - start > 0.02 * len(f"{count:,}") + 0.005 else ""
            span = {"start": start, "end": end, "middle": (start + end) / 2}
            parts.append({"place": row["place"], "tone": tone, "text": text} | span)
            start = end
    base = alt.Chart(alt.Data(values=parts)).encode(y=_labels(alt, rows))
    x = alt.X("start:Q", title=axis, scale=alt.Scale(domain=[0, 1]), axis=alt.Axis(format="%", tickCount=4))
    bars = base.mark_bar(height=22, stroke=SURFACE, aria=False).encode(x=x, x2="end:Q", color=_tone(alt))
    counts = base.mark_text(color=SURFACE, fontWeight=600, aria=False).encode(x="middle:Q", text="text:N")
    return alt.layer(bars, counts).properties(width=WIDTH, height=30 * len(rows), description=title)


@chart
def trend(points: Rows, *, title: str, domain: list[float], zero: bool = False) -> Any:
    """Each point has `round`, `version`, `segment`, `estimate`, `low`, `high`, `anchor`, `is_alert` and `break`."""
    import altair as alt

    first, last = points[0]["round"], points[-1]["round"]
    ticks = points[:: -(-len(points) // MOST_ROUND_LABELS)]
    names = {point["round"]: [f"R{point['round']}", point["version"]] for point in ticks}
    lookup = json.dumps([names.get(number, "") for number in range(first, last + 1)])
    axis = alt.Axis(
        values=list(names), labelExpr=f"{lookup}[datum.value - {first}]", grid=False, labelLimit=270 // len(ticks),
        labelFlush=False, labelOverlap=False, labelFontSize=11,
    )  # fmt: skip
    x = alt.X("round:Q", title=None, scale=alt.Scale(domain=[first - 0.5, last + 0.5], nice=False), axis=axis)

    def y(field: str) -> Any:
        return alt.Y(
            f"{field}:Q", title=None, scale=alt.Scale(domain=domain, nice=False, zero=False), axis=alt.Axis(tickCount=5)
        )

    def layer(rows: Rows) -> Any:
        return alt.Chart(alt.Data(values=rows)).encode(x=x)

    line = layer(points).encode(detail="segment:N")
    layers = [
        line.mark_area(opacity=0.15, aria=False).encode(y=y("low"), y2="high:Q"),
        line.mark_rule(color=BRAND, opacity=0.5, aria=False).encode(y=y("low"), y2="high:Q"),
    ]
    if any(point["anchor"] is not None for point in points):
        anchor = line.encode(y=y("anchor"))
        layers.append(anchor.mark_line(color=MUTED, strokeDash=[4, 3], strokeWidth=1.5, aria=False))
        layers.append(anchor.mark_point(color=MUTED, size=20, filled=True, opacity=1, aria=False))
    if breaks := [{"round": point["round"] - 0.5, "text": point["break"]} for point in points if point["break"]]:
        layers.append(layer(breaks).mark_rule(color=WARN, strokeDash=[2, 3], strokeWidth=1.5, aria=False))
        layers.append(layer(breaks).mark_text(color=WARN, fontSize=11, y=-7, aria=False).encode(text="text:N"))
    layers.append(line.mark_line(aria=False).encode(y=y("estimate")))
    layers.append(line.mark_point(filled=True, size=40, opacity=1, aria=False).encode(y=y("estimate")))
    if alerts := [point for point in points if point["is_alert"]]:
        marks = layer(alerts).mark_point(color=BAD, shape="triangle-down", filled=True, size=170, opacity=1, aria=False)
        layers.append(marks.encode(y=y("estimate")))
    if zero:
        layers.insert(1, alt.Chart(alt.Data(values=[{}])).mark_rule(aria=False).encode(y=alt.datum(0)))
    return alt.layer(*layers).properties(width=270, height=140, description=title)
