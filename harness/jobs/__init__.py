from harness.jobs import curation  # noqa: F401
