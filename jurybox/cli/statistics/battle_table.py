"""Reads battles or rankings from a table."""

from dataclasses import dataclass
from sys import intern
from typing import IO

import pandas as pd

from core.errors import RuleError
from core.tables import Table, header_key, open_table, quoted
from scoring.rating_columns import ARM, ITEM, RATER, TASK, name_key, optional, usual_spellings, with_ids

COLUMNS = [
    optional("model_a", "arm a", "system a", "model 1", "left", "first", "a"),
    optional("model_b", "arm b", "system b", "model 2", "right", "second", "b"),
    optional("winner", "outcome", "result", "preference", "preferred", "choice", "vote"),
    optional("loser"),
    optional("ranking", *with_ids("ranking")),
    optional("rank", "place", "position", "名次"),
    ARM,
    RATER,
    ITEM,
    TASK,
]
SIDES = {
    **dict.fromkeys(["a", "modela", "arma", "left", "first", "good"], 1),
    **dict.fromkeys(["b", "modelb", "armb", "right", "second", "bad"], -1),
    **dict.fromkeys(["tie", "tied", "draw", "same", "equal", "both", "neither", "bothbad", "tiebothbad"], 0),
}


@dataclass(frozen=True)
class Comparisons:
    """`frame` has first, second and outcome, or ranking, arm and rank. It has rater and item if the table does."""

    frame: pd.DataFrame
    warnings: list[str]


def read_comparisons(file: IO[bytes]) -> Comparisons:
    warnings: list[str] = []
    with open_table(file, COLUMNS) as table:
        ids = {"rater": "rater", "item": "item" if table.has("item") else "task"}
        ids = {role: column for role, column in ids.items() if table.has(column)}
        found = table.positions.keys()
        if {"model_a", "model_b", "winner"} <= found:
            frame = _battles(table, {"first": "model_a", "second": "model_b", "winner": "winner"}, ids, warnings)
        elif {"winner", "loser"} <= found:
            frame = _battles(table, {"first": "winner", "second": "loser"}, ids, warnings)
        elif {"model", "rank"} <= found and (table.has("ranking") or "item" in ids):
            frame = _rankings(table, ids | ({"ranking": "ranking"} if table.has("ranking") else {}), warnings)
        else:
            raise RuleError(
                f"Line {table.header_line}: the header needs model_a, model_b and winner for battles, or ranking, "
                f"model and rank for rankings. It has {', '.join([quoted(t) for t in table.titles if t][:12])}.",
                code="missing_column",
            )
    if frame.empty:
        raise RuleError("The table has a header but no comparisons.", code="bad_table")
    return Comparisons(frame, warnings)


def _battles(table: Table, columns: dict[str, str], ids: dict[str, str], warnings: list[str]) -> pd.DataFrame:
    required, others = list(columns.values()), list(ids.values())
    rows = [(row.line, *map(intern, [*map(row.required_text, required), *map(row.text, others)])) for row in table]
    frame = pd.DataFrame(rows, columns=["line", *columns, *ids], dtype=object)
    spellings = usual_spellings([*frame["first"].tolist(), *frame["second"].tolist()], warnings)
    frame = frame.assign(first=frame["first"].map(spellings), second=frame["second"].map(spellings))
    if (alone := frame["first"] == frame["second"]).any():
        line = frame["line"][alone].iloc[0]
        if alone.all():
            raise RuleError(f"Line {line}: an arm meets itself, as in every row. Name two arms.", code="bad_table")
        warnings.append(f"Battles left out because an arm meets itself: {alone.sum():,}, first on line {line}.")
        frame = frame[~alone]
    return frame.assign(outcome=_outcomes(table, frame) if "winner" in frame else 1)


def _outcomes(table: Table, frame: pd.DataFrame) -> pd.Series:
    """A winner is a side or an arm's name. Where arms are called A and B, the whole column has to show which."""
    winners = frame["winner"]
    arms = {name_key(arm): arm for arm in {*frame["first"].unique(), *frame["second"].unique()}}
    by_side = winners.map({winner: SIDES.get(header_key(winner)) for winner in winners.unique()}).astype(float)
    named = winners.map({winner: arms.get(name_key(winner), "") for winner in winners.unique()})
    by_name = by_side.where(by_side == 0).mask(named == frame["first"], 1).mask(named == frame["second"], -1)
    if by_name.notna().all() and by_side.notna().all() and (unclear := by_name != by_side).any():
        if (winners != named)[by_side != 0].all():  # Written as "a", where the arm is "A".
            return by_side
        first = frame[unclear].iloc[0]
        cause = f"{quoted(first['winner'])} is both a side and an arm's name; write model_a or model_b for the side"
        raise table.refuse(first["line"], "winner", cause)
    outcomes = by_name if by_name.notna().all() else by_side.fillna(by_name)
    if outcomes.isna().any():
        first = frame[outcomes.isna()].iloc[0]
        raise table.refuse(
            first["line"], "winner", f"{quoted(first['winner'])} is not a, b, tie or one of the two arms"
        )
    return outcomes


def _rankings(table: Table, ids: dict[str, str], warnings: list[str]) -> pd.DataFrame:
    ranks: dict[str, float | None] = {}
    rows = []
    for row in table:
        if (text := row.text("rank")) not in ranks:
            ranks[text] = row.number("rank")
        rows.append((row.required_text("model"), ranks[text], *map(row.required_text, ids.values())))
    frame = pd.DataFrame(rows, columns=["arm", "rank", *ids], dtype=object)
    if unranked := frame["rank"].isna().sum():
        warnings.append(f"Rows left out for having no rank: {unranked:,}.")
    # Ranking ids often start again for each rater or item.
    first, *rest = (frame[role] for role in ("ranking", "item", "rater") if role in frame)
    frame["ranking"] = first.str.cat(rest, sep=":") if rest else first
    return frame.assign(arm=frame["arm"].map(usual_spellings(frame["arm"], warnings))).dropna(subset="rank")
