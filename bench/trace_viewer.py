"""Uploads a generated trace of 100 MB and 10,000 steps through the run sheet, then opens it as a blind reviewer.

Exits 1 if the workbench takes 200 ms or 300 KB, or if the last step cannot be opened and labelled.
Run it from the project's root: python -m bench.trace_viewer
"""

import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django

from bench.trace_reading import STEPS, write_trace

MOST_MILLISECONDS = 200
MOST_KILOBYTES = 300


def measure(name: str, request: Callable[[], Any], repeats: int = 9) -> tuple[float, Any]:
    """Print the times and the size. Returns the median in milliseconds, and the last answer."""
    wall, cpu = [], []
    for _ in range(repeats):
        started, cpu_started = time.perf_counter(), time.process_time()
        response = request()
        wall.append(1000 * (time.perf_counter() - started))
        cpu.append(1000 * (time.process_time() - cpu_started))
    median = statistics.median(wall)
    size = f", {len(response.content) / 1000:,.0f} KB" if response else ""
    print(f"{name}: {median:,.0f} ms ({statistics.median(cpu):,.0f} ms of CPU; first {wall[0]:,.0f} ms){size}")
    return median, response


def seat_a_reviewer(path: Path) -> Any:
    from django.core.files import File

    from core.outbox import run_due_jobs
    from tasks.services import claims, run_uploads
    from tests import factories
    from tests.judging import judge

    round = factories.make_round(factories.make_project(factories.make_manager()))
    factories.make_task(round, with_traces=False)
    owner = factories.make_expert(round).user
    ownership = claims.claim_seat(actor=owner)
    with path.open("rb") as stream:
        run_uploads.report_run(actor=owner, assignment_id=ownership.pk, position=1, trace=File(stream))
    measure(f"Read, redact and store {path.stat().st_size / 1e6:.0f} MB", run_due_jobs, 1)
    judge(ownership)
    return claims.claim_seat(actor=factories.make_expert(round).user)


def run(path: Path) -> bool:
    from django.urls import reverse

    from scoring.models import StepLabel
    from tests.factories import browser_for
    from tests.judging import judge

    review = seat_a_reviewer(path)
    browser = browser_for(review.expert.user)
    browser.get(reverse("expert_home"))  # a server has loaded its routes before anyone opens a trace

    def part(**query: Any) -> Any:
        return browser.get(reverse("workbench_trace", args=[review.pk, "A"]), query)

    milliseconds, page = measure("First screen", lambda: browser.get(reverse("workbench", args=[review.pk])))
    _, last = measure("Jump to the last step", lambda: part(part="steps", step=STEPS))
    measure("Touched files", lambda: part(part="files"))
    measure("Search all of it", lambda: part(part="search", text=f"Simulated request {STEPS - 10}"), 3)
    judge(review, labels=lambda run: {STEPS: "good"})
    is_reached = f'data-step="{STEPS}"' in last.text and StepLabel.objects.filter(step=STEPS).exists()
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"Step {STEPS:,} opened and labelled: {'yes' if is_reached else 'no'}. Peak memory: {memory:.0f} MB")
    print(f"Target for the first screen: under {MOST_MILLISECONDS} ms and {MOST_KILOBYTES} KB")
    is_light = 'data-step="1"' in page.text and len(page.content) < 1000 * MOST_KILOBYTES
    return is_reached and is_light and milliseconds < MOST_MILLISECONDS


def main() -> int:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.test import utils

    utils.setup_test_environment()
    databases = utils.setup_databases(verbosity=0, interactive=False, serialized_aliases=())
    try:
        with tempfile.TemporaryDirectory() as folder:
            write_trace(Path(folder, "session.jsonl"))
            return int(not run(Path(folder, "session.jsonl")))
    finally:
        utils.teardown_databases(databases, verbosity=0)


if __name__ == "__main__":
    sys.exit(main())
