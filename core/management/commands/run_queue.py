import os
import sys
import threading
from typing import Any

from django.core.management import BaseCommand, CommandParser

from core.outbox import run_due_jobs


def _end_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):  # the pipe closes however the server ends
        pass
    os._exit(1)


class Command(BaseCommand):
    help = "Run a named queue's jobs until none is due, or until standard input closes. The embedded server starts it."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue")

    def handle(self, *args: Any, queue: str, **options: Any) -> None:
        threading.Thread(target=_end_with_parent, daemon=True).start()
        run_due_jobs(queue)
