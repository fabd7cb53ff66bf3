import os
import signal
import sys
import threading
import time
from typing import Any

from django.core.management import BaseCommand, CommandParser

from core.outbox import run_due_jobs

SECONDS_TO_TIDY_UP = 10


def _end_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):  # the pipe closes however the server ends
        pass
    os.kill(os.getpid(), signal.SIGTERM)  # the job unwinds, and so removes its temporary files
    time.sleep(SECONDS_TO_TIDY_UP)
    os._exit(1)


class Command(BaseCommand):
    help = "Run a named queue's jobs until none is due, or until standard input closes. The embedded server starts it."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("queue")

    def handle(self, *args: Any, queue: str, **options: Any) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
        threading.Thread(target=_end_with_parent, daemon=True).start()
        run_due_jobs(queue)
