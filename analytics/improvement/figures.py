"""A board as plain JSON, as docs/improvement.md describes it. Arms are ids here, so a new name needs no new board."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from datetime import date

import numpy as np
from django.db.models import Count

from analytics.design import Data
from analytics.figures.plain import number, plain
from analytics.improvement.question import METHOD_VERSION, Question
from analytics.improvement.sessions import Selection, select_sessions
from analytics.models import Draw
from analytics.signals.definitions import HEADLINE_SIGNALS
from stats.improvement import Board, Overlap, Standing, net_improvement
from stats.improvement.board import HALF_LIFE_DAYS, NOT_RANKED, TOO_THIN
from stats.intervals import Interval

# Raise it when the same logs would give other figures. Stored boards are then worked out again.
SEED = 0


def board_figures(project_id: int, question: Question) -> Data:
    selection = select_sessions(project_id, question)
    sessions, half_life = selection.sessions, HALF_LIFE_DAYS if question.is_live else None
    versions = list(question.logs(project_id).values_list("definitions_version", "classifier_version").distinct())
    days = [date.fromordinal(int(end(sessions.days))).isoformat() for end in (np.min, np.max) if len(sessions.days)]
    about = {
        "method": question.method,
        "category": question.category or None,
        "half_life_days": half_life,
        "first_day": days[0] if days else None,
        "last_day": days[1] if days else None,
        "logs": len(sessions.arms),
        "logs_left_out": selection.left_out,
        "logs_without_user": int((sessions.users < 0).sum()),
        "users": int(sessions.users.max(initial=-1)) + 1,
        "features": [name for name, values in sessions.features.items() if np.ptp(values)],
        "method_version": METHOD_VERSION,
        "seed": SEED,
        "definitions_versions": sorted({definitions for definitions, _ in versions}),
        "classifier_versions": sorted({classifier for _, classifier in versions}),
    }
    if not days:
        return about | {"clustered_by": None, "arms": [], "differences": [], "signals": [], "overlapping_arms": []}
    headline = [signal.value for signal in HEADLINE_SIGNALS]
    board = net_improvement(sessions, headline=headline, half_life=half_life, seed=SEED)
    ids, pairs = selection.arms, board.headline.differences if board.headline else {}
    return about | {
        "clustered_by": "day" if board.is_clustered_by_day else "user",
        "arms": _arms(board, ids, _draws(selection, question)),
        "differences": [{"arm": ids[a], "other": ids[b], "difference": _points(gap)} for (a, b), gap in pairs.items()],
        "signals": [_signal(board, name, ids) for name in board.signals],
        "overlapping_arms": [ids[arm] for arm in board.overlapping],
    }


def _arms(board: Board, ids: list[int], draws: dict[int, Data]) -> list[Data]:
    def unscored(arm: int) -> Standing:
        return Standing(*[TOO_THIN if arm in board.ranked else NOT_RANKED] * 4)

    standings = board.headline.standings if board.headline else [unscored(arm) for arm in range(len(ids))]
    ranks = _ranks(standing.improvement for standing in standings)
    raw_ranks = _ranks(standing.raw_improvement for standing in standings)
    rows = [
        {"id": arm, "rank": rank, "raw_rank": raw_rank, **_standing(standing), "checks": _checks(overlap)}
        | {"draws": draws.get(arm)}
        for arm, rank, raw_rank, standing, overlap in zip(ids, ranks, raw_ranks, standings, board.overlaps, strict=True)
    ]
    return sorted(rows, key=lambda row: (row["rank"] is None, row["rank"], -row["checks"]["logs"]))


def _ranks(figures: Iterable[Interval]) -> list[int | None]:
    """Equal figures share a rank."""
    values = [None if figure.estimate is None else round(figure.estimate, 9) for figure in figures]
    known = [value for value in values if value is not None]
    return [None if value is None else 1 + sum(other > value for other in known) for value in values]


def _signal(board: Board, name: str, ids: list[int]) -> Data:
    signal = board.signals[name]
    rows = zip(ids, signal.comparison.standings, signal.overlaps, signal.scored_shares, strict=True)
    return {
        "signal": name,
        "is_in_headline": name in board.headline_signals,
        "failing_arms": [ids[arm] for arm in signal.failing_arms],
        "is_unevenly_scored": signal.is_unevenly_scored,
        "arms": [
            {"id": arm, **_standing(standing), "scored_share": number(share), "checks": _checks(overlap)}
            for arm, standing, overlap, share in rows
        ],
    }


def _standing(standing: Standing) -> Data:
    return {name: (_points if "improvement" in name else plain)(figure) for name, figure in vars(standing).items()}


def _points(share: Interval) -> Data:
    parts = {name: getattr(share, name) for name in ("estimate", "low", "high", "standard_error")}
    return plain(replace(share, **{name: round(100 * value, 9) for name, value in parts.items() if value is not None}))


def _checks(overlap: Overlap) -> Data:
    return {
        name.replace("sessions", "logs"): number(value) if isinstance(value, float) else value
        for name, value in asdict(overlap).items()
    } | {"failed": [check.replace("sessions", "logs") for check in overlap.failed]}


def _draws(selection: Selection, question: Question) -> dict[int, Data]:
    """A draw with no log has no category, so these counts are of all categories."""
    draws = Draw.objects.filter(allocation__in=selection.allocations, **question.within_dates("drawn_at__date"))
    counts = draws.values_list("arm").annotate(Count("pk"), Count("log"))
    return {arm: {"drawn": drawn, "with_log": with_log} for arm, drawn, with_log in counts}
