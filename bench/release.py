"""Times the build of one release, and takes its peak memory.

    python bench/release.py --tasks 10000 [--database postgres://...]

Each simulated task has 2 KB of text, as a prompt and a trace, and three judgments of five scores and a comment.
The database must be empty. The round is filled, closed and checked first. A new process then runs the build's job, so
the figures include the imports that a worker pays for once.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from throwaway import start_throwaway


def build() -> None:
    from core.models import Job
    from core.outbox import run_job
    from releases.jobs import build_release
    from releases.models import Release

    wall, cpu = time.perf_counter(), time.process_time()
    run_job(Job.objects.get(name=build_release.name))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    release = Release.objects.get()
    if not release.is_published:
        sys.exit(f"The build failed. {release.end_reason}")
    files = release.archive.manifest["files"]
    print(f"{release.task_count:,} tasks, {files['data/judgments.jsonl']['rows']:,} judgments")
    print(f"{wall:.1f} s, {cpu:.1f} s of CPU in this process, at a load of {os.getloadavg()[0]:.1f}")
    print(f"Peak memory {peak_megabytes():.0f} MB")
    print(f"{release.archive.size / 1e6:.0f} MB, from {sum(file['size'] for file in files.values()) / 1e6:.0f} MB")


def peak_megabytes() -> float:
    """From Linux's own count, since `getrusage` starts a child at its parent's peak."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--database", default="", help="SQLite without it")
    parser.add_argument("--build-in", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.build_in:
        start_throwaway(options.build_in, options.database)
        return build()
    with tempfile.TemporaryDirectory() as folder:
        start_throwaway(Path(folder), options.database)
        from release_round import signed_round

        signed_round(options.tasks)
        subprocess.run([sys.executable, __file__, "--build-in", folder, "--database", options.database], check=True)


if __name__ == "__main__":
    main()
