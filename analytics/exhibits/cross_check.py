"""Mined signals beside the experts' verdicts."""

from analytics.cross_check import reading
from analytics.design import Data
from analytics.exhibits.parts import Cell, Exhibit, count, figure, interval_panels, mark, text
from analytics.signals.definitions import Signal
from analytics.wording import SHARE, SIGNED
from scoring.form import OVERALL

READINGS = {"tracks": ("Tracks", "good"), "opposes": ("Opposes", "bad"), "unclear": ("Unclear", "muted")}


def _reading(correlation: Data) -> Cell:
    found = reading(correlation)
    return text(READINGS[found][0], tone=READINGS[found][1]) if found else text("–")


def cross_check_exhibits(data: Data) -> list[Exhibit]:
    if not data["runs"]:
        return []
    rows = [(Signal(row["signal"]).label, row["correlations"][OVERALL], row) for row in data["signals"]]
    scores = Exhibit(
        "scores",
        "With the experts' scores",
        "Spearman's rank correlation between a signal and the mean of the verdict's scores, over the runs where the "
        "signal is scored. The 95% intervals are clustered by task, and are not adjusted for the number of signals.",
        ["Signal", "Rank correlation", "Reading", "Runs", "Tasks"],
        [
            [text(name), figure(rho, SIGNED), _reading(rho), count(row["runs"]), count(rho["n"])]
            for name, rho, row in rows
        ],
        interval_panels(
            [
                mark(place, name, rho, READINGS[reading(rho) or "unclear"][1])
                for place, (name, rho, _) in enumerate(rows)
                if reading(rho)  # a dot without an interval would look the surest of all
            ],
            title="Each signal's rank correlation with the experts' scores",
            axis="Rank correlation",
            domain=[-1, 1],
            zero=True,
        ),
    )
    preferences = Exhibit(
        "preferences",
        "With the experts' preferences",
        f"The experts preferred one of two runs of a task {data['preferences']:,} times. Where a signal also tells "
        "the two apart, this is how often it favours the same one. Chance is 50%, and each task weighs the same.",
        ["Signal", "Agreement", "Pairs", "Tasks"],
        [
            [text(name), figure(row["agreement"], SHARE), count(row["pairs"]), count(row["agreement"]["n"])]
            for name, _, row in rows
            if data["preferences"]
        ],
    )
    dimensions = Exhibit(
        "dimensions",
        "With each dimension",
        "The same rank correlation, for each dimension of the rubric.",
        ["Signal", *(dimension["name"] for dimension in data["dimensions"])],
        [
            [text(name), *(figure(row["correlations"][d["key"]], SIGNED, unit="task") for d in data["dimensions"])]
            for name, _, row in rows
            if row["runs"]
        ],
        is_folded=True,
    )
    return [exhibit for exhibit in (scores, preferences, dimensions) if exhibit.rows]
