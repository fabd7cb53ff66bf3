from analytics.design import Data, anchor_of, arm_names, candidates_of, dimension_names
from analytics.exhibits.parts import (
    Exhibit,
    amount,
    arm_label,
    arm_legend,
    arm_tones,
    count,
    evidence,
    figure,
    interval_panels,
    mark,
    span,
    text,
)
from analytics.wording import SHARE, SIGNED, counted, p_value

OUTCOMES = {
    "alert": ("Alert", "bad"),
    "watch": ("Watch, no alert", "warn"),
    "none": ("No drop found", "plain"),
    "untestable": ("Cannot be tested", "plain"),
}


def means(data: Data) -> Exhibit:
    names, tones, arms = dimension_names(data), arm_tones(data), {arm["id"]: arm for arm in data["arms"]}
    scored = list(dict.fromkeys(row["arm"] for row in data["scores"] if row["ratings"]))
    rows, marks = [], []
    for row in (row for row in data["scores"] if row["arm"] in scored):
        name, arm = names[row["dimension"]], row["arm"]
        link = evidence(data["round"]["id"], arm=arm, dimension=row["dimension"])
        marks.append(mark(list(names).index(row["dimension"]), name, row["mean"], tones[arm], list(arms).index(arm)))
        rows.append(
            [
                text(name),
                text(arm_label(arms[arm])),
                figure(row["mean"], link=link),
                figure(row["adjusted"], link=link),
                amount(row["spread"]),
                figure(row["bad_share"], SHARE, link=link),
                count(row["tasks"]),
                count(row["mean"]["n"]),
            ]
        )
    top = max((dimension["levels"] for dimension in data["dimensions"]), default=1)  # an import may hold none
    note = (
        "Means with 95% intervals, in which each expert weighs the same. The adjusted mean takes out each expert's "
        "severity. Spread is the standard deviation of single scores, and a bad outcome is a score of "
        f"{data['thresholds']['bad_score']} or less."
    )
    columns = ["Dimension", "Arm", "Mean", "Adjusted", "Spread", "Bad outcomes", "Tasks", "Experts"]
    panels = interval_panels(marks, title="Mean score by dimension", axis="Mean score", domain=[1, top])
    return Exhibit("scores", "Scores", note, columns, rows, panels, arm_legend(data, scored), len(scored) > 1)


def _promise(test: Data) -> str:
    return (
        f"Tested once, when the round closed: look {test['look']} of {test['planned_rounds']}, at a one-sided level of "
        f"{test['level']:.2g} for each row. That holds the chance of any false alert over "
        f"{counted(test['planned_rounds'], 'round')} to {test['false_alert_percent']:g}%. Watch marks a drop that "
        "is clear only without that correction. The smallest detectable drop is the one found four times in five."
    )


def regression(data: Data) -> Exhibit:
    """The test made at closing or, where there is none, the plain gap to the anchor."""
    test, names, arms, anchor = data["regression"] or {}, dimension_names(data), arm_names(data), anchor_of(data)
    is_tested, several = bool(test.get("tests")), len(candidates_of(data)) > 1
    is_anchored = test["is_anchored"] if is_tested else True
    rows, marks = [], []
    for place, row in enumerate(test["tests"] if is_tested else data["gaps"]):
        name = names[row["dimension"]] + f": {arms[row['arm']]}" * several
        about = {"arm": row["arm"], "dimension": row["dimension"], "against": anchor if is_anchored else None}
        cells = [text(name), figure(row["change"], SIGNED, link=evidence(data["round"]["id"], **about))]
        cells.append(count(row["change"]["n"]))
        tone = {"alert": "bad", "watch": "warn"}.get(row.get("outcome", ""), "brand")
        if is_tested:
            words, badge = OUTCOMES[row["outcome"]]
            cells += [amount(row["p_value"], p_value), amount(row["smallest_detectable_drop"]), text(words, tone=badge)]
        else:
            cells += [count(row["tasks"]), amount(row["holm_p"], p_value)]
        rows.append(cells)
        marks.append(mark(place, name, row["change"], tone))
    reference = test["reference"] if is_tested else arms.get(anchor or 0)
    if is_anchored:
        title, note = f"Against {reference}, on the same tasks", "Each score less the anchor's, with 95% intervals. "
    else:
        title = f"Against {reference}, on other tasks"
        note = "Each returning expert's change, with 95% intervals. Without an anchor, harder tasks also lower scores. "
    note += _promise(test) if is_tested else "These describe the judgments, and are no test for a regression."
    more = ["p", "Smallest detectable drop", "Outcome"] if is_tested else ["Tasks", "p (Holm)"]
    domain = span(marks, around=(-0.5, 0.5))
    panels = interval_panels(marks, title=title, axis="Change in points", domain=domain, zero=True)
    return Exhibit("regression", title, note, ["Dimension", "Change", "Experts", *more], rows, panels)
