from analytics.design import Data, anchor_of, arm_names
from analytics.exhibits.parts import (
    Cell,
    Exhibit,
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
from analytics.wording import PLAIN, SHARE, SIGNED, counted

MEASURES = {
    "score": ("Mean scores", PLAIN),
    "gap": ("Each score less the anchor's on the same tasks", SIGNED),
    "gsb": ("GSB scores", SIGNED),
    "rank": ("Mean ranks, where 1 is best", PLAIN),
}


def criteria(data: Data) -> Exhibit:
    found, first = data["criteria"], data["arms"][0]

    def rates(row: Data) -> list[Cell]:
        return [figure(part["rate"], SHARE, link=link(row, part["arm"]), unit="expert") for part in row["passed"]]

    def link(row: Data, arm: int) -> str:
        return evidence(data["round"]["id"], arm=arm, criterion=row["key"]) if "key" in row else ""

    rows = [
        [text(row["text"]), count(row["tasks"]), count(row["missed"], link=link(row, first["id"])), *rates(row)]
        for row in found["rows"]
    ]
    if len(rows) > 1:
        rows.append(
            [text("All criteria"), count(found["all"]["tasks"]), Cell("", is_number=True), *rates(found["all"])]
        )
    note = f"The criteria by which experts decided, with pass rates. Those that {first['name']} missed most come first."
    if found["count"] > len(found["rows"]):
        note += f" These are the first {len(found['rows'])} of {found['count']:,}."
    columns = ["Criterion", "Tasks", "Missed on", *map(arm_label, data["arms"])]
    return Exhibit("criteria", "What to improve", note, columns, rows)


def failures(data: Data) -> Exhibit:
    runs = {row["arm"]: row["runs"] for row in data["failures"]["runs"] if row["runs"]}
    rows, marks, tones = [], [], arm_tones(data)
    for place, row in enumerate(data["failures"]["rows"]):
        cells = [text(row["label"])]
        for series, part in enumerate(part for part in row["arms"] if part["arm"] in runs):
            link = evidence(data["round"]["id"], arm=part["arm"], failure=row["failure"]) if part["runs"] else ""
            cells.append(figure(part["share"], SHARE, link=link, unit="run"))
            marks.append(mark(place, row["label"], part["share"], tones[part["arm"]], series))
        rows.append(cells)
    note = "The share of runs in which an expert marked a step with that failure, with 95% intervals."
    columns = ["Failure", *(arm_label(arm) for arm in data["arms"] if arm["id"] in runs)]
    domain = span(marks, around=(0, 0.1), step=0.1)
    panels = interval_panels(marks, title="Failures by type", axis="Share of runs", domain=domain, style="%")
    return Exhibit("failures", "Failures", note, columns, rows, panels, arm_legend(data, list(runs)))


def breakdown(data: Data) -> Exhibit:
    found = data["breakdown"]
    name, style = MEASURES[found["measure"]]
    other = {"gap": {"against": anchor_of(data)}, "gsb": {"versus": data["arms"][-1]["id"]}}.get(found["measure"], {})

    def cells(row: Data) -> list[Cell]:
        links = [
            evidence(data["round"]["id"], arm=column["arm"], dimension=column["dimension"], cut=row["cut"], **other)
            for column in found["columns"]
        ]
        return [figure(part, style, link=link) for part, link in zip(row["figures"], links, strict=True)]

    rows = [
        [
            text(row["facet"]),
            text(row["label"]),
            Cell(
                f"{row['tasks']:,}",
                row["tasks"],
                counted(max(f["n"] for f in row["figures"]), "expert"),
                is_number=True,
            ),
            *cells(row),
        ]
        for row in found["rows"]
        if row["tasks"]
    ]
    subject = "" if found["measure"] == "rank" else f", for {arm_names(data)[data['arms'][0]['id']]}"
    note = (
        f"{name}{subject}. The 95% intervals are not corrected for the number of cuts, so use them to look for "
        "causes and not as tests. A task's trace length is that of its longest run."
    )
    columns = ["By", "Cut", "Tasks", *(column["name"] for column in found["columns"])]
    return Exhibit("cuts", "By kind of task", note, columns, rows, is_folded=True)
