"""What an exhibit is made of."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from urllib.parse import urlencode

from django.urls import reverse

from analytics import charts
from analytics.design import Data
from analytics.wording import PLAIN, bounds, counted, shown
from core.tables import csv_lines

FIGURE_PARTS = {"estimate": "", "low": ": low", "high": ": high", "n": ": n", "reason": ": note"}
ARM_TONES = ("brand", "warn", "good")


@dataclass(frozen=True)
class Cell:
    """`value` goes to the CSV. An interval becomes five columns there."""

    text: str
    value: Any = None
    detail: str = ""
    tone: str = ""  # makes it a badge
    link: str = ""
    is_number: bool = False
    badge: "Cell | None" = None  # stands beside a figure


def text(words: str, *, link: str = "", tone: str = "", detail: str = "") -> Cell:
    return Cell(words, words, detail, tone, link)


def count(value: int, *, link: str = "") -> Cell:
    return Cell(f"{value:,}", value, link=link if value else "", is_number=True)


def amount(value: float | None, style: Callable[[float], str] = shown) -> Cell:
    return Cell("–" if value is None else style(value), value, is_number=True)


def figure(interval: Data | None, style: str = PLAIN, *, link: str = "", unit: str = "") -> Cell:
    """With `unit`, the sample size is shown too, for tables that have no column for it."""
    if interval is None:
        return Cell("–", dict.fromkeys(FIGURE_PARTS), is_number=True)
    detail = bounds(interval, style)
    if interval["estimate"] is None:
        known = [
            (word, interval[end]) for word, end in (("above", "low"), ("below", "high")) if interval[end] is not None
        ]
        words = f"{known[0][0]} {shown(known[0][1], style)}" if known else "–"
        return Cell(words, interval, detail, link=link if interval["n"] else "", is_number=True)
    if unit and interval["n"] > 1:
        detail += f"\n{counted(interval['n'], unit)}"
    return Cell(shown(interval["estimate"], style), interval, detail, link=link, is_number=True)


def evidence(round_id: int, **about: Any) -> str:
    """The address of the tasks, reasons and cited steps behind a figure."""
    query = urlencode({name: value for name, value in about.items() if value is not None})
    return f"{reverse('round_evidence', args=[round_id])}?{query}"


@dataclass(frozen=True)
class Panel:
    draw: Callable[[], str]  # called only when shown, so that a CSV draws nothing
    title: str = ""
    badge: Cell | None = None

    @property
    def chart(self) -> str:
        return self.draw()


@dataclass(frozen=True)
class Exhibit:
    key: str
    title: str
    note: str
    columns: list[str]
    rows: list[list[Cell]]
    panels: Sequence[Panel] = ()
    legend: Sequence[tuple[str, str]] = field(default=())  # a swatch's CSS classes, and what it stands for
    is_folded: bool = False  # the table is long, and the chart says enough

    @property
    def headings(self) -> list[Cell]:
        return [Cell(name, is_number=cell.is_number) for name, cell in zip(self.columns, self.rows[0], strict=True)]

    def csv(self) -> Iterator[str]:
        def spread(cell: Cell) -> list[Any]:
            return [cell.value[part] for part in FIGURE_PARTS] if isinstance(cell.value, dict) else [cell.value]

        header = [
            name + suffix
            for name, cell in zip(self.columns, self.rows[0], strict=True)
            for suffix in (FIGURE_PARTS.values() if isinstance(cell.value, dict) else [""])
        ]
        return csv_lines(header, ([value for cell in row for value in spread(cell)] for row in self.rows))


def arm_tones(design: Data) -> dict[int, str]:
    return {arm["id"]: "muted" if arm["is_anchor"] else ARM_TONES[n] for n, arm in enumerate(design["arms"])}


def arm_label(arm: Data) -> str:
    return f"{arm['name']}{' (anchor)' * arm['is_anchor']}"


def arm_legend(design: Data, arms: Sequence[int]) -> list[tuple[str, str]]:
    tones = arm_tones(design)
    return [(tones[arm["id"]], arm_label(arm)) for arm in design["arms"] if arm["id"] in arms] if len(arms) > 1 else []


def mark(place: int, label: str, interval: Data, tone: str = "brand", series: int = 0) -> Data:
    ends = {end: interval[end] for end in ("estimate", "low", "high")}
    return {"place": place, "label": label, "series": series, "tone": tone} | ends


def span(figures: Sequence[Data], *, around: Sequence[float] = (), step: float = 0.25) -> list[float]:
    """An axis that holds every figure and interval."""
    values = [*around, *(f[end] for f in figures for end in ("estimate", "low", "high") if f[end] is not None)]
    return [min(values) // step * step, -(-max(values) // step) * step]


def interval_panels(marks: list[Data], **options: Any) -> list[Panel]:
    known = [row for row in marks if row["estimate"] is not None]
    return [Panel(partial(charts.intervals, known, **options))] if known else []
