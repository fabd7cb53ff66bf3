"""Times a backup and its restore, and takes their peak memory. It needs Linux.

    python bench/backup.py [--events 300000] [--file-mb 500] [--database postgres://...]

The installation is on SQLite, with that many sealed audit events and one file of random bytes. It is restored to
SQLite, or to the database named, which must be empty. The restore's time includes its check of the audit chain.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from throwaway import start_throwaway

from jurybox.cli.installation import migrate


def fill(folder: Path, events: int, file_mb: int) -> None:
    start_throwaway(folder)
    from django.core.files import File

    from compliance import audit
    from compliance.models import AuditEvent
    from tests import factories

    migrate()
    manager = factories.make_manager()
    task = factories.make_task(factories.make_round(factories.make_project(manager)))
    with tempfile.TemporaryFile() as content:
        content.writelines(os.urandom(1_000_000) for _ in range(file_mb))
        task.snapshot.save("snapshots/large.zip", File(content))
    for first in range(0, events, 10_000):
        numbers = range(first, min(first + 10_000, events))
        rows = (AuditEvent(action="trace.read", actor=manager, target_id=n, details={"steps": n}) for n in numbers)
        AuditEvent.objects.bulk_create(rows)
    audit.seal()


def measure(*arguments: object, **variables: str) -> None:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("JURYBOX_")}
    started = time.monotonic()
    command = subprocess.Popen([sys.executable, "-m", "jurybox", *map(str, arguments)], env=inherited | variables)
    _, status, used = os.wait4(command.pid, 0)
    if status:
        sys.exit(f"The {arguments[0]} failed.")
    wall, cpu = time.monotonic() - started, used.ru_utime + used.ru_stime
    print(f"{arguments[0]}: {wall:.1f} s ({cpu:.1f} s of CPU), in {used.ru_maxrss / 1000:.0f} MB of memory")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--events", type=int, default=300_000)
    parser.add_argument("--file-mb", type=int, default=500)
    parser.add_argument("--database", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In a child, since a process's peak memory starts from that of the one that started it.
        if not (child := os.fork()):
            fill(folder / "original", options.events, options.file_mb)
            os._exit(0)
        os.waitpid(child, 0)
        measure("backup", folder / "backup.zip", "--data-dir", folder / "original")
        measure("restore", folder / "backup.zip", "--data-dir", folder / "new", JURYBOX_DATABASE_URL=options.database)
