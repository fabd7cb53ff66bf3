from analytics.design import Data
from stats.intervals import Interval


def number(value: float | None) -> float | None:
    """Rounded, so that stored figures do not differ in the last bits between machines."""
    return None if value is None else float(f"{value:.10g}") + 0.0


def plain(interval: Interval) -> Data:
    figures = {name: number(getattr(interval, name)) for name in ("estimate", "low", "high", "standard_error")}
    return figures | {"n": int(interval.n), "reason": interval.reason}
