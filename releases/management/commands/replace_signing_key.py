from typing import Any

from django.core.management.base import BaseCommand

from releases.services.keys import replace_key


class Command(BaseCommand):
    help = "Sign future releases with a new key. Earlier releases still verify with theirs."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"The new key's fingerprint is {replace_key().fingerprint}. Tell your clients.")
