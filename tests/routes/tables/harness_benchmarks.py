from harness.models import Attempt, Benchmark, BenchmarkExport
from tests.harness.benchmarks import arm_running, make_curated, make_frozen, make_run
from tests.routes.entries import MARKER, SIGNED_IN, Route, Row

STAFF = {"manager", "auditor"}
READERS = STAFF | {"client"}


def build(world):
    world.benchmark = make_frozen(
        world.project, [make_curated(world.project, title=MARKER)], note=MARKER, is_shared=True
    )
    world.benchmark_run = make_run(world.benchmark, arm_running(world.project, name=f"Benchmarked {MARKER}"), "SUV")
    world.benchmark_attempt = world.benchmark_run.attempts.first()
    BenchmarkExport.objects.create(benchmark=world.benchmark, format="harbor")


def benchmark(world):
    return [world.benchmark.pk]


def export(world):
    return [world.benchmark.pk, "harbor"]


def attempt(world):
    return [world.benchmark_attempt.pk]


ROUTES = {
    "benchmark_attempt": Route(STAFF, attempt),
    "benchmark_attempt_part": Route(STAFF, attempt),
    "download_benchmark": Route({"manager"}, export),
    "portal_benchmarks": Route(READERS, lambda world: [world.project.pk]),
    "portal_benchmark": Route(READERS, lambda world: [world.project.pk, world.benchmark.number]),
    "api_arm_agent": Route(STAFF, lambda world: [world.benchmark_run.arm_id]),
    "api_benchmarks": Route(SIGNED_IN),
    "api_benchmark": Route(READERS, benchmark),
    "api_benchmark_tasks": Route(STAFF, benchmark),
    "api_benchmark_runs": Route({"manager"}, benchmark, "post"),
    "api_retry_benchmark": Route({"manager"}, benchmark, "post"),
    "api_benchmark_results": Route(READERS, benchmark),
    "api_benchmark_attempts": Route(STAFF, benchmark),
    "api_benchmark_export": Route(STAFF, export),
    "api_download_benchmark": Route({"manager"}, export),
    "api_discard_benchmark_run": Route({"manager"}, lambda world: [world.benchmark_run.pk], "post"),
    "api_benchmark_attempt": Route(STAFF, attempt),
}
ROWS = {Benchmark: Row(lambda world: world.benchmark), Attempt: Row(lambda world: world.benchmark_attempt)}
