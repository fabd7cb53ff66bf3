"""Rankings of several arms, with ties, and the head-to-head results behind a board."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stats.battles import encode_arms
from stats.bradley_terry import Board, bradley_terry
from stats.gsb import Gsb, gsb
from stats.inputs import Codes, Floats, StatsError, Values, as_array, as_outcomes, encode, encode_scored, same_length
from stats.intervals import Interval, holm
from stats.means import expert_mean, expert_share

MAX_BATTLES = 10_000_000


@dataclass(frozen=True)
class HeadToHead:
    """A Good outcome favours `arm`. `holm_p` is the GSB test's p-value, corrected for all the pairs."""

    arm: Any
    other: Any
    result: Gsb
    holm_p: float | None


def head_to_head(
    first: Values,
    second: Values,
    outcomes: Values,
    *,
    clusters: Values | None = None,
    tasks: Values | None = None,
    confidence: float = 0.95,
) -> list[HeadToHead]:
    """The GSB result of every pair of arms that met, with Holm's correction."""
    same_length(first, second, outcomes, clusters, tasks)
    first_codes, second_codes, arms = encode_arms(first, second)
    results = as_outcomes(outcomes) * np.where(first_codes < second_codes, 1, -1)
    cluster_codes = None if clusters is None else encode(clusters)[0]
    task_codes = None if tasks is None else encode(tasks)[0]
    keys = np.minimum(first_codes, second_codes) * len(arms) + np.maximum(first_codes, second_codes)
    pairs = {
        divmod(key, len(arms)): gsb(
            results[rows],
            None if cluster_codes is None else cluster_codes[rows],
            tasks=None if task_codes is None else task_codes[rows],
            confidence=confidence,
        )
        for key, rows in sorted(pd.Series(keys).groupby(keys).indices.items())
    }
    corrected = holm([result.p_value for result in pairs.values()])
    return [
        HeadToHead(arms[arm], arms[other], result, p_value)
        for ((arm, other), result), p_value in zip(pairs.items(), corrected, strict=True)
    ]


@dataclass(frozen=True)
class Battles:
    """Parallel arrays, as the pairwise models take them."""

    first: NDArray[Any]
    second: NDArray[Any]
    outcomes: Floats
    clusters: Codes


@dataclass(frozen=True)
class RankingSummary:
    """Tied arms share the average rank and split a first place. Both figures weigh clusters equally.

    `battles` holds every pair of every ranking, for `head_to_head`, `first_in_draws` or a board across studies.
    """

    board: Board
    mean_rank: dict[Any, Interval]
    share_first: dict[Any, Interval]
    rankings: int
    battles: Battles


def summarise_rankings(
    rankings: Values, arms: Values, ranks: Values, *, experts: Values | None = None, confidence: float = 0.95
) -> RankingSummary:
    """Break each ranking into all its pairs and fit Bradley-Terry, clustered by expert or else by ranking.

    Give one entry for each arm of each ranking. The lowest rank is best, and equal ranks are ties.
    """
    places, encoded = encode_scored(ranks, rankings, arms, rankings if experts is None else experts)
    (ranking_codes, ranking_ids), (arm_codes, arm_ids), (cluster_codes, _) = encoded
    frame = pd.DataFrame({"ranking": ranking_codes, "arm": arm_codes, "place": places, "cluster": cluster_codes})
    if len(twice := frame.index[frame.duplicated(["ranking", "arm"])]):
        ranking, arm = ranking_ids[ranking_codes[twice[0]]], arm_ids[arm_codes[twice[0]]]
        raise StatsError(f"The ranking {ranking!r} holds {arm!r} twice. Give each ranking an id of its own.")
    if (frame.groupby("ranking")["cluster"].nunique() > 1).any():
        raise StatsError("A ranking has two experts. Give each ranking an id of its own.")
    sizes = np.bincount(ranking_codes)
    if sizes @ (sizes - 1) / 2 > MAX_BATTLES:
        raise StatsError(f"The rankings hold more than {MAX_BATTLES:,} pairs. Split them.")

    frame = frame[sizes[ranking_codes] > 1].sort_values("ranking", kind="stable", ignore_index=True)
    battles = _all_pairs(frame, as_array(arm_ids))
    board = bradley_terry(
        battles.first, battles.second, battles.outcomes, clusters=battles.clusters, confidence=confidence
    )
    by_ranking = frame.groupby("ranking")["place"]
    frame = frame.assign(rank=by_ranking.rank(), best=frame["place"] == by_ranking.transform("min"))
    frame["first"] = frame["best"] / frame.groupby("ranking")["best"].transform("sum")
    mean_rank, share_first = {}, {}
    for code, rows in frame.groupby("arm"):
        mean = expert_mean(rows["rank"], rows["cluster"], confidence=confidence).mean
        mean_rank[arm_ids[code]] = mean.clipped(1, float(sizes.max()))
        share_first[arm_ids[code]] = expert_share(rows["first"], rows["cluster"], confidence=confidence)
    return RankingSummary(board, mean_rank, share_first, int(np.count_nonzero(sizes > 1)), battles)


def _all_pairs(frame: pd.DataFrame, names: NDArray[Any]) -> Battles:
    """The frame is sorted by ranking, so each row is paired with the rows that follow it in its ranking."""
    following = frame.groupby("ranking").cumcount(ascending=False).to_numpy()
    left = np.repeat(np.arange(len(frame)), following)
    right = left + 1 + np.arange(len(left)) - np.repeat(np.cumsum(following) - following, following)
    arms, places = names[frame["arm"].to_numpy()], frame["place"].to_numpy()
    return Battles(arms[left], arms[right], np.sign(places[right] - places[left]), frame["cluster"].to_numpy()[left])
