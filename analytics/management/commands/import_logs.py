from datetime import date
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.http import Http404

from analytics.logs.intake import import_logs
from analytics.models import LogUpload
from compliance.models import User
from core.errors import RuleError
from traces.viewer.text import printable

FACTS = ("arm", "user", "date", "repository", "stack", "task_type", "difficulty")


class Command(BaseCommand):
    help = "Add the logs in a folder, ZIP or trace file to a project. Repeating it adds only what is new."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--project", type=int, required=True, help="The number in the address of its logs.")
        parser.add_argument("--uploader", required=True, help="The e-mail address of one of its managers or clients.")
        parser.add_argument("--folders", choices=LogUpload.Folders.values[1:], default="", help="What folders name.")
        parser.add_argument("--arm", default="", help="Its name. Without one, each trace's model decides.")
        parser.add_argument("--user", default="", help="Your own id for the user. Only a pseudonym is stored.")
        parser.add_argument("--date", type=date.fromisoformat, help="YYYY-MM-DD, for traces that hold no time.")
        for name in ("--repository", "--stack", "--task-type"):
            parser.add_argument(name, default="")
        parser.add_argument("--difficulty", type=int, help="From 1 to 5, as judged before the agent acted.")

    def handle(self, **options: Any) -> None:
        if not options["path"].exists():
            raise CommandError(f"There is no {options['path']}.", returncode=2)
        try:
            done = import_logs(
                actor=User.objects.get(email=options["uploader"].lower()),
                project_id=options["project"],
                path=options["path"],
                folders=options["folders"],
                progress=lambda so_far: self.stderr.write(
                    f"Read {so_far.files_read:,} of {so_far.file_count:,} files."
                ),
                **{name: options[name] for name in FACTS},
            )
        except (User.DoesNotExist, Http404):
            raise CommandError("That uploader has no such project.", returncode=2) from None
        except RuleError as refusal:
            raise CommandError(refusal.message, returncode=2) from None
        for problem in done.problems:
            self.stderr.write(printable(f"{problem['file']}: {problem['message']}"))
        if done.upload.error:
            raise CommandError(done.upload.error, returncode=2)
        self.stdout.write(
            f"Added {done.added:,}. Continued: {done.continued:,}. Already there: {done.duplicates:,}. "
            f"Problems: {done.problem_count:,}."
        )
        if not done.added + done.continued + done.duplicates:
            raise CommandError("No file could be read.", returncode=2)
