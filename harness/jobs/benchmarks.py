from harness.benchmarks import trace_context  # noqa: F401 (it registers its provider)
from harness.services import attempts, benchmark_exports, benchmarks  # noqa: F401 (they register their jobs)
