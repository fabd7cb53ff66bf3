"""What `jurybox agreement` reports."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from core.tables import cell_text
from jurybox.cli.statistics.output import figure, print_notes, print_table, span
from jurybox.cli.statistics.rating_table import Ratings
from stats.agreement import fleiss_kappa, gwet_ac, icc, is_skewed
from stats.alpha import MIN_ITEMS, Level, alpha
from stats.intervals import Interval


def build(ratings: Ratings, level: Level, draws: int, seed: int) -> dict[str, Any]:
    dimensions = {name: _dimension(part, ratings, level, draws, seed) for name, part in ratings.by_dimension()}
    return {"level": level, "draws": draws, "seed": seed, "dimensions": dimensions, "warnings": ratings.warnings}


def _flat(name: str, interval: Interval) -> dict[str, Any]:
    return {
        name: interval.estimate,
        f"{name}_low": interval.low,
        f"{name}_high": interval.high,
        f"{name}_reason": interval.reason,
    }


def _dimension(part: pd.DataFrame, ratings: Ratings, level: Level, draws: int, seed: int) -> dict[str, Any]:
    items, values, categories = part["item"], part["value"], ratings.categories
    tasks = part["task"] if ratings.has_tasks else None
    result = alpha(items, values, level=level, categories=categories, tasks=tasks, draws=draws, seed=seed)
    report = {
        "alpha": result.estimate,
        "alpha_low": result.low,
        "alpha_high": result.high,
        "reason": result.reason,
        "items": result.items,
        "too_few_items": result.too_few_items,
        "tasks": None if tasks is None else tasks.nunique(),
        "ratings": result.ratings,
        "raters": part["rater"].nunique() if ratings.has_raters else None,
        "undefined_draws": result.undefined_draws,
        "raw_agreement": result.raw_agreement,
        "distribution": {cell_text(value): count for value, count in result.distribution.items()},
        "skewed": is_skewed(result.distribution),
        **_flat("fleiss_kappa", fleiss_kappa(items, values)),
        **_flat("ac1", gwet_ac(items, values, categories=categories)),
    }
    if level != "nominal":
        report |= _flat("ac2", gwet_ac(items, values, weights="quadratic", categories=categories))
        report["ac2_weights"] = "quadratic"
        if ratings.has_raters and not isinstance(values.iloc[0], str):
            report["icc"] = asdict(icc(items, part["rater"], values))
    return report


def show(report: dict[str, Any]) -> None:
    gwet = "ac1" if report["level"] == "nominal" else "ac2"
    rows, notes = [], []
    for name, found in report["dimensions"].items():
        raw = "-" if found["raw_agreement"] is None else f"{found['raw_agreement']:.1%}"
        interval = span(found["alpha_low"], found["alpha_high"])
        rows.append([name, figure(found["alpha"]), interval, found["items"], raw, figure(found[gwet])])
        if found["reason"]:
            notes.append(f"{name}: {found['reason']}.")
        elif found["too_few_items"]:
            notes.append(f"{name}: too few items to rely on the interval, which needs about {MIN_ITEMS}.")
        if found["skewed"] and found["alpha"] is not None:
            notes.append(f"{name}: most ratings are one value, which lowers alpha and raises {gwet.upper()}.")
    print_table(
        ["Dimension", f"Alpha ({report['level']})", "95% interval", "Items", "Raw agreement", gwet.upper()], rows
    )
    print_notes(notes)
