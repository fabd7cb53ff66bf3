"""What a command may use, and the watch that adds it up over all of its processes."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from harness.sandbox import trees
from harness.sandbox.mounts import IN_MEMORY

MEGABYTE = 1_000_000


class Limit(StrEnum):
    TIME = "time"
    MEMORY = "memory"
    PROCESSES = "processes"
    OUTPUT = "output"
    FILE_SIZE = "file size"
    DISK = "disk"


@dataclass(frozen=True)
class Limits:
    seconds: float = 600
    memory_bytes: int = 4000 * MEGABYTE  # all processes together, with what they keep in /tmp
    processes: int = 512  # threads count too
    output_bytes: int = 10 * MEGABYTE
    file_bytes: int = 500 * MEGABYTE
    disk_bytes: int = 5000 * MEGABYTE  # everything in the writable folders


class Watch:
    """Resource limits count one process at a time, and the kernel exempts root from the one on processes."""

    def __init__(self, first_process: int, limits: Limits, folders: Sequence[Path]) -> None:
        self.root = Path(f"/proc/{first_process}/root")
        self.limits, self.folders = limits, folders
        self.next_weighing = time.monotonic() + 0.5

    def passed_limit(self) -> Limit | None:
        processes = self._processes()
        if len(processes) > self.limits.processes:
            return Limit.PROCESSES
        statuses = [_numbers(process / "status") for process in processes]
        if sum(status.get("Threads", 0) for status in statuses) > self.limits.processes:
            return Limit.PROCESSES
        room = self.limits.memory_bytes - (self._in_memory_files() if processes else 0)
        # The first sum counts twice the pages that forks share, so the slower, exact one decides. It is taken
        # twice, since shares move from one process to another when some end while it is being read.
        if sum(map(_resident, statuses)) > room and all(sum(map(_own_share, processes)) > room for _ in range(2)):
            return Limit.MEMORY
        return self._weigh_folders()

    def _processes(self) -> list[Path]:
        listing = self.root / "proc"
        with suppress(FileNotFoundError, ProcessLookupError, PermissionError):  # it is starting, or has just ended
            if listing.stat().st_dev != Path("/proc").stat().st_dev:
                return [entry for entry in listing.iterdir() if entry.name.isdigit() and entry.name != "1"]
        return []

    def _in_memory_files(self) -> int:
        with suppress(OSError):
            disks = [os.statvfs(f"{self.root}{folder}") for folder in IN_MEMORY]
            return sum((disk.f_blocks - disk.f_bfree) * disk.f_frsize for disk in disks)
        return 0

    def _weigh_folders(self) -> Limit | None:
        started = time.monotonic()
        if started < self.next_weighing:
            return None
        limit = passed_disk_limit(self.folders, self.limits)
        self.next_weighing = time.monotonic() + max(0.5, 20 * (time.monotonic() - started))
        return limit


def passed_disk_limit(folders: Sequence[Path], limits: Limits) -> Limit | None:
    sizes = trees.sizes(folders)
    if limits.file_bytes in sizes:  # the kernel cuts a file off at exactly this size
        return Limit.FILE_SIZE
    return Limit.DISK if sum(max(size, 4096) for size in sizes) > limits.disk_bytes else None


def _numbers(path: Path) -> dict[str, int]:
    try:
        rows = [line.split() for line in path.read_text(errors="replace").splitlines()]
    except OSError:
        return {}
    return {row[0].rstrip(":"): int(row[1]) for row in rows if len(row) > 1 and row[1].isdecimal()}


def _resident(status: dict[str, int]) -> int:
    return 1024 * sum(status.get(name, 0) for name in ("RssAnon", "RssShmem", "VmSwap"))


def _own_share(process: Path) -> int:
    shares = _numbers(process / "smaps_rollup")
    if "Pss_Anon" not in shares:  # it hides them, or has just ended
        return _resident(_numbers(process / "status"))
    return 1024 * (shares["Pss_Anon"] + shares["Pss_Shmem"] + shares["SwapPss"])
