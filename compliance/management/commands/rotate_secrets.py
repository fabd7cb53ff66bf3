from typing import Any

from django.core.management.base import BaseCommand, CommandError

from compliance.rotation import rotate_secrets


class Command(BaseCommand):
    help = "Encrypt every stored secret under JURYBOX_SECRET_KEY, so that JURYBOX_OLD_SECRET_KEYS can be dropped."

    def handle(self, *args: Any, **options: Any) -> None:
        rotation = rotate_secrets()
        for model, count in sorted(rotation.rotated.items()):
            self.stdout.write(f"{count:>6} {model}")
        if rotation.unreadable:
            rows = ", ".join(rotation.unreadable)
            raise CommandError(
                f"No known key opens {rows}. Add its key to JURYBOX_OLD_SECRET_KEYS, and run this again."
            )
        self.stdout.write("Every secret is now under the current key.")
