import io
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from compliance.models import User
from core.errors import RuleError
from core.tables import write_csv
from experts.models import Expert
from experts.roster import TITLES, invite_all, read_roster


class Command(BaseCommand):
    help = "Invite experts from a CSV or Excel file. Prints the people as they were read, as CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file")
        parser.add_argument("--by", metavar="EMAIL", help="the manager who invites; without it, this is a preview")
        parser.add_argument("--start-at", choices=[step.value for step in Expert.APPLYING], default="screening")

    def handle(self, *_: Any, **options: Any) -> None:
        try:
            self._run(options["file"], options["by"], options["start_at"])
        except RuleError as refusal:
            raise CommandError(refusal.message, returncode=2) from None

    def _run(self, path: str, by: str | None, status: str) -> None:
        manager = User.objects.filter(email=by.lower(), is_manager=True, is_active=True).first() if by else None
        if by and manager is None:
            raise RuleError(f"No manager has the address {by!r}.")
        roster = read_roster(path)
        if roster.errors:
            raise RuleError("\n".join(["Nobody was invited.", *roster.errors]))
        invited = invite_all(actor=manager, people=roster.new, status=status) if manager else None
        table = io.StringIO()
        write_csv(table, TITLES, (person.cells() for person in roster.new))
        self.stdout.write("".join(c for c in table.getvalue() if c.isprintable() or c == "\n"))
        notes = [f"Columns that are not read: {', '.join(map(repr, roster.ignored))}."] if roster.ignored else []
        notes.append(f"{len(roster.new)} to invite: add --by EMAIL." if invited is None else f"{invited} invited.")
        self.stderr.write(" ".join([*notes, f"{len(roster.known)} already here."]), style_func=str)
