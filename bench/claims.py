"""Claims and submits over HTTP, against a throw-away production stack with two web processes and a worker.

    python bench/claims.py --tasks 100000 [--finished 0.99] [--embedded] [--json]

It needs PostgreSQL's and Redis's programs, unless `--embedded` has it run `jurybox serve` on SQLite instead.
A cycle is one claim and one submit of a judgment with its reasons. Three
experts first work alone, in turn: an ordinary one, one far ahead of the others, and one who qualifies for 1% of the
tasks. Then the whole crowd works at once, while the worker seals the audit log, checks judgments and settles tasks.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from random import Random
from typing import Any
from urllib.request import ProxyHandler, build_opener

from throwaway import join_stack, start_throwaway

sys.path.append(str(Path(__file__).parents[1]))
from deploy.stack import HOST, JURYBOX, Stack, free_ports
from jurybox.cli.installation import migrate

WORDS = [f"{a}{b}{c}" for a in "bdfgklmnprst" for b in "aeiou" for c in ("ck", "ft", "ld", "mp", "nt", "st")]
UNTHROTTLED = 1_000_000
IDLE_SECONDS = 15
SOLO_CYCLES = 200
WARM_UP_CYCLES = 10
chance = Random(1)


def judgment(dimensions: list[str]) -> dict[str, Any]:
    scores = {key: {"value": chance.choice((3, 3, 4))} for key in dimensions}
    return {
        "answers": {"runs": {"A": {"scores": scores, "reason": " ".join(chance.choices(WORDS, k=30))}}},
        "active_seconds": 600,
    }


@dataclass
class Shift:
    """What some experts did between two moments."""

    port: int
    dimensions: list[str]
    claims: list[float] = field(default_factory=list)
    submits: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def work(self, token: str, cycles: int = sys.maxsize, until: float = float("inf")) -> None:
        connection = HTTPConnection(HOST, self.port, timeout=120)
        for _ in range(cycles):
            claimed = time.monotonic() < until and self._post(connection, token, "claims/", {}, self.claims)
            if claimed is False or (claimed and not claimed["assignment"]):
                break
            if claimed:
                path = f"assignments/{claimed['assignment']['id']}/submit/"
                self._post(connection, token, path, judgment(self.dimensions), self.submits)
        connection.close()

    def _post(self, connection: HTTPConnection, token: str, path: str, body: Any, times: list[float]) -> Any:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        start = time.perf_counter()
        try:
            connection.request("POST", f"/api/v1/{path}", json.dumps(body).encode(), headers)
            answer = connection.getresponse()
            content = answer.read()
        except (OSError, HTTPException) as error:
            connection.close()
            return self.errors.append(type(error).__name__)
        if answer.status >= 300:
            return self.errors.append(f"{answer.status} {content[:200].decode()}")
        times.append(time.perf_counter() - start)
        return json.loads(content)


def p95_ms(seconds: list[float]) -> float | None:
    return round(1000 * sorted(seconds)[int(0.95 * len(seconds))], 1) if seconds else None


def count_queries(token: str, dimensions: list[str]) -> dict[str, int]:
    """Of whole requests, with the token's look-up and without BEGIN and COMMIT."""
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    logging.disable(logging.INFO)  # this process would print a line for each request
    client, counts = Client(headers={"Authorization": f"Bearer {token}"}, SERVER_NAME=HOST), {}

    def post(name: str, path: str, body: Any) -> Any:
        with CaptureQueriesContext(connection) as queries:
            answer = client.post(f"/api/v1/{path}", body, "application/json")
        counts[f"{name}_queries"] = sum(query["sql"] not in ("BEGIN", "COMMIT") for query in queries)
        return answer.json()

    for _ in range(2):  # an expert's first claim in a round also makes their counter
        held = post("claim", "claims/", {})["assignment"]
        post("submit", f"assignments/{held['id']}/submit/", judgment(dimensions))
    return counts


def wait_for_jobs() -> None:
    from core.models import Job

    while Job.objects.filter(status=Job.Status.PENDING, name="core.events.deliver").exists():
        time.sleep(0.2)


def overfilled_tasks(seats: int) -> int:
    """With more counted judgments than seats, or two from one expert."""
    from django.db.models import Count

    from scoring.models import Judgment
    from tasks.models import Seat

    judged = list(Judgment.objects.counted().values_list("task", "expert"))
    doubts = Seat.objects.filter(reason=Seat.Reason.DOUBT).values_list("task").annotate(Count("pk"))
    added, by_task = dict(doubts), Counter(task for task, _ in judged)
    twice = {task for (task, _), count in Counter(judged).items() if count > 1}
    return len(twice | {task for task, count in by_task.items() if count > seats + added.get(task, 0)})


@contextmanager
def production(options: argparse.Namespace) -> Iterator[tuple[int, Any, dict[str, Any]]]:
    """The port, the crowd, and any figures of this mode's own."""
    with Stack(durable=False, settings={"API_REQUESTS_PER_MINUTE": UNTHROTTLED}) as stack:
        stack.stop("beat")  # so that no job sees half a round
        join_stack(stack.environment)
        from claims_round import open_round

        crowd = open_round(options.tasks, options.experts, options.finished)
        stack.start("beat")
        yield stack.ports[0], crowd, {}


@contextmanager
def embedded(options: argparse.Namespace) -> Iterator[tuple[int, Any, dict[str, Any]]]:
    with tempfile.TemporaryDirectory() as folder:
        start_throwaway(Path(folder))
        from claims_round import open_round

        migrate()
        crowd, [port] = open_round(options.tasks, options.experts, options.finished), free_ports(1)
        environment = os.environ | {"JURYBOX_API_REQUESTS_PER_MINUTE": str(UNTHROTTLED)}
        with subprocess.Popen([*JURYBOX, "serve", f"--port={port}"], env=environment, stdout=sys.stderr) as server:
            try:
                time.sleep(IDLE_SECONDS)
                with build_opener(ProxyHandler({})).open(f"http://{HOST}:{port}/accounts/login/"):
                    status = dict(
                        line.split(":", 1) for line in Path(f"/proc/{server.pid}/status").read_text().splitlines()
                    )
                yield port, crowd, {"idle_mb": round(int(status["VmRSS"].split()[0]) * 1024 / 1e6)}
            finally:
                server.terminate()


def measure(port: int, crowd: Any, options: argparse.Namespace) -> dict[str, Any]:
    from claims_round import SEATS

    from core.models import Job

    figures: dict[str, Any] = {"tasks": options.tasks, **count_queries(crowd.tokens[0], crowd.dimensions)}
    shifts = {name: Shift(port, crowd.dimensions) for name in ("warm_up", "narrow", "ahead", "solo", "crowd")}
    with ThreadPoolExecutor(options.experts) as pool:
        share = options.tasks * (1 - options.finished) / 100  # a small round must last for the crowd
        list(pool.map(lambda token: shifts["warm_up"].work(token, int(min(WARM_UP_CYCLES, share))), crowd.tokens))
        for name, token in (("narrow", crowd.narrow), ("ahead", crowd.ahead), ("solo", crowd.tokens[0])):
            wait_for_jobs()
            shifts[name].work(token, int(min(SOLO_CYCLES, 10 * share)))
            figures[f"{name}_claim_p95_ms"] = p95_ms(shifts[name].claims)
        wait_for_jobs()
        start = time.monotonic()
        list(pool.map(lambda token: shifts["crowd"].work(token, until=start + options.seconds), crowd.tokens))
    seconds, cycles = time.monotonic() - start, len(shifts["crowd"].submits)
    wait_for_jobs()
    errors = [error for shift in shifts.values() for error in shift.errors]
    errors += Job.objects.exclude(error="").values_list("error", flat=True)
    for error, count in Counter(errors).most_common(5):
        print(f"{count} times: {error}", file=sys.stderr)
    return figures | {
        "cycles_per_s": round(cycles / seconds, 1),
        "cycles_per_s_until_checked": round(cycles / (time.monotonic() - start), 1),
        "claim_p95_ms": p95_ms(shifts["crowd"].claims),
        "submit_p95_ms": p95_ms(shifts["crowd"].submits),
        "errors": len(errors),
        "over_overlap": overfilled_tasks(SEATS),
        "load": round(os.getloadavg()[0], 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--finished", type=float, default=0, help="The share of the tasks that is settled already")
    parser.add_argument("--experts", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=25)
    parser.add_argument("--embedded", action="store_true")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    if options.tasks * (1 - options.finished) < 20 or options.experts < 3:
        parser.error("It takes at least 20 unfinished tasks and 3 experts.")
    with (embedded if options.embedded else production)(options) as (port, crowd, more):
        figures = measure(port, crowd, options) | more
    print(json.dumps(figures) if options.json else "\n".join(f"{name:<28} {value}" for name, value in figures.items()))


if __name__ == "__main__":
    main()
