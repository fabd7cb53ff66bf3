"""Figures and lists as they read in a sentence or a table."""

from collections.abc import Sequence

from analytics.design import Data

PLAIN, SIGNED, SHARE = "{:.2f}", "{:+.2f}", "{:.0%}"


def shown(value: float, style: str = PLAIN) -> str:
    text = style.format(value)
    return text[1:] if text in ("+0.00", "-0.00", "+0.0", "-0.0") else text.replace("-", "−")


def bounds(interval: Data, style: str = PLAIN) -> str:
    """The interval's ends, or why it has none."""
    if interval["low"] is None or interval["high"] is None:
        return interval["reason"] or ""
    return f"{shown(interval['low'], style)} to {shown(interval['high'], style)}"


def with_interval(interval: Data, style: str = PLAIN, unit: str = "") -> str:
    prefix = "" if interval["low"] is None or interval["high"] is None else "95% interval "
    return f"{shown(interval['estimate'], style)}{unit} ({prefix}{bounds(interval, style)})"


def p_value(value: float | None) -> str:
    return "" if value is None else "<0.0001" if value < 0.0001 else f"{value:.2g}"


def listed(items: Sequence[str]) -> str:
    """Names that hold an "and" of their own are parted by a comma too."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])}{',' * any(' and ' in item for item in items)} and {items[-1]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def mid_sentence(name: str) -> str:
    """Lower the first letter, unless the name starts with an abbreviation."""
    return name[:1].lower() + name[1:] if name[1:2].islower() else name
