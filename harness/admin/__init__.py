from harness.admin import agents, curation, workflows  # noqa: F401
