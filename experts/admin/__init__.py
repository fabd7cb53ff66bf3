from experts.admin import people  # noqa: F401
