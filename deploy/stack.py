#!/usr/bin/env python3
"""The production stack from local programs, on loopback: PostgreSQL, Redis, web servers, workers and beat.

Run it with the Python that has Jurybox installed. Tests and benchmarks import it:

    with Stack(workers=2) as stack:
        stack.kill("worker-1")
        stack.start("worker-1")
"""

import json
import os
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Self

import click
import psycopg
import redis

JURYBOX = [sys.executable, "-P", "-m", "jurybox"]
HOST = "127.0.0.1"
PATIENCE_SECONDS = 180


class StackError(click.ClickException):
    exit_code = 2


@dataclass
class Part:
    command: list[str]
    is_ready: Callable[[], bool] = lambda: True
    stop_signal: int = signal.SIGTERM
    options: dict[str, Any] = field(default_factory=dict)
    process: subprocess.Popen[bytes] | None = None

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None


def free_ports(count: int) -> list[int]:
    listeners = [socket.create_server((HOST, 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def find_program(name: str) -> str:
    """Debian keeps PostgreSQL's server programs off the path."""
    versions = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: -float(path.parent.name))
    if found := shutil.which(name, path=os.pathsep.join([os.getenv("PATH", ""), *map(str, versions)])):
        return found
    raise StackError(f"{name} is not installed. On Debian or Ubuntu: apt-get install postgresql redis-server")


class Stack:
    """Its parts are `postgres`, `redis`, `web-1`..., `worker-1`..., `beat` and `harness`.

    Without a `folder`, everything is thrown away at the end. `web` counts servers, each on a port of its own with
    `web_processes` processes. `settings` are further variables, without their `JURYBOX_`. With `DATABASE_URL` or
    `REDIS_URL` among them, that server is used and none is started. `durable=False` trades safety from a power cut
    for speed.
    """

    def __init__(
        self,
        folder: Path | None = None,
        *,
        web: int = 1,
        web_processes: int = 2,
        workers: int = 1,
        concurrency: int = 2,
        harness: bool = False,
        port: int = 0,
        durable: bool = True,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self.is_kept = folder is not None
        self.folder = (folder or Path(tempfile.mkdtemp(prefix="jurybox-stack-"))).resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o711)  # PostgreSQL may run as another user
        for name in ("logs", "redis"):
            (self.folder / name).mkdir(exist_ok=True, mode=0o700)
        self._secrets = self._stored_secrets()
        postgres_port, redis_port, *ports = free_ports(2 + web)
        self.ports = [port + number for number in range(web)] if port else ports
        self.urls = [f"http://{HOST}:{number}" for number in self.ports]
        self.settings = {"DATA_DIR": str(self.folder / "data"), "SECRET_KEY": self._secrets["SECRET_KEY"]}
        self.settings |= {"BASE_URL": self.urls[0]} if web else {}
        self.settings |= {name: str(value) for name, value in (settings or {}).items()}

        self.parts: dict[str, Part] = {}
        if "DATABASE_URL" not in self.settings:
            self.parts["postgres"] = self._postgres(postgres_port, durable)
        if "REDIS_URL" not in self.settings:
            self.parts["redis"] = self._redis(redis_port)
        for number, web_port in enumerate(self.ports, 1):
            self.parts[f"web-{number}"] = self._web(web_port, web_processes)
        worker = [*JURYBOX, "worker", f"--concurrency={concurrency}"]
        for number in range(1, workers + 1):
            self.parts[f"worker-{number}"] = Part([*worker, "--no-beat"])
        if workers:
            self.parts["beat"] = Part([*JURYBOX, "beat"])
        if harness:
            self.parts["harness"] = Part([*worker, "--harness"])

    @property
    def environment(self) -> dict[str, str]:
        """What a process needs to join this stack."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("JURYBOX_", "DJANGO_"))}
        return inherited | {f"JURYBOX_{name}": value for name, value in self.settings.items()}

    def __enter__(self) -> Self:
        try:
            self.start(*(name for name in self.parts if name in ("postgres", "redis")))
            # A web server migrates the database, which the workers then need.
            self.start(*(name for name in self.parts if name.startswith("web-")))
            self.start(*self.parts)
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self.is_kept:
            self.stop(*(name for name in self.parts if name not in ("postgres", "redis")))
        else:
            self.kill(*(name for name in self.parts if name not in ("postgres", "redis")))
        self.stop(*self.parts)
        if not self.is_kept:
            shutil.rmtree(self.folder)

    def start(self, *names: str) -> None:
        """Start those that are not running, and wait until each server answers. Workers catch up when they can."""
        for name in names:
            if not (part := self.parts[name]).is_running:
                if name == "postgres":
                    self._create_cluster()
                with self.log_path(name).open("ab") as log:
                    options = {"env": self.environment, "stdin": subprocess.DEVNULL, **part.options}
                    part.process = subprocess.Popen(part.command, stdout=log, stderr=log, process_group=0, **options)
        deadline = time.monotonic() + PATIENCE_SECONDS
        for name in names:
            while not self.parts[name].is_ready():
                if not self.parts[name].is_running or time.monotonic() > deadline:
                    raise StackError(f"{name} did not start. Its log ends:\n{self.log(name)[-2000:]}")
                time.sleep(0.1)

    def stop(self, *names: str) -> None:
        """Let them finish what they are doing."""
        running = {name: part for name in names if (part := self.parts[name]).is_running}
        for part in running.values():
            os.kill(part.process.pid, part.stop_signal)
        for name, part in running.items():
            try:
                part.process.wait(PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                self.kill(name)

    def kill(self, *names: str) -> None:
        """`kill -9` for each part and every process under it."""
        for name in names:
            if pids := self.pids(name):
                with suppress(ProcessLookupError):
                    os.killpg(pids[0], signal.SIGKILL)
                for pid in pids[1:]:  # PostgreSQL's have left the group
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                self.parts[name].process.wait()

    def pids(self, name: str) -> list[int]:
        """A part's own process, then those under it. Only Linux tells the latter."""
        if not (part := self.parts[name]).is_running:
            return []
        parents = {}
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError, IndexError):
                parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
        family = [part.process.pid]
        for pid in family:
            family.extend(child for child, parent in parents.items() if parent == pid)
        return family

    def run(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        """Run a `jurybox` command on this stack."""
        return subprocess.run([*JURYBOX, *map(str, arguments)], env=self.environment, capture_output=True, text=True)

    def log_path(self, name: str) -> Path:
        return self.folder / "logs" / f"{name}.log"

    def log(self, name: str) -> str:
        return path.read_text(errors="replace") if (path := self.log_path(name)).exists() else ""

    def _stored_secrets(self) -> dict[str, str]:
        path = self.folder / "secrets.json"
        if not path.exists():
            path.touch(mode=0o600)
            path.write_text(json.dumps({name: secrets.token_hex(32) for name in ("SECRET_KEY", "postgres", "redis")}))
        return json.loads(path.read_text())

    def _postgres(self, port: int, durable: bool) -> Part:
        server = f"postgres://jurybox:{self._secrets['postgres']}@{HOST}:{port}"
        self.settings["DATABASE_URL"] = f"{server}/jurybox"

        def is_ready() -> bool:
            with suppress(psycopg.OperationalError), psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
                if not admin.execute("SELECT 1 FROM pg_database WHERE datname = 'jurybox'").fetchone():
                    admin.execute("CREATE DATABASE jurybox")
                return True
            return False

        options = [f"port={port}", f"listen_addresses={HOST}", "unix_socket_directories=", f"fsync={durable}"]
        # By default a refused row is written to the log in full, and rows hold clients' text.
        options += ["log_error_verbosity=terse", "log_min_error_statement=panic"]
        command = [find_program("postgres"), "-D", str(self.folder / "postgres"), *(f"--{each}" for each in options)]
        return Part(command, is_ready, signal.SIGINT, self._as_postgres())

    @staticmethod
    def _as_postgres() -> dict[str, Any]:
        """PostgreSQL refuses to run as root."""
        import pwd

        if os.getuid():
            return {}
        accounts = {account.pw_name: account for account in pwd.getpwall()}
        account = accounts.get("postgres") or accounts["nobody"]
        return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": [], "cwd": "/"}

    def _create_cluster(self) -> None:
        cluster, account = self.folder / "postgres", self._as_postgres()
        if (cluster / "PG_VERSION").exists():
            return
        cluster.mkdir(exist_ok=True, mode=0o700)
        with tempfile.NamedTemporaryFile("w", dir=self.folder) as password:
            print(self._secrets["postgres"], file=password, flush=True)
            for path in (cluster, password.name) if account else ():
                os.chown(path, account["user"], account["group"])
            command = [find_program("initdb"), "-U", "jurybox", "-A", "scram-sha-256", f"--pwfile={password.name}"]
            command += ["-E", "UTF8", "--locale=C.UTF-8", "-D", str(cluster), *([] if self.is_kept else ["--no-sync"])]
            created = subprocess.run(command, capture_output=True, text=True, **account)
        if created.returncode:
            hint = "As root, choose a folder that other users can pass through." if account else ""
            raise StackError(f"PostgreSQL cannot use {cluster}. {created.stderr.strip()} {hint}")

    def _redis(self, port: int) -> Part:
        url = self.settings["REDIS_URL"] = f"redis://:{self._secrets['redis']}@{HOST}:{port}/0"
        # Redis saves nothing: every job is also a row in the database, from which it is sent again.
        config = self.folder / "redis" / "redis.conf"
        config.write_text(f'bind {HOST}\nport {port}\nrequirepass {self._secrets["redis"]}\nsave ""\n')

        def is_ready() -> bool:
            with suppress(redis.ConnectionError), redis.Redis.from_url(url) as client:
                return bool(client.ping())
            return False

        return Part([find_program("redis-server"), str(config)], is_ready, options={"cwd": config.parent})

    @staticmethod
    def _web(port: int, processes: int) -> Part:
        def is_ready() -> bool:
            connection = HTTPConnection(HOST, port, timeout=5)
            try:
                connection.request("GET", "/healthz")
                return connection.getresponse().status < 500
            except (OSError, HTTPException):
                return False
            finally:
                connection.close()

        return Part([*JURYBOX, "serve", f"--port={port}", f"--workers={processes}"], is_ready)


def supervise(stack: Stack) -> None:
    """Start again whatever stops, until interrupted."""
    while True:
        time.sleep(2)
        for name in [name for name, part in stack.parts.items() if not part.is_running]:
            click.echo(f"{name} stopped, and starts again. See {stack.log_path(name)}", err=True)
            try:
                stack.start(name)
            except StackError as error:
                error.show()


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.option("--folder", type=click.Path(file_okay=False, path_type=Path), help="Keep the data here.")
@click.option("--port", type=click.IntRange(1, 65535), default=8000)
@click.option("--web", type=click.IntRange(0), default=2, help="Web processes.")
@click.option("--workers", type=click.IntRange(0), default=1, help="Workers, each with two processes.")
@click.option("--harness", is_flag=True, help="Also start the harness worker, which needs bubblewrap.")
@click.argument("command", nargs=-1)
def main(folder: Path | None, port: int, web: int, workers: int, harness: bool, command: tuple[str, ...]) -> None:
    """Start PostgreSQL, Redis and Jurybox on loopback. Without --folder, all data is thrown away at the end.

    With a COMMAND, after --, run it with the variables of the stack, and stop. Your JURYBOX_ variables are passed on.
    """
    settings = {name.removeprefix("JURYBOX_"): value for name, value in os.environ.items() if name[:8] == "JURYBOX_"}
    settings.pop("DATA_DIR", None)  # that one names an embedded installation
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    sizes = {"web": min(web, 1), "web_processes": web, "workers": workers}
    stack = Stack(folder, port=port, harness=harness, durable=bool(folder), settings=settings, **sizes)
    earlier = len(stack.log("web-1"))
    with stack:
        (variables := stack.folder / "environment").touch(mode=0o600)
        variables.write_text("".join(f"export JURYBOX_{k}={shlex.quote(v)}\n" for k, v in stack.settings.items()))
        if command:
            sys.exit(subprocess.call(command, env=stack.environment))
        if web:
            link = [line for line in stack.log("web-1")[earlier:].splitlines() if line.startswith("Create the first")]
            click.echo("\n".join([*link, f"Serving at {stack.settings['BASE_URL']}"]))
        click.echo(f"Logs are in {stack.folder / 'logs'}. Press Ctrl-C to stop.", err=True)
        with suppress(KeyboardInterrupt):
            supervise(stack)


if __name__ == "__main__":
    main()
