from dataclasses import replace
from functools import partial

from analytics import charts
from analytics.design import Data
from analytics.exhibits.parts import Cell, Exhibit, Panel, count, evidence, figure, span, text
from analytics.trends import DIRECTIONS
from analytics.wording import PLAIN, SHARE, SIGNED

TONES = {"rising": "good", "falling": "bad", "steady": "info", "too_noisy": "plain"}
KINDS = {
    "gaps": (
        "Against the anchor, by round",
        "Each score less the anchor's on the same tasks. A round of harder tasks does not move this.",
    ),
    "scores": ("Scores by round", "Mean scores. Each round has fresh tasks, so these move with the tasks too."),
    "gsb": ("GSB score by round", "Good less Bad, from −1 to 1. Above 0 favours the arm named in the table."),
    "strengths": ("Strength by round", "Bradley-Terry strengths within each round, centred on 0."),
}
MEASURES = {"gaps": "Against the anchor", "scores": "Score", "gsb": "GSB score", "strengths": "Strength"}
CHANGES = {"new": ("New", "bad"), "came_back": ("Came back", "bad"), "fixed": ("Fixed", "good")}


def _direction(line: Data) -> Cell:
    return text(DIRECTIONS[line["direction"]].capitalize(), tone=TONES[line["direction"]])


def _has_any(line: Data, part: str) -> bool:
    return any(point[part]["estimate"] is not None for point in line["points"])


def _panels(kind: str, lines: list[Data], versions: dict[int, str]) -> list[Panel]:
    points = [point for line in lines for point in line["points"]]
    if not any(_has_any(line, "figure") for line in lines):
        return []
    anchors = [part["estimate"] for point in points if (part := point.get("anchor")) and part["estimate"] is not None]
    domain = span([point["figure"] for point in points], around=anchors if kind == "scores" else (-0.5, 0.5), step=0.5)
    if domain[0] == domain[1]:
        domain = [domain[0] - 0.5, domain[1] + 0.5]

    def plotted(point: Data) -> Data:
        kept = {name: point.get(name) for name in ("round", "segment", "break", "is_alert")}
        ends = {end: point["figure"][end] for end in ("estimate", "low", "high")}
        return kept | ends | {"version": versions[point["arm"]], "anchor": (point.get("anchor") or {}).get("estimate")}

    def panel(line: Data) -> Panel:
        title, drawn = f"{MEASURES[kind]} by round: {line['name']}", [*map(plotted, line["points"])]
        draw = partial(charts.trend, drawn, title=title, domain=domain, zero=kind != "scores")
        return Panel(draw, line["name"], _direction(line) if line["change"]["n"] > 2 else None)

    return [panel(line) for line in lines if _has_any(line, "figure")]


def _by_round(kind: str, trend: Data) -> Exhibit:
    lines, rows = trend[kind], []
    for round in trend["rounds"]:
        points = [next((p for p in line["points"] if p["round_id"] == round["id"]), None) for line in lines]
        if not (first := next(filter(None, points), None)):
            continue
        last = round["arms"][-1]
        other = {"gaps": {"against": last["id"]}, "gsb": {"versus": last["id"]}}.get(kind, {})
        parts = {"figure": first["arm_name"]}
        if kind == "scores":
            if any(_has_any(line, "adjusted") for line in lines):
                parts["adjusted"] = f"{first['arm_name']}, adjusted for severity"
            parts |= {"anchor": f"{last['name']} (anchor)"} if first["anchor"] else {}
        elif kind == "strengths":
            parts["figure"] = ", ".join(arm["name"] for arm in round["arms"])
        else:
            parts["figure"] += f" against {last['name']}"
        for part, name in parts.items():
            cells = [Cell(str(round["number"]), round["number"], first["break"] or ""), text(name)]
            for line, point in zip(lines, points, strict=True):
                arm = last["id"] if part == "anchor" else point and point["arm"]
                link = evidence(
                    round["id"], arm=arm, dimension="overall" if kind == "strengths" else line["key"], **other
                )
                cells.append(
                    figure(point and point[part], PLAIN if kind == "scores" else SIGNED, link=link, unit="expert")
                )
            rows.append(cells)

    dots = [dot for line in lines for dot in line["points"]]
    legend = [("brand", "Estimate, in its 95% band")]
    legend += [("muted", "Anchor")] * any(dot.get("anchor") for dot in dots)
    legend += [("bad alert", "Alert")] * any(dot.get("is_alert") for dot in dots)
    versions = {arm["id"]: arm["version"] for round in trend["rounds"] for arm in round["arms"]}
    columns = ["Round", "Arm", *(line["name"] for line in lines)]
    return Exhibit(f"trend-{kind}", *KINDS[kind], columns, rows, _panels(kind, lines, versions), legend, is_folded=True)


def _directions(trend: Data) -> Exhibit:
    rows = [
        [
            text(line["name"]),
            text(MEASURES[kind]),
            figure(line["change"], SIGNED),
            count(line["change"]["n"]),
            Cell(f"±{line['margin']:g}", line["margin"], is_number=True),
            _direction(line),
        ]
        for kind in KINDS
        for line in trend[kind]
        if line["change"]["n"] > 2
    ]
    note = (
        "The change from first to last round along a fitted line, since the last break. It is steady only if its "
        "whole 95% interval lies within the margin. A trend describes, and raises no alert."
    )
    columns = ["Of", "Measure", "Change", "Rounds", "Margin", "Direction"]
    return Exhibit("directions", "Direction", note, columns, rows, is_folded=True)


def _failures(place: int, history: Data) -> Exhibit:
    def cell(version: Data, failure: str, part: Data) -> Cell:
        link = evidence(part["round_id"], arm=version["id"], failure=failure) if part["round_id"] else ""
        share = figure(part["share"], SHARE, link=link, unit="run")
        if not part["change"]:
            return share
        words, tone = CHANGES[part["change"]]
        words, tone = (words, tone) if part["is_clear"] else (f"{words}?", "plain")
        return replace(share, value=share.value | {"reason": words}, badge=text(words, tone=tone))

    versions = history["versions"]
    rows = [
        [
            text(row["label"]),
            *(cell(v, row["failure"], part) for v, part in zip(versions, row["versions"], strict=True)),
        ]
        for row in history["rows"]
    ]
    note = (
        "The share of each version's runs in which an expert marked that failure. New, fixed and came back compare a "
        "version with the one before. A question mark means that chance could explain it. Versions meet different "
        "tasks, so a harder round can bring a failure back too."
    )
    columns = ["Failure", *(version["name"] for version in versions)]
    return Exhibit(f"failure-history-{place}", "Failures across versions", note, columns, rows)


def trend_exhibits(trend: Data) -> list[Exhibit]:
    exhibits = [_by_round(kind, trend) for kind in KINDS if trend[kind]] + [_directions(trend)]
    exhibits += [_failures(place, history) for place, history in enumerate(trend["failures"], 1)]
    return [exhibit for exhibit in exhibits if exhibit.rows]
