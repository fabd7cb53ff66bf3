"""A board's chart and tables."""

from analytics.design import Data
from analytics.exhibits.parts import Cell, Exhibit, amount, count, figure, interval_panels, mark, span, text
from analytics.improvement.question import Method
from analytics.improvement.wording import POINTS, lead_of
from analytics.signals.definitions import Signal
from analytics.wording import listed, mid_sentence, shown

PERCENT = "{:.1%}"
VERDICTS = {1: ("Ahead", "good"), -1: ("Behind", "bad"), 0: ("Too close to call", "muted")}


def board_exhibits(board: Data, *, reference: int | None, logs_address: str) -> list[Exhibit]:
    """`logs_address` lists the board's logs, and ends in a query string."""
    if not board["arms"]:
        return []
    is_ranked = any(arm["rank"] for arm in board["arms"])
    ranking = [_standings(board, logs_address), _differences(board, reference), _signals(board)] if is_ranked else []
    return [
        exhibit for exhibit in (*ranking, _signal_means(board, is_folded=is_ranked), _checks(board)) if exhibit.rows
    ]


def _estimate_word(board: Data) -> str:
    return "Adjusted" if board["method"] == Method.ADJUSTED else "Weighted"


def _share(value: float | None) -> Cell:
    return amount(value, "{:.0%}".format)


def _arm(arm: Data) -> Cell:
    is_provisional = arm["rank"] and "users" in arm["checks"]["failed"]
    return text(arm["name"], detail="provisional" if is_provisional else "")


def _standings(board: Data, logs_address: str) -> Exhibit:
    word, ranked = _estimate_word(board), [arm for arm in board["arms"] if arm["rank"]]
    kinds = [("improvement", "brand", word), ("raw_improvement", "muted", "Raw")]
    kinds = kinds if board["method"] == Method.ADJUSTED else kinds[:1]
    marks = [
        mark(place, arm["name"], arm[key], tone, series)
        for place, arm in enumerate(ranked)
        for series, (key, tone, _) in enumerate(kinds)
    ]
    signals = [mid_sentence(Signal(row["signal"]).label) for row in board["signals"] if row["is_in_headline"]]
    title = "Net Improvement Rate"
    return Exhibit(
        "improvement",
        title,
        f"How many points each arm scores above the average of the {len(ranked)} ranked arms, with its 95% interval. "
        f"The score is the mean of {listed(signals)}. The rates sum to zero, so all move when an arm joins or leaves.",
        ["Rank", "Arm", f"{word} rate", "Raw rate", f"{word} mean", "Raw mean", "Logs", "Users"],
        [
            [
                Cell(str(arm["rank"] or "–"), arm["rank"]),
                _arm(arm),
                *(figure(arm[key], POINTS) for key in ("improvement", "raw_improvement")),
                *(figure(arm[key], PERCENT) for key in ("mean", "raw_mean")),
                count(arm["checks"]["logs"], link=f"{logs_address}&arm={arm['id']}"),
                count(arm["checks"]["users"]),
            ]
            for arm in board["arms"]
        ],
        interval_panels(
            marks,
            title=title,
            axis="Points above the average arm",
            domain=span(marks, around=[-1, 1], step=2),
            zero=True,
        ),
        [(tone, label) for _, tone, label in kinds] if len(kinds) > 1 else [],
    )


def _differences(board: Data, reference: int | None) -> Exhibit:
    names = {arm["id"]: arm["name"] for arm in board["arms"] if arm["rank"]}
    gaps = {(pair["arm"], pair["other"]): pair["difference"] for pair in board["differences"]}
    order = list(names)
    if reference and reference in names:
        title, pairs = f"Against {names[reference]}", [(arm, reference) for arm in order if arm != reference]
    else:
        title, pairs = "Arm against arm", [(a, b) for place, a in enumerate(order) for b in order[place + 1 :]]

    def row(arm: int, other: int) -> list[Cell]:
        verdict, tone = VERDICTS[lead_of(gaps[arm, other])]
        difference = figure(gaps[arm, other], POINTS, unit=board["clustered_by"])
        return [text(names[arm]), text(names[other]), difference, text(verdict, tone=tone)]

    return Exhibit(
        "differences",
        title,
        "In points. An arm is ahead only when the interval of the difference excludes zero. To follow progress over "
        "time, fix a reference arm. The intervals do not allow for testing many pairs, or for looking again and again.",
        ["Arm", "Against", "Difference", "Verdict"],
        [row(*pair) for pair in pairs],
        is_folded=len(pairs) > 10,
    )


def _signals(board: Data) -> Exhibit:
    ranked = [arm for arm in board["arms"] if arm["rank"]]

    def row(signal: Data) -> list[Cell]:
        arms = {arm["id"]: arm for arm in signal["arms"]}
        notes = ["in the headline"] * signal["is_in_headline"] + ["unevenly scored"] * signal["is_unevenly_scored"]
        rates = [figure(arms[arm["id"]]["improvement"], POINTS) for arm in ranked]
        scored = sum(arm["checks"]["logs"] for arm in signal["arms"])
        return [text(Signal(signal["signal"]).label, detail=", ".join(notes)), *rates, count(scored)]

    return Exhibit(
        "signals",
        "Rate by signal",
        f"The {_estimate_word(board).lower()} rate in points, from the logs where the signal is scored. Higher is "
        "better on every signal.",
        ["Signal", *(arm["name"] for arm in ranked), "Scored logs"],
        [row(signal) for signal in sorted(_scored(board), key=lambda signal: not signal["is_in_headline"])],
    )


def _scored(board: Data) -> list[Data]:
    return [signal for signal in board["signals"] if any(arm["checks"]["logs"] for arm in signal["arms"])]


def _signal_means(board: Data, *, is_folded: bool) -> Exhibit:
    word, names = _estimate_word(board), {arm["id"]: arm["name"] for arm in board["arms"]}
    return Exhibit(
        "means",
        "Means by signal",
        "Each arm's mean on each signal, and how many of its logs the signal could score.",
        ["Signal", "Arm", f"{word} mean", "Raw mean", "Scored logs", "Scored share"],
        [
            [
                text(Signal(signal["signal"]).label),
                text(names[arm["id"]]),
                *(figure(arm[key], PERCENT) for key in ("mean", "raw_mean")),
                count(arm["checks"]["logs"]),
                _share(arm["scored_share"]),
            ]
            for signal in _scored(board)
            for arm in sorted(signal["arms"], key=lambda arm: list(names).index(arm["id"]))
        ],
        is_folded=is_folded,
    )


def _checks(board: Data) -> Exhibit:
    from stats.improvement import overlap

    has_draws = board["method"] == Method.RANDOMISED

    def row(arm: Data) -> list[Cell]:
        checks, draws = arm["checks"], arm["draws"]
        imbalance = checks["imbalance"]
        cells = {
            "effective_logs": amount(checks["effective_logs"], lambda logs: f"{int(logs):,}"),
            "support": _share(checks["unsupported"]),
            "users": count(checks["users"]),
            "balance": Cell("–" if imbalance is None else shown(imbalance), imbalance, checks["least_balanced"] or ""),
            "dominance": _share(checks["dominance"]),
        }
        flagged = [_flagged(cell, check, checks["failed"]) for check, cell in cells.items()]
        returned = [_share(draws and draws["with_log"] / draws["drawn"])] * has_draws
        return [text(arm["name"]), count(checks["logs"]), *flagged, *returned]

    return Exhibit(
        "overlap",
        "Overlap",
        f"Can an arm's logs, once weighted, stand for all the work? To be ranked it needs "
        f"{overlap.FEWEST_EFFECTIVE_SESSIONS} effective logs, and at most {overlap.MOST_UNSUPPORTED:.0%} of work that "
        f"it almost never gets. Under {overlap.FEWEST_USERS} users, an imbalance beyond {overlap.MOST_IMBALANCE} "
        f"standard deviations, or one user above {overlap.MOST_DOMINANCE:.0%} gives a warning.",
        ["Arm", "Logs", "Effective logs", "Work it never gets", "Users", "Largest imbalance", "Heaviest user"]
        + ["Draws with a log"] * has_draws,
        [row(arm) for arm in board["arms"]],
    )


def _flagged(cell: Cell, check: str, failed: list[str]) -> Cell:
    badge = text("Fails", tone="bad") if check in ("effective_logs", "support") else text("Warning", tone="warn")
    return Cell(cell.text, cell.value, cell.detail, is_number=True, badge=badge if check in failed else None)
