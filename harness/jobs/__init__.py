from harness.jobs import curation, workflows  # noqa: F401
