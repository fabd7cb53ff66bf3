from typing import Any

from django.core.management.commands import flush

from core import frozen


class Command(flush.Command):
    """Django's `flush`, with the triggers on frozen rows lifted while it runs."""

    def handle(self, **options: Any) -> None:
        frozen.drop_triggers(using=options["database"])
        try:
            super().handle(**options)
        finally:
            frozen.create_triggers(using=options["database"])
