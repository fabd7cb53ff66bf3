"""A gold task's answer, beside what the experts who met it gave."""

from collections import defaultdict
from typing import Any

from qa.judgment_sheet import describe_ranks
from qa.models import Gold
from qa.references import expected_scores
from scoring.models import Score
from tasks.models import Round, Run, Task

LISTED = 20


def counted_runs(task: Task) -> list[Run]:
    runs = task.runs.filter(is_counted=True).select_related("trace").defer("diff", "test_output")
    return list(runs.order_by("position"))


def gold_sheet(gold: Gold) -> dict[str, Any]:
    reference = gold.reference
    results = list(gold.results.select_related("judgment__expert__user").order_by("-pk")[:LISTED])
    scores = Score.objects.filter(judgment__in=[result.judgment_id for result in results], turn=None)
    given = defaultdict(list)
    for position, key, value in scores.order_by("value").values_list("run__position", "dimension__key", "value"):
        if value is not None:
            given[position, key].append(value)
    dimensions = {dimension.key: dimension for dimension in reference.rubric_version.dimensions.all()}
    expected = sorted(expected_scores(reference), key=lambda e: (e.position, dimensions[e.dimension].position))
    copies = gold.source.copies.filter(purpose=Task.Purpose.GOLD, station=Task.Station.REVIEWING).values("round")
    return {
        "task": gold.source,
        "runs": counted_runs(gold.source),
        "answer": [(e, dimensions[e.dimension].name, given[e.position, e.dimension]) for e in expected],
        "preference": describe_ranks({int(position): rank for position, rank in reference.ranks.items()}),
        "results": results,
        "serving_rounds": Round.objects.filter(pk__in=copies, status=Round.Status.OPEN).select_related("study"),
    }
