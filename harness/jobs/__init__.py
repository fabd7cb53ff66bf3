from harness.jobs import benchmarks, curation, workflows  # noqa: F401
