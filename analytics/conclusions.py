"""A result in one sentence. Only an anchored alert says that an arm regressed."""

from analytics.design import Data, anchor_of, arm_names, candidates_of, dimension_names
from analytics.wording import SIGNED, counted, listed, mid_sentence, shown, with_interval


def _dimensions(design: Data, rows: list[Data]) -> str:
    return listed([mid_sentence(dimension_names(design)[row["dimension"]]) for row in rows])


def _drop(test: Data) -> str:
    change = test["change"]
    low, high = (None if change[end] is None else -change[end] for end in ("high", "low"))
    return with_interval(change | {"estimate": -change["estimate"], "low": low, "high": high}, unit=" points")


def alert_sentence(design: Data, regression: Data, tests: list[Data]) -> str:
    """For alerts on one arm."""
    worst = min(tests, key=lambda test: test["change"]["estimate"])
    size = f"by {'up to ' * (len(tests) > 1)}{_drop(worst)}"
    arm, where = arm_names(design)[worst["arm"]], _dimensions(design, tests)
    if regression["is_anchored"]:
        return f"{arm} regressed in {where}, {size} against {regression['reference']} on the same tasks."
    return (
        f"Scores of {arm} fell in {where}, {size} since {regression['reference']}; "
        "without an anchor, harder tasks may be the cause."
    )


def _tests(data: Data, outcome: str) -> list[Data]:
    return [test for test in (data["regression"] or {}).get("tests", []) if test["outcome"] == outcome]


def _single(data: Data) -> str:
    names, arm, regression = arm_names(data), candidates_of(data)[0], data["regression"]
    if alerts := _tests(data, "alert"):
        return alert_sentence(data, regression, alerts)
    clear = [row for row in data["gaps"] if row["holm_p"] is not None and row["holm_p"] < 0.05]
    higher = _dimensions(data, [row for row in clear if row["change"]["estimate"] > 0])
    anchor = names.get(anchor_of(data) or 0)
    if watched := _tests(data, "watch") or _tests(data, "none"):
        if watched[0]["outcome"] == "watch":
            rest = f", though a dip in {_dimensions(data, watched)} is worth watching"
        elif drops := [test["smallest_detectable_drop"] for test in watched if test["smallest_detectable_drop"]]:
            rest = f", though a drop of under {shown(max(drops))} points could have been missed"
        else:
            rest = ""
        if not regression["is_anchored"]:
            return f"Scores of {names[arm]} show no clear fall since {regression['reference']}{rest}."
        if higher:
            return f"{names[arm]} did better than {anchor} in {higher}, and no regression was found{rest}."
        return f"No regression was found in {names[arm]} against {anchor}{rest}."
    if any(row["holm_p"] is not None for row in data["gaps"]):
        lower = _dimensions(data, [row for row in clear if row["change"]["estimate"] < 0])
        ways = [f"{way} in {where}" for way, where in (("higher", higher), ("lower", lower)) if where]
        if ways:
            return f"On the same tasks as {anchor}, {names[arm]} scored {' but '.join(ways)}."
        return f"On the same tasks, {names[arm]} and {anchor} show no clear difference."
    rows = [row for row in data["scores"] if row["arm"] == arm and row["mean"]["estimate"] is not None]
    if not rows:
        return f"No expert has given {names[arm]} a score."
    low, high = (pick(rows, key=lambda row: row["mean"]["estimate"]) for pick in (min, max))
    start = f"On {counted(data['tasks'], 'task')}, {names[arm]} scored"
    if low is high:
        return f"{start} {with_interval(low['mean'])} in {_dimensions(data, rows)}."
    return (
        f"{start} best in {_dimensions(data, [high])}, at {with_interval(high['mean'])}, "
        f"and worst in {_dimensions(data, [low])}, at {with_interval(low['mean'])}."
    )


def _gsb(data: Data) -> str:
    names, overall = arm_names(data), data["gsb"]["rows"][0]
    arm, other = names[data["gsb"]["arm"]], names[data["gsb"]["other"]]
    if overall["score"]["estimate"] is None:
        return f"No expert has compared {arm} with {other}"
    finding = {
        "better": f"{arm} is better than {other}",
        "worse": f"{arm} is worse than {other}",
        "same": f"{arm} and {other} are the same to within ±{data['thresholds']['same_margin']:g}",
        "inconclusive": f"The judgments do not settle whether {arm} is better than {other}",
    }[overall["conclusion"]]
    counts = f"{overall['good']:,} Good, {overall['same']:,} Same and {overall['bad']:,} Bad"
    return f"{finding}: {counts} give a score of {with_interval(overall['score'], SIGNED)}"


def board_sentence(board: Data, names: dict[int, str]) -> str:
    """Without its full stop."""
    if not board["standings"]:
        return "No arms have been compared yet"
    if (groups := board["standings"][-1]["group"]) > 1:
        return f"The arms fall into {groups} groups that never met, so each group is ranked by itself"
    leader, *others = (row["arm"] for row in board["standings"])
    beaten = {
        pair["other"] if pair["arm"] == leader else pair["arm"]
        for pair in board["pairs"]
        if (pair["arm"], pair["conclusion"]) == (leader, "better")
        or (pair["other"], pair["conclusion"]) == (leader, "worse")
    }
    behind, close = ([names[arm] for arm in others if (arm in beaten) == wanted] for wanted in (True, False))
    if not behind:
        return f"{names[leader]} comes first, but no head-to-head result puts it clearly ahead of another arm"
    rest = f", but has no clear head-to-head lead over {listed(close)}" if close else ""
    return f"{names[leader]} comes first and clearly beats {listed(behind)}{rest}"


def round_conclusion(data: Data) -> str:
    if not data["judgments"]:
        return "There are no judgments to go by."
    if data["study"]["mode"] == "single":
        return _single(data)
    names, alerts = arm_names(data), _tests(data, "alert")
    regressed = [
        f"{names[arm]} regressed in {_dimensions(data, tests)}"
        for arm in names
        if (tests := [test for test in alerts if test["arm"] == arm])
    ]
    return "; ".join([_gsb(data) if data["gsb"] else board_sentence(data["ranking"], names), *regressed]) + "."
