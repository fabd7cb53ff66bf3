"""An estimate with its interval, and what an interval says about a limit."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import special

from stats.inputs import Floats, StatsError, Values, as_numbers, check_share

NEGLIGIBLE = 1e-9
"""A standard error below this is rounding, not information."""


@dataclass(frozen=True)
class Interval:
    """`n` counts the independent units. `reason` says why the estimate, or only its bounds, are None."""

    n: int
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    standard_error: float | None = None
    reason: str | None = None

    def clipped(self, lowest: float, highest: float) -> "Interval":
        if self.low is None or self.high is None:
            return self
        return replace(self, low=max(self.low, lowest), high=min(self.high, highest))


def t_interval(
    estimate: float, standard_error: float, n: int, confidence: float = 0.95, unit: str = "item"
) -> Interval:
    """Student's interval with `n - 1` degrees of freedom. No spread gives no interval, since it is not certainty."""
    check_share("confidence", confidence)
    if n < 2:
        return Interval(n, float(estimate), reason=f"one {unit} gives no interval")
    if not standard_error > NEGLIGIBLE:
        return Interval(n, float(estimate), reason=f"no variation between {unit}s, so no interval")
    half = special.stdtrit(n - 1, (1 + confidence) / 2) * standard_error
    return Interval(n, float(estimate), float(estimate - half), float(estimate + half), float(standard_error))


def wilson(successes: float, total: float, *, confidence: float = 0.95) -> Interval:
    """The score interval for a share (Wilson 1927). It stays within 0 to 1, and has width at both ends."""
    check_share("confidence", confidence)
    if not 0 <= successes <= total:
        raise StatsError("The successes must be between 0 and the total.")
    if total == 0:
        return Interval(0, reason="nothing was counted")
    share, z = successes / total, float(special.ndtri((1 + confidence) / 2))
    centre = (successes + z**2 / 2) / (total + z**2)
    half = z * math.sqrt(total * share * (1 - share) + z**2 / 4) / (total + z**2)
    low, high = 0.0 if share == 0 else centre - half, 1.0 if share == 1 else centre + half
    return Interval(round(total), float(share), float(low), float(high))


@dataclass(frozen=True)
class LimitCheck:
    """`more_items` is a rough figure, and None where more of the same items would not settle the check."""

    outcome: Literal["pass", "fail", "more_needed"]
    more_items: int | None = None
    reason: str | None = None


def compare_with_limit(
    estimate: float | None, low: float | None, high: float | None, *, n: int, limit: float, min_items: int = 0
) -> LimitCheck:
    """Pass if the whole interval is above the limit and fail if it is below. Neither happens under `min_items`.

    The items still needed assume that the estimate stays put and the interval narrows with the root of `n`.
    """
    shortfall = max(min_items - n, 0)
    if estimate is None or low is None or high is None:
        return LimitCheck("more_needed", shortfall or None, "the figure or its interval is undefined")
    if low > limit or high < limit:
        if shortfall:
            return LimitCheck("more_needed", shortfall, f"too few items: {n} of {min_items}")
        return LimitCheck("pass" if low > limit else "fail")
    distance = abs(estimate - limit)
    reach = estimate - low if estimate > limit else high - estimate
    if distance * 10 <= reach:
        return LimitCheck("more_needed", None, "the estimate is so near the limit that 100 times the items may not do")
    more = math.ceil(n * (reach / distance) ** 2) - n
    return LimitCheck("more_needed", max(more, shortfall, 1), "the interval includes the limit")


def holm(p_values: Values) -> list[float | None]:
    """Adjust p-values for testing them all (Holm 1979). None stays None and is not counted."""
    raw: Floats = as_numbers(p_values)
    order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
    adjusted = np.full(len(raw), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(raw[order] * np.arange(len(order), 0, -1)), 1)
    return [None if math.isnan(p_value) else p_value for p_value in adjusted.tolist()]
