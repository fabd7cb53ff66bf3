from experts.admin import pay, people, settings, tiers  # noqa: F401
