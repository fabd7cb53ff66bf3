from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from compliance.models import User
from core.errors import RuleError


class AccountCommand(BaseCommand):
    """An operator's command about one account."""

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def act_on(self, user: User) -> str:
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> str:
        user = User.objects.filter(email=options["email"].strip().lower()).first()
        if user is None:
            raise CommandError("There is no such account.", returncode=2)
        try:
            return self.act_on(user)
        except RuleError as refusal:
            raise CommandError(refusal.message, returncode=2) from None
