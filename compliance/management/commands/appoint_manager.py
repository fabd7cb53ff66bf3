from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction

from compliance.grants import store_grant
from compliance.models import Project, Role, User


class Command(BaseCommand):
    help = "Make an account a manager of a project whose own managers have all left."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("project_id", type=int)

    @transaction.atomic
    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(email=options["email"].lower()).first()
        project = Project.objects.filter(pk=options["project_id"], is_builtin=False).first()
        if user is None or project is None:
            raise CommandError(f"There is no such {'project' if user else 'account'}.", returncode=2)
        store_grant(actor=None, project=project, user=user, role=Role.MANAGER)
        self.stdout.write(f"{user.email} now manages {project}.")
