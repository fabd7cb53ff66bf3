from harness.admin import agents, curation  # noqa: F401
