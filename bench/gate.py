"""Times the whole gate on a simulated round on PostgreSQL, and exits with 1 if it misses 30 s or 1 GB.

    python bench/gate.py [--tasks 100000] [--database URL] [--json]

Each task has three judgments of two runs. The gate runs in a fresh process, from its first read to its stored result,
with the libraries that it loads on the way. The memory is that process's peak.
"""

import argparse
import json
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from throwaway import add_database_option, postgresql, start_throwaway

TARGET_SECONDS, TARGET_MEGABYTES = 30, 1000


def prepare(folder: Path, database_url: str, tasks: int) -> tuple[int, int]:
    start_throwaway(folder, database_url)
    from judged_round import filling, judged_round

    with filling() as demo:
        return demo.manager.pk, judged_round(demo, tasks).pk


def measure(folder: Path, database_url: str, user_id: int, round_id: int) -> dict[str, float]:
    start_throwaway(folder, database_url)
    from compliance.models import User
    from qa.gate import run_gate

    wall, cpu = time.perf_counter(), time.process_time()
    result = run_gate(actor=User.objects.get(pk=user_id), round_id=round_id)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {
        "tasks": result.figures["tasks"]["settled"],
        "judgments": result.figures["judgments"],
        "seconds": round(wall, 1),
        "python_cpu_seconds": round(cpu, 1),
        "peak_megabytes": round(megabytes),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--json", action="store_true")
    add_database_option(parser)
    options = parser.parse_args()
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with postgresql(options.database) as place, fresh:
        ids = fresh.submit(prepare, *place, options.tasks).result()
        figures = fresh.submit(measure, *place, *ids).result()
    print(json.dumps(figures) if options.json else "\n".join(f"{name:<20} {value}" for name, value in figures.items()))
    return int(figures["seconds"] > TARGET_SECONDS or figures["peak_megabytes"] > TARGET_MEGABYTES)


if __name__ == "__main__":
    sys.exit(main())
