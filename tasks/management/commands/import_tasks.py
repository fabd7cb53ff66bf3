from argparse import FileType
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.http import Http404

from compliance.models import User
from core.errors import RuleError
from experts.models import LEVELS, Stack
from tasks.access import access_round
from tasks.importing.checking import check_table
from tasks.importing.storing import store_tasks


class Command(BaseCommand):
    help = "Import tasks from CSV, Excel or JSONL into a round, all or nothing. Repeating it adds nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("table", type=FileType("rb"))
        parser.add_argument("--round", type=int, required=True, help="The number in the address of the round's board.")
        parser.add_argument("--manager", required=True, help="The e-mail address of a manager of its project.")
        parser.add_argument("--traces", type=FileType("rb"), help="A ZIP of the files that the table names.")
        parser.add_argument("--stack", help="For rows that name none.")
        parser.add_argument("--difficulty", type=int, choices=LEVELS, help="For rows that give none.")
        parser.add_argument("--preview", action="store_true", help="Show the first tasks as read, and store nothing.")

    def handle(self, **options: Any) -> None:
        try:
            self.run(**options)
        except (User.DoesNotExist, Http404):
            raise CommandError("That manager has no such round.", returncode=2) from None
        except Stack.DoesNotExist:
            raise CommandError("There is no such stack.", returncode=2) from None
        except RuleError as refusal:
            raise CommandError(refusal.message, returncode=2) from None

    def run(self, **options: Any) -> None:
        actor = User.objects.get(email=options["manager"].lower())
        round = access_round(actor, options["round"])
        stack = Stack.objects.get(name__iexact=options["stack"]) if options["stack"] else None
        files = options["table"], options["traces"]
        with check_table(actor, round, *files, stack=stack, difficulty=options["difficulty"]) as checked:
            report = checked.report
            if report.errors:
                raise RuleError("\n".join(["Nothing was imported.", *report.errors]))
            if report.ignored:
                self.stderr.write(f"Columns that are not read: {', '.join(map(repr, report.ignored))}")
            if options["preview"]:
                for task in report.sample:
                    self.stdout.write(repr({name: value for name, value in task.items() if name != "line"}))
                added = f"Would add {report.new:,}"
            else:
                added = f"Added {store_tasks(actor=actor, round_id=round.pk, checked=checked):,}"
        self.stdout.write(f"{added}. Already in the round: {report.known:,}. Repeated rows: {report.repeated:,}.")
