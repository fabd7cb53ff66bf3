"""Times the build of one release, and takes its peak memory. It needs Linux.

    python bench/release.py --tasks 10000 [--database postgres://...] [--cold]

Each simulated task has 2 KB of text, as a prompt and a trace, and three judgments of five scores and a comment.
The round is filled, closed and checked first. A new process then stands in for a worker:
it builds a release of ten tasks, unless `--cold`, and then the large one.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from throwaway import add_database_option, postgresql, start_throwaway

SMALL_ROUND = 10


def build(is_cold: bool) -> None:
    from core.models import Job
    from core.outbox import run_job
    from releases.jobs import build_release
    from releases.models import Release

    small, large = Job.objects.filter(name=build_release.name).order_by("pk")
    if not is_cold:
        run_job(small)
    start = time.perf_counter()
    run_job(large)
    seconds = time.perf_counter() - start
    release = Release.objects.latest("pk")
    if not release.is_published:
        sys.exit(f"The build failed. {release.end_reason}")
    files = release.archive.manifest["files"]
    print(f"{release.task_count:,} tasks, {files['data/judgments.jsonl']['rows']:,} judgments")
    print(f"{seconds:.2f} s, at a load of {os.getloadavg()[0]:.1f}")
    print(f"{release.archive.size / 1e6:.0f} MB, from {sum(file['size'] for file in files.values()) / 1e6:.0f} MB")


def megabytes(pid: int) -> float:
    """Of a process and its children. A page that they share counts once."""
    with suppress(OSError, StopIteration):  # it has just ended
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        own = next(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
        return own * 1024 / 1e6 + sum(megabytes(int(child)) for child in children)
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, default=10_000)
    add_database_option(parser)
    parser.add_argument("--cold", action="store_true", help="Include the imports that a worker pays for once")
    parser.add_argument("--step", choices=["fill", "build"], help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        start_throwaway(options.folder, options.database)
        if options.step == "build":
            return build(options.cold)
        from release_round import sign_rounds

        return sign_rounds(SMALL_ROUND, options.tasks)
    with postgresql(options.database) as (folder, database):
        command = [sys.executable, *sys.argv, "--folder", str(folder), "--database", database, "--step"]
        subprocess.run([*command, "fill"], check=True)
        worker, peak = subprocess.Popen([*command, "build"]), 0.0
        while worker.poll() is None:
            peak = max(peak, megabytes(worker.pid))
            time.sleep(0.25)
        print(f"Peak memory {peak:.0f} MB, with the worker's child processes")
        sys.exit(worker.returncode)


if __name__ == "__main__":
    main()
