"""A study across its rounds: how each measure moved, and which failures came and went."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from analytics.cuts import Cut
from analytics.design import METHOD_VERSION, Data, anchor_of, arm_names, candidates_of, dimension_names
from analytics.models import Result
from analytics.results import cut_data
from analytics.wording import counted, listed, mid_sentence

DIRECTIONS = {"rising": "rising", "falling": "falling", "steady": "steady", "too_noisy": "too noisy to tell"}


def study_trend(results: Sequence[Result], cut: Cut | None = None) -> Data:
    """The results are of one study. Each kind of measure is a list with one line for each dimension or arm."""
    results = sorted(results, key=lambda result: result.round.number)
    pairs = [(result, data) for result in results if (data := cut_data(result, cut))["judgments"]]
    rounds = [data for _, data in pairs]
    mode = rounds[0]["study"]["mode"] if rounds else None
    lines: dict[str, dict[str, Data]] = {"scores": {}, "gaps": {}, "gsb": {}, "strengths": {}}
    # The last fit of each rubric version covers all its rounds, and so puts them on one footing.
    offsets = {data["rubric"]["id"]: result.severity["offsets"] for result, data in pairs}
    for result, data in pairs:
        if mode == "single":
            _add_scores(lines, data, result.severity, offsets[data["rubric"]["id"]])
        elif not data["shadow"]:
            _add_comparisons(lines, data)
    trend: Data = {kind: [_with_direction(line) for line in found.values()] for kind, found in lines.items()}
    trend |= {
        "method_version": METHOD_VERSION,
        "mode": mode,
        "rounds": [data["round"] | {"arms": data["arms"], "conclusion": data["conclusion"]} for data in rounds],
        "failures": failure_history(rounds),
    }
    return trend | {"conclusion": _conclusion(trend)}


def _add(line: Data, data: Data, arm: int, figure: Data, footing: Data, **more: object) -> None:
    """`footing` names what must stay the same for two rounds to be comparable. A change in it breaks the line."""
    points = line.setdefault("points", [])
    changed = [name for name, value in footing.items() if points and line["footing"][name] != value]
    line["footing"] = footing
    points.append(
        {
            "round": data["round"]["number"],
            "round_id": data["round"]["id"],
            "arm": arm,
            "arm_name": arm_names(data)[arm],
            "figure": figure,
            "segment": points[-1]["segment"] + bool(changed) if points else 1,
            "break": f"new {changed[0]}" if changed else None,
        }
        | more
    )


def _line(lines: dict[str, Data], key: str, name: str, margin: float) -> Data:
    line = lines.setdefault(key, {"key": key})
    line.update(name=name, margin=margin)
    return line


def _add_scores(lines: dict[str, dict[str, Data]], data: Data, severity: Data, offsets: Data) -> None:
    arm, anchor, names = candidates_of(data)[0], anchor_of(data), dimension_names(data)
    margin, footing = data["thresholds"]["steady_margin"], {"rubric": data["rubric"]["id"]}
    tests = (data["regression"] or {}).get("tests", [])
    alerts = {test["dimension"] for test in tests if test["outcome"] == "alert"}
    scores = {(row["arm"], row["dimension"]): row for row in data["scores"]}
    for key in (dimension["key"] for dimension in data["dimensions"]):
        raters, own = severity["raters"].get(f"{arm}:{key}", []), severity["offsets"].get(key, {})
        shift = sum(own.get(str(e), 0) - offsets.get(key, {}).get(str(e), 0) for e in raters) / max(len(raters), 1)
        row = scores[arm, key]
        ends = {end: row["adjusted"][end] for end in ("estimate", "low", "high")}
        _add(
            _line(lines["scores"], key, names[key], margin),
            data,
            arm,
            row["mean"],
            footing,
            adjusted=row["adjusted"] | {end: value + shift for end, value in ends.items() if value is not None},
            anchor=scores[anchor, key]["mean"] if data["gaps"] else None,
            is_alert=key in alerts,
        )
    for row in data["gaps"]:
        line = _line(lines["gaps"], row["dimension"], names[row["dimension"]], margin)
        _add(line, data, arm, row["change"], footing | {"anchor": anchor}, is_alert=row["dimension"] in alerts)


def _add_comparisons(lines: dict[str, dict[str, Data]], data: Data) -> None:
    names, thresholds = dimension_names(data), data["thresholds"]
    if gsb := data["gsb"]:
        footing = {"rubric": data["rubric"]["id"], "opponent": gsb["other"]}
        for row in gsb["rows"]:
            line = _line(lines["gsb"], row["dimension"], names[row["dimension"]], thresholds["same_margin"])
            _add(line, data, gsb["arm"], row["score"], footing)
        return
    lineages = Counter(arm["lineage"] for arm in data["arms"])
    arms = {arm["id"]: arm for arm in data["arms"]}
    for row in sorted(data["ranking"]["standings"], key=lambda row: row["arm"]):
        arm = arms[row["arm"]]
        key = f"lineage-{arm['lineage']}" if lineages[arm["lineage"]] == 1 else f"arm-{arm['id']}"
        line = _line(lines["strengths"], key, arm["name"], thresholds["steady_margin"])
        footing = {"rubric": data["rubric"]["id"], "opponents": sorted(lineages.elements())}
        _add(line, data, arm["id"], row["strength"], footing)


def _with_direction(line: Data) -> Data:
    """Of the rounds since the last break."""
    from analytics.figures.plain import plain
    from stats.regression import trend

    points = [point for point in line["points"] if point["segment"] == line["points"][-1]["segment"]]
    figures = {point["round"]: point["figure"] for point in points}
    numbers = range(points[0]["round"], points[-1]["round"] + 1)  # a round that is left out keeps its place
    means, errors = ([figures.get(n, {}).get(part) for n in numbers] for part in ("estimate", "standard_error"))
    fitted = trend(means, errors, margin=line["margin"])
    kept = {name: value for name, value in line.items() if name != "footing"}
    return kept | {"since": points[0]["round"], "direction": fitted.direction, "change": plain(fitted.change)}


def _conclusion(trend: Data) -> str:
    if not trend["rounds"]:
        return "No round has results yet."
    # The gap to an anchor is free of the tasks' difficulty, so it speaks first.
    has_gaps = any(line["change"]["estimate"] is not None for line in trend["gaps"])
    lines = (trend["gaps"] if has_gaps else trend["scores"]) or trend["gsb"][:1] or trend["strengths"]
    lines = [line for line in lines if line["points"][-1]["round"] == max(o["points"][-1]["round"] for o in lines)]
    count = max((line["change"]["n"] for line in lines), default=0)
    if count < 3:
        return f"A trend needs three comparable rounds, and there {'is' if count == 1 else 'are'} {count} so far."
    lines = [line for line in lines if line["change"]["n"]]  # such as the owner's dimension, without owners
    subject = {"gsb": "the GSB score", "ranking": "strength"}.get(trend["mode"], "the score")
    subject += " against the anchor" * has_gaps
    found = {way: [line["name"] for line in lines if line["direction"] == way] for way in DIRECTIONS}
    found = {way: names for way, names in found.items() if names}
    start = f"Over {counted(count, 'round')}, {subject} is"
    if len(found) == 1:
        return f"{start} {DIRECTIONS[next(iter(found))]}{' in every dimension' * (trend['mode'] == 'single')}."
    if trend["mode"] == "ranking":
        return f"{start} {'; '.join(f'{DIRECTIONS[way]} for {listed(names)}' for way, names in found.items())}."
    parts = [
        "too noisy to tell elsewhere" if way == "too_noisy" else f"{way} in {listed([*map(mid_sentence, names)])}"
        for way, names in found.items()
    ]
    return f"{start} {'; '.join(parts)}."


def failure_history(rounds: Sequence[Data]) -> list[Data]:
    """For each line of versions, each failure's share of runs by version, and how it changed from the last version."""
    versions: dict[int, Data] = {}
    labels = {row["failure"]: row["label"] for data in rounds for row in data["failures"]["rows"]}
    for data in rounds:
        runs = {row["arm"]: row["runs"] for row in data["failures"]["runs"]}
        for arm in sorted(data["arms"], key=lambda arm: (not arm["is_anchor"], arm["id"])):
            if runs[arm["id"]]:
                version = versions.setdefault(arm["id"], arm | {"runs": 0, "failed": Counter(), "seen_in": {}})
                version["runs"] += runs[arm["id"]]
        for row in data["failures"]["rows"]:
            for part in (part for part in row["arms"] if part["runs"]):
                versions[part["arm"]]["failed"][row["failure"]] += part["runs"]
                versions[part["arm"]]["seen_in"][row["failure"]] = data["round"]["id"]

    histories = []
    for _, members in groupby(sorted(versions.values(), key=lambda v: v["lineage"]), key=lambda v: v["lineage"]):
        line = list(members)
        seen = [failure for failure in labels if any(version["failed"][failure] for version in line)]
        if len(line) > 1 and seen:
            rows = [{"failure": name, "label": labels[name], "versions": _changes(line, name)} for name in seen]
            histories.append(
                {"versions": [{key: v[key] for key in ("id", "name", "runs")} for v in line], "rows": rows}
            )
    return histories


def _changes(versions: list[Data], failure: str) -> list[Data]:
    from analytics.figures.plain import plain
    from stats.intervals import wilson
    from stats.regression import shares_differ

    counts = [(version["failed"][failure], version["runs"]) for version in versions]
    cells = [
        {"runs": count[0], "share": plain(wilson(*count)), "round_id": version["seen_in"].get(failure), "change": None}
        for version, count in zip(versions, counts, strict=True)
    ]
    for place, (before, now) in enumerate(pairwise(counts), 1):
        if bool(before[0]) != bool(now[0]):
            was_seen = any(failed for failed, _ in counts[:place])
            change = "fixed" if before[0] else "came_back" if was_seen else "new"
            cells[place] |= {"change": change, "is_clear": shares_differ(*before, *now) < 0.05}
    return cells
