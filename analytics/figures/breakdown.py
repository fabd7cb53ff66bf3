"""A round's main figures for each stack, category, difficulty and trace length."""

import numpy as np

from analytics.cuts import FACETS
from analytics.design import Data, anchor_of, dimension_names
from analytics.facts import Facts
from analytics.figures.comparisons import mean_ranks
from analytics.figures.plain import plain
from stats.means import expert_mean


def by_cut(design: Data, facts: Facts) -> Data:
    """`measure` is "rank", "gsb", "gap" (to the anchor) or "score"."""
    arms, anchor, mode = [arm["id"] for arm in design["arms"]], anchor_of(design), design["study"]["mode"]
    names, keys = dimension_names(design), [dimension["key"] for dimension in design["dimensions"]]
    top = max((dimension["levels"] for dimension in design["dimensions"]), default=1)  # an import may hold none
    columns = [{"name": names[key], "arm": arms[0], "dimension": key} for key in names if mode == "gsb" or key in keys]
    if mode == "ranking":
        measure, limits, values = "rank", (1, len(arms)), [mean_ranks(facts, arm, arms) for arm in arms]
        columns = [{"name": arm["name"], "arm": arm["id"], "dimension": "overall"} for arm in design["arms"]]
    elif mode == "gsb":
        measure, limits, values = "gsb", (-1, 1), [facts.outcome(arms[0], arms[1], key) for key in names]
    elif anchor and facts.judged(anchor).any():
        measure, limits, values = "gap", (1 - top, top - 1), [facts.gap(arms[0], anchor, key) for key in keys]
    else:
        measure, limits, values = "score", (1, top), [facts.score(arms[0], key) for key in keys]

    rows, has_value = [], ~np.isnan(values).all(axis=0)
    for cut in facts.cuts():
        kept = facts.facets[cut.facet] == cut.value
        means = [expert_mean(column[kept], facts.experts[kept], tasks=facts.tasks[kept]).mean for column in values]
        rows.append(
            {
                "cut": str(cut),
                "facet": FACETS[cut.facet],
                "label": cut.label,
                "tasks": facts.task_count(kept & has_value),
                "figures": [plain(mean.clipped(*limits)) for mean in means],
            }
        )
    return {"measure": measure, "columns": columns, "rows": rows}
