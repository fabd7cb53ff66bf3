from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate

STARTER_STACKS = ["Python", "JavaScript and TypeScript", "Java and Kotlin", "Go", "Rust", "C and C++", "Other"]
# Tier, years, exam score, accepted judgments, quality. A starting point for managers to edit, not a finding.
STARTER_RULES = [(1, 0, 0, 0, 0), (2, 2, 70, 0, 60), (3, 5, 80, 0, 70), (4, 7, 80, 50, 80), (5, 10, 80, 150, 85)]


def add_starter_rows(*, apps: Any = None, **_: Any) -> None:
    """A new installation can take a task at once."""
    from django.apps import apps as installed

    try:
        stack, rule = ((apps or installed).get_model("experts", name) for name in ("Stack", "TierRule"))
    except LookupError:  # migrated back to before the table
        return
    if not stack.objects.exists():
        stack.objects.bulk_create(stack(name=name) for name in STARTER_STACKS)
    if not rule.objects.exists():
        names = ("level", "min_years", "min_exam", "min_accepted", "min_quality")
        rule.objects.bulk_create(rule(**dict(zip(names, values, strict=True))) for values in STARTER_RULES)


class ExpertsConfig(AppConfig):
    name = "experts"
    verbose_name = "Workforce"

    def ready(self) -> None:
        from compliance.audit_search import people_paths

        people_paths["experts.expert"] = "expert__pk"
        post_migrate.connect(add_starter_rows, sender=self)
