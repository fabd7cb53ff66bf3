from qa.admin import disputes, gold, reviews, rules  # noqa: F401
