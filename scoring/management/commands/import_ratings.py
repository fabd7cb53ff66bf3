from argparse import FileType
from collections import defaultdict
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.http import Http404
from django.urls import reverse

from compliance.access import access_project
from compliance.models import Role, User
from core.errors import RuleError
from experts.models import LEVELS, Stack
from scoring.models import RatingImport
from scoring.moving_in.checking import check_file, report_of
from scoring.moving_in.services import DEFAULT_ARM, DEFAULT_DIFFICULTY
from scoring.moving_in.storing import store_round


def choices_of(options: dict[str, Any]) -> dict[str, dict[str, str]]:
    choices = defaultdict[str, dict[str, str]](dict)
    for text in options["scale"]:
        question, _, scale = text.rpartition("=")
        choices[question or "*"]["scale"] = scale
    for text in options["dimension"]:
        question, _, dimension = text.rpartition("=")
        if not question:
            raise RuleError("Write --dimension as QUESTION=NAME.")
        choices[question]["dimension"] = dimension
    for question in options["skip"]:
        choices[question]["dimension"] = ""
    return dict(choices)


class Command(BaseCommand):
    help = "Import Label Studio's JSON export or a ratings table as a round, all or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        many: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument("file", type=FileType("rb"))
        parser.add_argument("--project", type=int, required=True, help="The number in the address of its page.")
        parser.add_argument("--manager", required=True, help="The e-mail address of one of its managers.")
        parser.add_argument("--study", required=True, help="A new name, or that of an earlier import.")
        parser.add_argument("--stack", required=True, help="For every task.")
        parser.add_argument("--difficulty", type=int, choices=LEVELS, default=DEFAULT_DIFFICULTY)
        parser.add_argument("--arm", default=DEFAULT_ARM, help="What was rated, if the file names no model.")
        parser.add_argument("--scale", **many, metavar="[QUESTION=]SCALE", help='"0-10" or "Bad,Fair,Good". Else 1-5.')
        parser.add_argument("--dimension", **many, metavar="QUESTION=NAME", help="Give a question another name.")
        parser.add_argument("--skip", **many, metavar="QUESTION", help="Leave a question out.")
        parser.add_argument("--preview", action="store_true", help="Show what was read, and store nothing.")

    def handle(self, **options: Any) -> None:
        try:
            self.run(options)
        except (User.DoesNotExist, Http404):
            raise CommandError("That manager has no such project.", returncode=2) from None
        except Stack.DoesNotExist:
            known = ", ".join(Stack.objects.values_list("name", flat=True))
            raise CommandError(f"There is no such stack. Use one of: {known}.", returncode=2) from None
        except RuleError as refusal:
            raise CommandError(refusal.message, returncode=2) from None

    def run(self, options: dict[str, Any]) -> None:
        actor = User.objects.get(email=options["manager"].lower())
        wanted = RatingImport(
            project=access_project(actor, options["project"], Role.MANAGER),
            started_by=actor,
            study_name=options["study"].strip(),
            arm_name=options["arm"].strip() or DEFAULT_ARM,
            stack=Stack.objects.get(name__iexact=options["stack"]),
            difficulty=options["difficulty"],
            choices=choices_of(options),
        )
        with options["file"] as file:
            checked = check_file(file, wanted)
        report = wanted.report = report_of(checked)
        if report["errors"]:
            more = [f"And {report['more_errors']:,} more."] * bool(report["more_errors"])
            raise RuleError("\n".join(["Nothing was imported.", *report["errors"], *more]))
        for note in report["notes"]:
            self.stderr.write(note, str)
        counts = ("tasks", "judgments", "scores", "preferences")
        self.stdout.write(f"From {report['source']}: " + ", ".join(f"{report[name]:,} {name}" for name in counts) + ".")
        self.stdout.write(f"Arms: {', '.join(map(repr, report['arms']))}. Raters: {report['rater_count']:,}.")
        for name, scale in checked.scales.items():
            self.stdout.write(f"Dimension {name!r}: {', '.join(map(repr, scale.labels))}")
        if options["preview"]:
            for row in report["sample"]:
                self.stdout.write(f"Task {row['task']!r} by {row['rater']!r}: {row['answers']!r}")
        else:
            round = store_round(actor=actor, wanted=wanted, checked=checked)
            self.stdout.write(f"Imported as {round}, at {reverse('round_board', args=[round.pk])}")
