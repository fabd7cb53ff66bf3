from harness.admin import agents  # noqa: F401
