from collections.abc import Callable
from functools import partial

from analytics import charts
from analytics.design import Data, arm_names, dimension_names
from analytics.exhibits.parts import (
    Cell,
    Exhibit,
    Panel,
    amount,
    count,
    evidence,
    figure,
    interval_panels,
    mark,
    span,
    text,
)
from analytics.wording import SHARE, SIGNED, counted, p_value

CONCLUSIONS = {
    "better": ("Better", "good"),
    "worse": ("Worse", "bad"),
    "same": ("Same", "info"),
    "inconclusive": ("Not settled", "plain"),
}
GSB_COLUMNS = ["Good", "Same", "Bad", "Score", "Experts", "p", "Finding"]
GSB_LEGEND = [("good", "Good"), ("muted", "Same"), ("bad", "Bad")]
OUTCOMES = ("good", "same", "bad")

Link = Callable[..., str]


def _gsb_cells(row: Data, link: Link) -> list[Cell]:
    words, tone = CONCLUSIONS[row["conclusion"]]
    return [
        *(count(row[outcome], link=link(outcome=outcome)) for outcome in OUTCOMES),
        figure(row["score"], SIGNED, link=link()),
        count(row["score"]["n"]),
        amount(row["holm_p"], p_value),
        text(words, tone=tone),
    ]


def _bars(labelled: list[tuple[str, Data]], title: str) -> list[Panel]:
    bars = [
        {"place": place, "label": label} | {outcome: row[outcome] for outcome in OUTCOMES}
        for place, (label, row) in enumerate(labelled)
        if any(row[outcome] for outcome in OUTCOMES)
    ]
    return [Panel(partial(charts.stacked, bars, title=title))] if bars else []


def _position_bias(rows: list[tuple[str, Data]], scale: str) -> Exhibit:
    def cells(name: str, bias: Data) -> list[Cell]:
        is_known = bias["low"] is not None
        is_clear = is_known and (bias["low"] > 0 or bias["high"] < 0)
        finding = "Biased" if is_clear else "None found" if is_known else "Cannot tell"
        return [text(name), figure(bias, SIGNED), count(bias["n"]), text(finding, tone="warn" if is_clear else "plain")]

    note = f"What coming first adds to an arm's {scale}. In a random order, a bias favours no arm."
    columns = ["Order", "Advantage", "Experts", "Finding"]
    return Exhibit("position", "Position bias", note, columns, [cells(*row) for row in rows])


def gsb_exhibits(data: Data) -> list[Exhibit]:
    gsb, names, arms = data["gsb"], dimension_names(data), arm_names(data)
    labelled = [(names[row["dimension"]], row) for row in gsb["rows"]]
    link = partial(evidence, data["round"]["id"], arm=gsb["arm"], versus=gsb["other"])
    rows = [[text(name), *_gsb_cells(row, partial(link, dimension=row["dimension"]))] for name, row in labelled]
    note = (
        f"Good favours {arms[gsb['arm']]}. The score is Good less Bad, from −1 to 1, with each expert weighing the "
        "same and a 95% interval. The dimensions' p-values carry Holm's correction. The finding is Same only if the "
        f"interval lies within ±{data['thresholds']['same_margin']:g}. Of the overall ties, {gsb['both_good']:,} were "
        f"both good and {gsb['both_bad']:,} both bad."
    )
    title = f"{arms[gsb['arm']]} against {arms[gsb['other']]}"
    panels = _bars(labelled, "Good, Same and Bad, overall and by dimension")
    return [
        Exhibit("gsb", title, note, ["Dimension", *GSB_COLUMNS], rows, panels, GSB_LEGEND),
        _position_bias([("Shown first", gsb["shown_first"]), ("Run first", gsb["run_first"])], "GSB score"),
    ]


def _standings(board: Data, names: dict[int, str], link: Link) -> Exhibit:
    standings = board["standings"]
    has_groups = any(row["group"] > 1 for row in standings)
    has_ranks = any("mean_rank" in row for row in standings)
    rows, marks = [], []
    for place, row in enumerate(standings):
        name, address = names[row["arm"]], link(arm=row["arm"])
        cells = [text(f"Group {row['group']}")] * has_groups + [
            text(name),
            figure(row["strength"], SIGNED, link=address),
        ]
        if has_ranks:
            cells += [figure(row["mean_rank"], link=address), figure(row["share_first"], SHARE, link=address)]
        rows.append(cells + [count(row[part]) for part in ("wins", "ties", "losses")] + [count(row["strength"]["n"])])
        marks.append(mark(place, name, row["strength"]))
    columns = ["Group"] * has_groups + ["Arm", "Strength"] + ["Mean rank", "Comes first"] * has_ranks
    note = (
        f"Bradley-Terry strengths from {counted(board['battles'], 'pairwise comparison')}, with ties as half wins and "
        "95% intervals. A lead of 1 means winning 73% of the time. Compare two arms head to head, not by whether "
        "their intervals overlap."
    )
    if board["reason"]:
        note += f" Here {board['reason']}."
    # One axis would invite a comparison across groups.
    panels = [
        Panel(panel.draw, f"Group {group}" * has_groups)
        for group in sorted({row["group"] for row in standings})
        for panel in interval_panels(
            [point for point, row in zip(marks, standings, strict=True) if row["group"] == group],
            title="Strength of each arm",
            axis="Strength",
            domain=span(marks, around=(-0.5, 0.5)),
            zero=True,
        )
    ]
    return Exhibit("standings", "Standings", note, [*columns, "Wins", "Ties", "Losses", "Experts"], rows, panels)


def _head_to_head(board: Data, names: dict[int, str], link: Link) -> Exhibit:
    labelled = [(f"{names[pair['arm']]} against {names[pair['other']]}", pair) for pair in board["pairs"]]
    rows = [
        [
            text(label),
            figure(pair["difference"], SIGNED),
            *_gsb_cells(pair, partial(link, arm=pair["arm"], versus=pair["other"])),
        ]
        for label, pair in labelled
    ]
    note = "Good favours the arm named first. The p-values carry Holm's correction for all the pairs."
    columns = ["Pair", "Lead in strength", *GSB_COLUMNS]
    return Exhibit("pairs", "Head to head", note, columns, rows, _bars(labelled, "Head-to-head results"), GSB_LEGEND)


def _board(board: Data, names: dict[int, str], link: Link) -> list[Exhibit]:
    if not board["standings"]:
        return []
    bias = _position_bias([("Shown first", board["shown_first"])], "strength")
    return [_standings(board, names, link), _head_to_head(board, names, link), bias]


def ranking_exhibits(data: Data) -> list[Exhibit]:
    return _board(data["ranking"], arm_names(data), partial(evidence, data["round"]["id"], dimension="overall"))


def board_exhibits(board: Data) -> list[Exhibit]:
    """For a project's board. A figure leads to the latest round in which its arms were compared."""

    def link(arm: int, versus: int | None = None, **about: str) -> str:
        round_id = next(row["id"] for row in reversed(board["rounds"]) if {arm, versus or arm} <= set(row["arms"]))
        return evidence(round_id, arm=arm, versus=versus, dimension="overall", **about)

    return _board(board, arm_names(board), link)
