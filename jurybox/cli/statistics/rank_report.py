"""What `jurybox rank` reports."""

from dataclasses import asdict
from typing import Any

import click
import pandas as pd

from core.errors import RuleError
from jurybox.cli.statistics.battle_table import Comparisons
from jurybox.cli.statistics.output import figure, print_notes, print_table, span
from stats.bradley_terry import Board, Standing, bradley_terry, side_advantage
from stats.inputs import Values
from stats.rankings import HeadToHead, head_to_head, summarise_rankings

MAX_ARMS_HEAD_TO_HEAD = 15
FEW_CLUSTERS = 8


def build(comparisons: Comparisons, cluster: str | None) -> dict[str, Any]:
    frame, warnings = comparisons.frame, list(comparisons.warnings)
    clusters = _clusters(frame, cluster, warnings)
    report: dict[str, Any] = {}
    battle_clusters: Values | None
    if "rank" in frame:
        summary = summarise_rankings(frame["ranking"], frame["arm"], frame["rank"], experts=clusters)
        if not summary.rankings:
            raise RuleError("No ranking holds two arms. Give the rows of one ranking the same id.", code="bad_table")
        board, battles = summary.board, (summary.battles.first, summary.battles.second, summary.battles.outcomes)
        battle_clusters, unit = summary.battles.clusters, "ranking"
        report["rankings"] = summary.rankings
    else:
        battles, battle_clusters, unit = (frame["first"], frame["second"], frame["outcome"]), clusters, "battle"
        board = bradley_terry(*battles, clusters=clusters)
        report["position_bias"] = asdict(side_advantage(*battles, clusters=clusters))
    arms = _arms(board)
    if "rank" in frame:
        for name, arm in arms.items():
            arm |= {"mean_rank": asdict(summary.mean_rank[name]), "share_first": asdict(summary.share_first[name])}
    if len(arms) <= MAX_ARMS_HEAD_TO_HEAD:
        report["head_to_head"] = [_pair(pair) for pair in head_to_head(*battles, clusters=battle_clusters)]
    if board.reason:
        warnings.append(board.reason.capitalize() + ".")
    return {
        "arms": arms,
        "groups": [{"arms": _arms(group)} for group in board.groups],
        "reason": board.reason,
        "battles": board.battles,
        "clustered_by": unit if clusters is None else clusters.name,
        "clusters": board.units,
        **report,
        "warnings": warnings,
    }


def _clusters(frame: pd.DataFrame, role: str | None, warnings: list[str]) -> pd.Series | None:
    if role == "none" or (role is None and "rater" not in frame):
        return None
    if role is None and frame["rater"].nunique() == 1:
        warnings.append("There is one rater, so the intervals describe that rater's taste alone.")
        return None
    role = role or "rater"
    if role not in frame:
        raise RuleError(f"The table has no {role} column to cluster by.", code="missing_column")
    if blank := (frame[role] == "").sum():
        warnings.append(f"Rows with no {role}: {blank:,}. They count as one {role}.")
    if (count := frame[role].nunique()) < FEW_CLUSTERS:
        warnings.append(f"The intervals rest on only {count} {role}s, so they are rough.")
    return frame[role]


def _arms(board: Board) -> dict[str, dict[str, Any]]:
    return {name: _arm(standing) for name, standing in board.arms.items()}


def _arm(standing: Standing) -> dict[str, Any]:
    strength = standing.strength
    return {
        "strength": strength.estimate,
        "low": strength.low,
        "high": strength.high,
        "standard_error": strength.standard_error,
        "reason": strength.reason,
        "strength_with_prior": standing.with_prior,
        "wins": standing.wins,
        "ties": standing.ties,
        "losses": standing.losses,
    }


def _pair(pair: HeadToHead) -> dict[str, Any]:
    return {"arm": pair.arm, "other": pair.other, **asdict(pair.result), "holm_p": pair.holm_p}


def show(report: dict[str, Any]) -> None:
    notes = []
    for number, group in enumerate(report["groups"] or [report], 1):
        arms = group["arms"]
        print_table(
            [f"Group {number}" if report["groups"] else "Arm", "Strength", "95% interval", "Won", "Tied", "Lost"],
            (
                [name, figure(arm["strength"]), span(arm["low"], arm["high"]), arm["wins"], arm["ties"], arm["losses"]]
                for name, arm in arms.items()
            ),
        )
        notes += [f"{name}: {arm['reason']}." for name, arm in arms.items() if arm["reason"]]
        click.echo()
    click.echo(f"{report['battles']:,} battles. Intervals by {report['clustered_by']} ({report['clusters']:,}).")
    if (bias := report.get("position_bias")) and bias["low"] is not None and bias["low"] * bias["high"] > 0:
        notes.append(
            f"Position bias: coming first adds {figure(bias['estimate'])} ({span(bias['low'], bias['high'])})."
        )
    print_notes(notes)
