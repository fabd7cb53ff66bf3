"""What the admin's and the portal's pages show of a benchmark."""

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, Any

from analytics.charts import intervals
from harness.benchmarks.results import NO_ARM, Results, results_of
from harness.models import Attempt, Benchmark, BenchmarkTask
from harness.queue import sandbox_problem

if TYPE_CHECKING:
    from stats.intervals import Interval

MOST_TASKS_SHOWN = 200


def _rate(rate: "Interval | None") -> dict[str, Any] | None:
    if rate is None or rate.estimate is None:
        return None
    span = rate.reason if rate.low is None else f"{rate.low:.0%} to {rate.high:.0%}"
    return {"estimate": f"{rate.estimate:.0%}", "span": span, "tasks": rate.n}


def _points(share: float | None) -> str:
    points = round(100 * (share or 0))
    return f"{points:+}".replace("-", "−") if points else "0"


def _chart(results: Results) -> str:
    ranked = [each for each in results.standings if each.is_finished and each.rate.low is not None]
    rows = [
        {"place": place, "label": each.run.arm.name, "series": 0, "tone": "brand"}
        | {"estimate": each.rate.estimate, "low": each.rate.low, "high": each.rate.high}
        for place, each in enumerate(ranked)
    ]
    title = "The solve rate of each arm, with its 95% interval"
    return intervals(rows, title=title, axis="Solve rate", domain=[0, 1], style="%") if rows else ""


def results_context(benchmark: Benchmark, *, for_client: bool = False) -> dict[str, Any]:
    results = results_of(benchmark, for_client=for_client)
    authors = sorted({name for each in results.standings for name in each.by_reference}, key=lambda n: (n == NO_ARM, n))
    return {
        "benchmark": benchmark,
        "results": results,
        "chart": _chart(results),
        "authors": authors if authors != [NO_ARM] else [],
        "standings": [
            (each, _rate(each.rate), [_rate(each.by_reference.get(name)) for name in authors])
            for each in results.standings
        ],
        "comparisons": [
            (
                each,
                *map(
                    _points, (each.change.difference.estimate, each.change.difference.low, each.change.difference.high)
                ),
            )
            for each in results.comparisons
        ],
    }


def staff_context(benchmark: Benchmark) -> dict[str, Any]:
    context = results_context(benchmark)
    standings = context["results"].standings
    entries = list(
        benchmark.entries.order_by("pk").values("pk", "status", "reason", "task__candidate", "task__candidate__title")
    )
    kept = [entry for entry in entries if entry["status"] == BenchmarkTask.Status.KEPT]
    attempts = Attempt.objects.filter(entry__in=[entry["pk"] for entry in kept[:MOST_TASKS_SHOWN]])
    cells = defaultdict(list)
    for attempt in attempts.only("run", "entry", "number", "status").order_by("number"):
        cells[attempt.entry_id, attempt.run_id].append(attempt)
    exports = list(benchmark.exports.order_by("format"))
    is_busy = (
        benchmark.status == Benchmark.Status.CHECKING
        or any(each.planned and not each.is_finished for each in standings)
        or any(export.status == "building" for export in exports)
    )
    void = Attempt.objects.filter(run__benchmark=benchmark, run__discard_reason="", status=Attempt.Status.VOID)
    return context | {
        "task_count": len(kept),
        "considered": len(entries),
        "checked": sum(entry["status"] != BenchmarkTask.Status.CHECKING for entry in entries),
        "left_out": [entry for entry in entries if entry["status"] == BenchmarkTask.Status.LEFT_OUT],
        "grid": [(entry, [cells[entry["pk"], each.run.pk] for each in standings]) for entry in kept[:MOST_TASKS_SHOWN]],
        "void_causes": Counter(void.values_list("problem", flat=True)).most_common(3),
        "exports": exports,
        "is_busy": is_busy,
        "sandbox_problem": sandbox_problem() if is_busy else None,
    }
