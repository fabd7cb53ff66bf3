"""A benchmark's solve rates, split by who wrote the reference, and what changed since the version before."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from harness.models import Attempt, Benchmark, BenchmarkRun

if TYPE_CHECKING:
    from stats.intervals import Interval
    from stats.solve_rates import RateChange

NO_ARM = "No known arm"


@dataclass
class Standing:
    """One arm on one benchmark. Tasks are keyed by candidate, which stays the same as the code moves."""

    run: BenchmarkRun
    counts: Counter[str] = field(default_factory=Counter)
    solved: dict[int, list[bool]] = field(default_factory=lambda: defaultdict(list))
    authors: dict[int, str] = field(default_factory=dict)

    @cached_property
    def rate(self) -> "Interval":
        from stats.solve_rates import solve_rate

        return solve_rate(self.solved)

    @cached_property
    def by_reference(self) -> dict[str, "Interval"]:
        from stats.solve_rates import solve_rate

        names = sorted({self.authors[task] for task in self.solved}, key=lambda name: (name == NO_ARM, name))
        return {
            name: solve_rate({task: tries for task, tries in self.solved.items() if self.authors[task] == name})
            for name in names
        }

    @property
    def graded(self) -> int:
        return sum(self.counts[status] for status in Attempt.GRADED)

    @property
    def void(self) -> int:
        return self.counts[Attempt.Status.VOID]

    @property
    def planned(self) -> int:
        return self.counts.total()

    @property
    def is_finished(self) -> bool:
        return 0 < self.planned == self.graded + self.void


@dataclass(frozen=True)
class Comparison:
    before: BenchmarkRun
    after: BenchmarkRun
    change: "RateChange"

    @property
    def verdict(self) -> str:
        if not self.change.is_clear:
            return "unclear"
        return "better" if (self.change.difference.estimate or 0) > 0 else "worse"


@dataclass(frozen=True)
class Results:
    standings: list[Standing]  # the best first
    comparisons: list[Comparison]
    discarded: list[BenchmarkRun]


def results_of(benchmark: Benchmark, *, for_client: bool = False) -> Results:
    """A client sees finished runs only, compared with those of shared benchmarks only."""
    from stats.solve_rates import rate_change

    runs = BenchmarkRun.objects.filter(benchmark__project=benchmark.project_id, benchmark__number__lte=benchmark.number)
    runs = runs.filter(benchmark__is_shared=True) if for_client else runs
    known = list(runs.select_related("arm", "benchmark").order_by("-benchmark__number", "pk"))
    counted = [run for run in known if not run.discard_reason]
    own = [run for run in counted if run.benchmark_id == benchmark.pk]
    pairs = [(before, run) for run in own for before in _forerunners(run, counted)]
    standings = _standings({*own, *(before for before, _ in pairs)})
    shown = [standings[run.pk] for run in own if standings[run.pk].is_finished or not for_client]
    return Results(
        sorted(shown, key=lambda standing: (not standing.is_finished, -(standing.rate.estimate or 0))),
        [
            Comparison(before, after, rate_change(standings[before.pk].solved, standings[after.pk].solved))
            for before, after in pairs
            if standings[before.pk].is_finished and standings[after.pk].is_finished
        ],
        [run for run in known if run.discard_reason and run.benchmark_id == benchmark.pk],
    )


def _forerunners(run: BenchmarkRun, newest_first: list[BenchmarkRun]) -> list[BenchmarkRun]:
    """The latest run of the arm that this one replaces, and this arm's run on the benchmark before."""
    others = [other for other in newest_first if other != run]
    latest = (next((o for o in others if o.arm_id == arm), None) for arm in (run.arm.replaces_id, run.arm_id))
    return [other for other in latest if other]


def _standings(runs: set[BenchmarkRun]) -> dict[int, Standing]:
    standings = {run.pk: Standing(run) for run in runs}
    attempts = Attempt.objects.filter(run__in=list(standings)).order_by("entry", "number")
    for run, status, task, author in attempts.values_list(
        "run", "status", "entry__task__candidate", "entry__task__reference_arm__name"
    ):
        standing = standings[run]
        standing.counts[status] += 1
        if status in Attempt.GRADED:
            standing.solved[task].append(status == Attempt.Status.SOLVED)
            standing.authors[task] = author or NO_ARM
    return standings
