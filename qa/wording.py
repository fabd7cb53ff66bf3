"""Figures in plain words, for the gate's sentences and the dashboard."""

from collections.abc import Mapping
from typing import Any

TENTATIVE_ALPHA, RELIABLE_ALPHA = 0.667, 0.8  # Krippendorff's conventions


def interval_text(interval: Mapping[str, Any], style: str = ".2f") -> str:
    """As in "0.71 (0.62 to 0.79)", from the fields of a `stats.intervals.Interval`."""
    if interval["estimate"] is None:
        return f"undefined: {interval['reason']}"
    if interval["low"] is None:
        return f"{interval['estimate']:{style}} ({interval['reason']})"
    return f"{interval['estimate']:{style}} ({interval['low']:{style}} to {interval['high']:{style}})"


def alpha_reading(figure: Mapping[str, Any]) -> str:
    """Where the interval stands against the conventional limits."""
    low, high = figure["alpha"]["low"], figure["alpha"]["high"]
    if figure["too_few_items"]:
        return "Too few items to tell"
    if low is None:
        return "No variation to measure"
    if low > RELIABLE_ALPHA:
        return f"Reliable: above {RELIABLE_ALPHA}"
    if low > TENTATIVE_ALPHA:
        return f"Fit for tentative conclusions: above {TENTATIVE_ALPHA}"
    return (
        f"Below the conventional {TENTATIVE_ALPHA}"
        if high < TENTATIVE_ALPHA
        else f"Not clearly above {TENTATIVE_ALPHA}"
    )
