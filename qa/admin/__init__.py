from qa.admin import gold, reviews, rules  # noqa: F401
