from scoring.admin import judgments, rubrics  # noqa: F401
