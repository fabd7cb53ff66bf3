from harness.admin import agents, benchmarks, curation, workflows  # noqa: F401
