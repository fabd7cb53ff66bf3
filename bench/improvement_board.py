"""Times a Net Improvement Rate board over many logs, and checks that new logs do not re-read old ones.

python -m bench.improvement_board [--logs N] [--arms N] [--database URL]

The first and last 1,000 logs are files that go through the real intake. The rest are simulated rows of signals, which
are all that a board reads. Exits with 1 past 30 s or 1 GB, or if an old trace is read or mined again.
"""

import argparse
import multiprocessing
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from scipy import special

from bench.throwaway import start_throwaway

FILES, USERS = 1000, 2000
MOST_SECONDS, MOST_MEGABYTES = 30, 1000


@contextmanager
def timed(label: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{label}: {time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s of CPU)", flush=True)


def import_files(project: Any, manager: Any, seed: int, label: str) -> int:
    """Returns how many queries read a stored trace's steps."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext
    from django.utils import timezone

    from analytics.logs.intake import import_logs
    from jurybox.demo.daily_use import conversation, write_logs

    chance, names = Random(seed), list(project.arms.values_list("name", flat=True))
    traces = (conversation(chance, timezone.now(), skill=0, difficulty=3) for _ in range(FILES))
    with tempfile.TemporaryDirectory() as folder:
        write_logs(Path(folder), ((t, [chance.choice(names), f"user-{chance.randrange(200)}", 3, ""]) for t in traces))
        with CaptureQueriesContext(connection) as queries, timed(label):
            added = import_logs(actor=manager, project_id=project.pk, path=Path(folder)).added
    if added != FILES:
        sys.exit(f"Only {added} of {FILES} files were added.")
    return sum(bool(re.match(r'SELECT .*"traces_step', query["sql"], re.S)) for query in queries)


def add_rows(project: Any, count: int) -> None:
    """Every signal is partly unscored and every feature varies, which is the most work that a board can get."""
    from django.utils import timezone

    from analytics.models import MinedTrace
    from analytics.signals.definitions import DEFINITIONS_VERSION, Signal

    generator, arms, today = np.random.default_rng(0), list(project.arms.order_by("pk")), timezone.now().date()
    skills, classifier = np.linspace(0.4, -0.4, len(arms)), project.mined_traces.first().classifier_version

    def row() -> MinedTrace:
        difficulty, (user, day, length, *levels) = generator.integers(1, 6), generator.integers(0, USERS, 8).tolist()
        arm = np.argmax(skills * (difficulty - 3) + generator.gumbel(size=len(arms)))
        passed = generator.random(len(Signal)) < special.expit(skills[arm] - 0.7 * (difficulty - 3))
        values = np.where(generator.random(len(Signal)) < 0.2, None, passed.astype(float))
        return MinedTrace(
            project=project, arm=arms[arm], user=f"{user:016}", date=today - timedelta(day % 90),
            category=MinedTrace.Category.values[levels[0] % 3], language=("en", "zh", "other")[levels[1] % 3],
            repository=f"repository-{levels[2] % 50}", stack=f"stack-{levels[3] % 8}", task_type=f"t{levels[4] % 8}",
            prompt_length=length, prompt_has_code=length % 2, difficulty=int(difficulty),
            definitions_version=DEFINITIONS_VERSION, classifier_version=classifier,
            **dict(zip(Signal, values, strict=True)),
        )  # fmt: skip

    for start in range(0, count, 5000):
        MinedTrace.objects.bulk_create(row() for _ in range(min(5000, count - start)))


def time_board(folder: Path, database: str, project_id: int) -> None:
    """Runs in a new process, so that its memory is the board's."""
    start_throwaway(folder, database)
    from django.test import Client, override_settings
    from django.urls import reverse

    from analytics.improvement.boards import current_board, update_board
    from analytics.improvement.question import Question
    from compliance.models import Project

    project, question = Project.objects.get(pk=project_id), Question("adjusted")
    began = time.perf_counter()
    with timed("The board"):
        current_board(project, question)
        update_board(project.stored_boards.get().pk)
        figures = current_board(project, question).figures
    seconds = time.perf_counter() - began
    # The peak in `resource` would include the parent's.
    megabytes = int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024
    assert figures
    ranked = sum(bool(arm["rank"]) for arm in figures["arms"])
    print(f"  {figures['logs']:,} logs, {ranked} ranked arms, {len(figures['features'])} features, {megabytes:.0f} MB")

    browser, times = Client(), []
    browser.force_login(project.grants.get().user)
    with override_settings(ALLOWED_HOSTS=["testserver"]):
        for _ in range(9):
            began = time.perf_counter()
            assert "comes first" in browser.get(reverse("improvement_board", args=[project_id])).text
            times.append(time.perf_counter() - began)
    print(f"Its page, once stored: {1000 * statistics.median(times):.0f} ms")
    sys.exit(seconds > MOST_SECONDS or megabytes > MOST_MEGABYTES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--logs", type=int, default=100_000)
    parser.add_argument("--arms", type=int, default=5)
    parser.add_argument("--database", default="", help="An empty PostgreSQL database. Without it, SQLite.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        start_throwaway(Path(folder), options.database)
        from django.core.management import call_command
        from django.utils import timezone

        from tests import factories

        call_command("migrate", verbosity=0)
        manager = factories.make_manager()
        project = factories.make_project(manager)
        for _ in range(options.arms):
            factories.make_arm(project)
        import_files(project, manager, 1, f"{FILES:,} files into an empty project")
        add_rows(project, options.logs - 2 * FILES)
        before = timezone.now()
        reads = import_files(project, manager, 2, f"{FILES:,} files beside {options.logs - FILES:,} logs")
        mined_again = project.mined_traces.filter(mined_at__gte=before).count() - FILES
        print(f"  {reads} reads of stored steps, {mined_again} old logs mined again", flush=True)
        arguments = (Path(folder), options.database, project.pk)
        board = multiprocessing.get_context("spawn").Process(target=time_board, args=arguments)
        board.start()
        board.join()
    sys.exit(bool(reads or mined_again or board.exitcode))


if __name__ == "__main__":
    main()
