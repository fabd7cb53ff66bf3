"""From a round's facts to its figures, as plain JSON. This loads NumPy and SciPy, so import it inside a function."""

from analytics.conclusions import round_conclusion
from analytics.design import Data
from analytics.facts import Facts
from analytics.figures import breakdown, comparisons, reasons, scores
from analytics.figures.scores import Offsets
from analytics.figures.shadow import shadow_conclusion, shadow_figures


def round_figures(design: Data, facts: Facts, offsets: Offsets, regression: Data | None) -> Data:
    shadow = shadow_figures(design, facts.tasks.tolist()) if design.get("shadow") else None
    mode = None if shadow else design["study"]["mode"]  # a shadow test is not ranked
    data = design | {
        "tasks": facts.task_count(),
        "judgments": len(facts.judgments),
        "experts": len(set(facts.experts.tolist())),
        "scores": scores.score_figures(design, facts, offsets),
        "gaps": scores.anchor_gaps(design, facts),
        "regression": regression,
        "gsb": comparisons.gsb_figures(design, facts) if mode == "gsb" else None,
        "ranking": comparisons.ranking_figures(design, facts) if mode == "ranking" else None,
        "shadow": shadow,
        "criteria": reasons.criteria_figures(design, facts),
        "failures": reasons.failure_figures(design, facts),
        "breakdown": breakdown.by_cut(design, facts),
    }
    return data | {"conclusion": shadow_conclusion(data) if shadow else round_conclusion(data)}
