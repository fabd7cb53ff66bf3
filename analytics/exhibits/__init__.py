"""Figures laid out for reading: each exhibit is a chart with its table, and the same table as CSV."""

from analytics.design import Data
from analytics.exhibits import comparisons, reasons, scores
from analytics.exhibits.comparisons import board_exhibits
from analytics.exhibits.parts import Exhibit
from analytics.exhibits.shadow import shadow_exhibits
from analytics.exhibits.trends import trend_exhibits

__all__ = ["Exhibit", "board_exhibits", "round_exhibits", "trend_exhibits"]


def round_exhibits(data: Data) -> list[Exhibit]:
    if not data["judgments"]:
        return []
    exhibits = [*shadow_exhibits(data), scores.means(data)] if data["shadow"] else _judged(data)
    return [exhibit for exhibit in exhibits if exhibit.rows]


def _judged(data: Data) -> list[Exhibit]:
    return [
        *(comparisons.gsb_exhibits(data) if data["gsb"] else []),
        *(comparisons.ranking_exhibits(data) if data["ranking"] else []),
        scores.regression(data),
        scores.means(data),
        reasons.criteria(data),
        reasons.failures(data),
        reasons.breakdown(data),
    ]
