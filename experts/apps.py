from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate

STARTER_STACKS = ["Python", "JavaScript and TypeScript", "Java and Kotlin", "Go", "Rust", "C and C++", "Other"]


def add_starter_stacks(*, apps: Any = None, **_: Any) -> None:
    """A new installation can take a task at once."""
    from django.apps import apps as installed

    try:
        stack = (apps or installed).get_model("experts", "Stack")
    except LookupError:  # migrated back to before the table
        return
    if not stack.objects.exists():
        stack.objects.bulk_create(stack(name=name) for name in STARTER_STACKS)


class ExpertsConfig(AppConfig):
    name = "experts"
    verbose_name = "Workforce"

    def ready(self) -> None:
        post_migrate.connect(add_starter_stacks, sender=self)
