"""One command in one sandbox."""

import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO

from core.errors import RuleError
from harness.sandbox import trees
from harness.sandbox.limits import Limit, Limits, Watch, passed_disk_limit
from harness.sandbox.mounts import (
    IN_MEMORY,
    WORKSPACE,
    Mount,
    data_folders,
    mount_options,
    search_path,
    system_mounts,
    toolchains,
)

WATCH_SECONDS = 0.05
SPARE_PROCESSES = 8  # lets the watch see the limit passed, and so name it
HOW_TO_GET_IT = (
    "The harness runs code only in a sandbox, which needs Linux and bubblewrap 0.8 or later. "
    "Install it with `apt install bubblewrap` or `dnf install bubblewrap`."
)
ISOLATION = (
    "--unshare-all --unshare-user --disable-userns --uid 1000 --gid 1000 --hostname sandbox --cap-drop ALL "
    "--die-with-parent --new-session --clearenv --proc /proc --dev /dev"
)
ACCOUNTS = {"passwd": "sandbox:x:1000:1000::/tmp:/bin/sh\n", "group": "sandbox:x:1000:\n"}
OFFLINE_HOSTS = {"hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n"}


@dataclass(frozen=True)
class Result:
    exit_status: int  # 128 and up for a signal, as in a shell
    stdout: bytes
    stderr: bytes
    seconds: float
    limit: Limit | None  # the one that stopped it

    @property
    def ok(self) -> bool:
        return self.exit_status == 0 and self.limit is None

    @property
    def never_started(self) -> bool:
        """The command's program is missing, or cannot be run."""
        return self.exit_status in (126, 127) and self.stderr.startswith(b"prlimit: ")

    def tail(self, characters: int = 4000) -> str:
        """The end of each stream, as text that a database can hold."""
        ends = [
            stream[-4 * characters :].decode(errors="replace")[-characters:] for stream in (self.stdout, self.stderr)
        ]
        notes = [f"Stopped at the {self.limit} limit."] if self.limit else []
        return "\n".join(filter(None, [end.rstrip() for end in ends] + notes)).replace("\0", "")


@dataclass(frozen=True)
class Sandbox:
    limits: Limits = field(default_factory=Limits)
    network: bool = False
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    mounts: Sequence[Mount] = ()
    hidden: Sequence[Path] = ()  # covered wherever a mount holds them. The data folder always is
    tools: Sequence[Path] = field(default_factory=toolchains)  # read-only at their own paths, and on the path

    def run(self, command: Sequence[str], *, workspace: Path, stdin: bytes = b"") -> Result:
        """Run it with `workspace` as /app. No process is left when this returns."""
        require_sandbox()
        return self._run(command, workspace, stdin)

    def _run(self, command: Sequence[str], workspace: Path, stdin: bytes) -> Result:
        mounts = [*self.mounts, Mount(workspace, WORKSPACE, writable=True)]
        writable = [mount.source.resolve() for mount in mounts if mount.writable]
        with ExitStack() as stack:
            texts = ACCOUNTS if self.network else ACCOUNTS | OFFLINE_HOSTS
            etc = {name: _holding(stack, text.encode()) for name, text in texts.items()}
            # Options travel in a file, so that no secret shows in a list of processes.
            options = _holding(stack, b"".join(os.fsencode(word) + b"\0" for word in self._options(mounts, etc)))
            reading, writing = os.pipe()
            status = stack.enter_context(os.fdopen(reading, "rb"))
            program = [shutil.which("bwrap") or "bwrap", "--args", str(options), "--json-status-fd", str(writing)]
            started = time.monotonic()
            try:
                process = subprocess.Popen(
                    [*program, "--", *self._within_limits(), *command],
                    stdin=_holding(stack, stdin),
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    pass_fds=[options, writing, *etc.values()],
                    env={},
                )
            finally:
                os.close(writing)
            with process:
                stdout, stderr, limit = self._supervise(process, status, writable)
            seconds = time.monotonic() - started
            if limit is None and process.returncode > 0 and b"exit-code" not in status.read():
                cause = stderr.decode(errors="replace").strip()[:300]
                raise RuleError(f"The sandbox did not start. {cause}", code="no_sandbox")
        trees.reclaim(writable)
        exit_status = process.returncode if process.returncode >= 0 else 128 - process.returncode
        if limit is None:
            too_large = exit_status == 128 + signal.SIGXFSZ
            limit = Limit.FILE_SIZE if too_large else passed_disk_limit(writable, self.limits)
        return Result(exit_status, stdout, stderr, seconds, limit)

    def _options(self, mounts: Sequence[Mount], etc: Mapping[str, int]) -> list[str]:
        options = ISOLATION.split() + (["--share-net"] if self.network else [])
        for folder in IN_MEMORY:
            options += ["--size", str(self.limits.memory_bytes), "--tmpfs", folder]
        for name, descriptor in etc.items():
            options += ["--ro-bind-data", str(descriptor), f"/etc/{name}"]
        shared = system_mounts(network=self.network) + [Mount(tool, str(tool)) for tool in self.tools]
        options += mount_options([*shared, *mounts], [*data_folders(), *self.hidden])
        variables = {"PATH": search_path(self.tools), "HOME": "/tmp", "LANG": "C.UTF-8", **self.variables}
        for name, value in variables.items():
            if "\0" in name + value:  # it would end the word, and begin an option
                raise RuleError("A variable for the sandbox holds a null character.")
            options += ["--setenv", name, value]
        return [*options, "--chdir", WORKSPACE, "--remount-ro", "/dev", "--remount-ro", "/"]

    def _within_limits(self) -> list[str]:
        processes, size = self.limits.processes + SPARE_PROCESSES, self.limits.file_bytes
        return ["/usr/bin/prlimit", f"--nproc={processes}", f"--fsize={size}", "--core=0", "--"]

    def _supervise(
        self, process: "subprocess.Popen[bytes]", status: IO[bytes], writable: Sequence[Path]
    ) -> tuple[bytes, bytes, Limit | None]:
        assert process.stdout and process.stderr
        first = json.loads(status.readline() or "{}").get("child-pid", process.pid)
        watch = Watch(first, self.limits, writable)
        kept = {process.stdout.fileno(): bytearray(), process.stderr.fileno(): bytearray()}
        streams = select.poll()
        for descriptor in kept:
            streams.register(descriptor, select.POLLIN)
        deadline, next_look = time.monotonic() + self.limits.seconds, time.monotonic() + WATCH_SECONDS
        room, open_streams, limit = self.limits.output_bytes, len(kept), None
        with ExitStack() as stack:
            with suppress(ProcessLookupError):
                stack.callback(_end_everything, os.pidfd_open(first))
            while open_streams and limit is None:  # bubblewrap holds both open until the command ends
                for descriptor, _ in streams.poll(1000 * WATCH_SECONDS):
                    if not (chunk := os.read(descriptor, 65536)):
                        streams.unregister(descriptor)
                        open_streams -= 1
                    kept[descriptor] += chunk[: max(room, 0)]
                    room -= len(chunk)
                if room < 0:
                    limit = Limit.OUTPUT
                elif time.monotonic() > deadline and open_streams:
                    limit = Limit.TIME
                elif time.monotonic() > next_look:
                    limit, next_look = watch.passed_limit(), time.monotonic() + WATCH_SECONDS
        stdout, stderr = map(bytes, kept.values())
        return stdout, stderr, limit


def _end_everything(first_process: int) -> None:
    """The kernel ends every process of a namespace along with its first, and only then reports that one as ended."""
    with suppress(ProcessLookupError):
        signal.pidfd_send_signal(first_process, signal.SIGKILL)
    ending = select.poll()
    ending.register(first_process, select.POLLIN)
    ending.poll()
    os.close(first_process)


def _holding(stack: ExitStack, content: bytes) -> int:
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file.fileno()


def missing_sandbox() -> str | None:
    """Why no sandbox can run on this machine and what to do about it, or None when one can."""
    return _trial_failure() if shutil.which("bwrap") else HOW_TO_GET_IT


@cache
def _trial_failure() -> str | None:
    try:
        with trees.scratch() as folder:
            trial = Sandbox(tools=())._run(["true"], folder, b"")
        cause = None if trial.ok else trial.tail(300)
    except RuleError as refusal:
        cause = refusal.message
    return cause and (
        f"{cause.rstrip('.')}. The harness needs bubblewrap 0.8 or later, util-linux, and a system that allows "
        "user namespaces, which many containers and Ubuntu's AppArmor do not by default. See docs/harness.md."
    )


def require_sandbox() -> None:
    if reason := missing_sandbox():
        raise RuleError(reason, code="no_sandbox")
