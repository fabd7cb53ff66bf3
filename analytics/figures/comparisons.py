"""Preferences: Good, Same, Bad for two arms, and a board for more."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from analytics.design import Data
from analytics.facts import Facts
from analytics.figures.plain import number, plain
from scoring.form import OVERALL
from stats.bradley_terry import Board, bradley_terry, side_advantage
from stats.gsb import Gsb, gsb, position_bias
from stats.inputs import Floats
from stats.intervals import holm
from stats.means import expert_mean, expert_share
from stats.rankings import head_to_head


def gsb_of(facts: Facts, arm: int, other: int, dimension: str, margin: float | None = None) -> Gsb:
    outcomes = facts.outcome(arm, other, dimension)
    given = ~np.isnan(outcomes)
    return gsb(outcomes[given], facts.experts[given], tasks=facts.tasks[given], margin=margin)


def _counts(result: Gsb, holm_p: float | None) -> Data:
    """Where several comparisons are read together, "better" and "worse" need the corrected p-value."""
    is_chance = result.conclusion != "same" and (holm_p is None or holm_p >= 0.05)
    return {
        "good": result.good,
        "same": result.same,
        "bad": result.bad,
        "score": plain(result.score),
        "p_value": number(result.p_value),
        "holm_p": number(holm_p),
        "conclusion": "inconclusive" if is_chance else result.conclusion,
    }


def gsb_figures(design: Data, facts: Facts) -> Data:
    """Good favours `arm`, which is the candidate where the other is an anchor."""
    arm, other = (arm["id"] for arm in design["arms"])
    keys = [OVERALL, *(dimension["key"] for dimension in design["dimensions"])]
    results = [gsb_of(facts, arm, other, key, design["thresholds"]["same_margin"]) for key in keys]
    # The overall preference is the study's one question. The dimensions are a family.
    corrected = [results[0].p_value, *holm([result.p_value for result in results[1:]])]
    outcomes = facts.outcome(arm, other)
    given = ~np.isnan(outcomes)

    def bias(order: dict[int, Floats]) -> Data:
        is_first = facts.column(order, arm) < facts.column(order, other)
        return plain(position_bias(outcomes[given], is_first[given], facts.experts[given]))

    return {
        "arm": arm,
        "other": other,
        "rows": [
            {"dimension": key} | _counts(result, p_value)
            for key, result, p_value in zip(keys, results, corrected, strict=True)
        ],
        "both_good": int((facts.ties == "both_good").sum()),
        "both_bad": int((facts.ties == "both_bad").sum()),
        "shown_first": bias(facts.sides),
        "run_first": bias(facts.positions),
    }


def battles_of(facts: Facts) -> list[Any]:
    """Every pair of every overall preference: the arm shown first, the other, the outcome, the expert and the task."""
    parts: list[list[Any]] = [[np.empty(0, dtype=np.int64)] * 5]
    for arm, other in combinations(sorted(facts.sides), 2):
        outcomes = facts.outcome(arm, other)
        is_first = facts.sides[arm] < facts.sides[other]
        sides = np.where(is_first, arm, other), np.where(is_first, other, arm), np.where(is_first, outcomes, -outcomes)
        parts.append([column[~np.isnan(outcomes)] for column in (*sides, facts.experts, facts.tasks)])
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _standings(board: Board, group: int) -> list[Data]:
    return [
        {
            "arm": arm,
            "group": group,
            "strength": plain(standing.strength),
            "with_prior": number(standing.with_prior),
            "wins": standing.wins,
            "ties": standing.ties,
            "losses": standing.losses,
        }
        for arm, standing in board.arms.items()
    ]


def board_figures(rounds: Sequence[Facts]) -> Data:
    """Groups of arms that never met are ranked apart."""
    columns = [np.concatenate(column) for column in zip(*map(battles_of, rounds), strict=True)] or [np.empty(0)] * 5
    first, second, outcomes, experts, tasks = columns
    board = bradley_terry(first, second, outcomes, clusters=experts, tasks=tasks)
    return {
        "battles": board.battles,
        "reason": board.reason,
        "standings": [row for group, part in enumerate(board.groups or [board], 1) for row in _standings(part, group)],
        "pairs": [
            {"arm": pair.arm, "other": pair.other, "difference": plain(board.difference(pair.arm, pair.other))}
            | _counts(pair.result, pair.holm_p)
            for pair in head_to_head(first, second, outcomes, clusters=experts, tasks=tasks)
        ],
        "shown_first": plain(side_advantage(first, second, outcomes, clusters=experts)),
    }


def mean_ranks(facts: Facts, arm: int, arms: Sequence[int]) -> Floats:
    """Tied arms share the average of their places."""
    return 1 + sum((1 - facts.outcome(arm, other)) / 2 for other in arms if other != arm)  # type: ignore[return-value]


def ranking_figures(design: Data, facts: Facts) -> Data:
    arms = [arm["id"] for arm in design["arms"]]
    is_best = {arm: facts.column(facts.ranks, (arm, OVERALL)) == 1 for arm in arms}
    sharing = np.maximum(sum(is_best.values()), 1)
    board = board_figures([facts])
    for row in board["standings"]:
        ranks = mean_ranks(facts, row["arm"], arms)
        firsts = np.where(np.isnan(ranks), np.nan, is_best[row["arm"]] / sharing)
        row["mean_rank"] = plain(expert_mean(ranks, facts.experts, tasks=facts.tasks).mean.clipped(1, len(arms)))
        row["share_first"] = plain(expert_share(firsts, facts.experts, tasks=facts.tasks))
    return board
