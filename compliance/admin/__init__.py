from compliance.admin import people, projects, records  # noqa: F401
