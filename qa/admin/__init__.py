from qa.admin import disputes, exams, gold, reviews, rules  # noqa: F401
