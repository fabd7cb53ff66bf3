from harness.services import attempts, benchmark_exports, benchmarks  # noqa: F401 (they register their jobs)
