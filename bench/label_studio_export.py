"""Times Label Studio's JSON export of as much work as `release.py` releases, on a throw-away server of its own.

    python -m venv /tmp/ls && /tmp/ls/bin/pip install label-studio==1.23.2 gunicorn
    python bench/label_studio_export.py /tmp/ls --database postgres://postgres@127.0.0.1/ls [--tasks 10000]

The database must be empty. The server listens on loopback, with its telemetry off.
"""

import argparse
import json
import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

QUESTIONS = [f"dimension{number}" for number in range(5)]
RATINGS = "".join(f'<Rating name="{name}" toName="trace"/>' for name in QUESTIONS)
FORM = f'<View><Text name="trace" value="$trace"/>{RATINGS}<TextArea name="comment" toName="trace"/></View>'
BATCH = 1000
TOKEN = secrets.token_hex(20)
chance = Random(1)


def environment(venv: Path, database_url: str, folder: str) -> dict[str, str]:
    database = urlsplit(database_url)
    return {
        "PATH": os.environ["PATH"],
        "HOME": folder,
        "PYTHONPATH": str(next(venv.glob("lib/*/site-packages/label_studio"))),
        "DJANGO_SETTINGS_MODULE": "core.settings.label_studio",
        "LABEL_STUDIO_BASE_DATA_DIR": folder,
        "DJANGO_DB": "default",
        "POSTGRE_HOST": database.hostname or "127.0.0.1",
        "POSTGRE_PORT": str(database.port or 5432),
        "POSTGRE_NAME": database.path.lstrip("/"),
        "POSTGRE_USER": database.username or "postgres",
        "POSTGRE_PASSWORD": database.password or "",
        **dict.fromkeys(["SENTRY_DSN", "FRONTEND_SENTRY_DSN"], ""),
        **dict.fromkeys(["DEBUG", "COLLECT_ANALYTICS", "LATEST_VERSION_CHECK"], "false"),
        **dict.fromkeys(["FEATURE_FLAGS_OFFLINE", "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN"], "true"),
    }


@contextmanager
def label_studio(venv: Path, database_url: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        quietly: dict[str, Any] = {"env": environment(venv, database_url, folder), "stdout": subprocess.DEVNULL}
        account = ["--username", "manager@example.com", "--password", TOKEN, "--user-token", TOKEN]
        first_start = [venv / "bin/label-studio", "init", "-q", *account, "--enable-legacy-api-token"]
        subprocess.run(first_start, cwd=folder, check=True, **quietly)
        serve = [venv / "bin/gunicorn", "core.wsgi:application", "-w2", "-t900", f"-bfd://{listener.fileno()}"]
        with subprocess.Popen(serve, cwd=folder, pass_fds=[listener.fileno()], **quietly) as server:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}/api/projects/"
            finally:
                server.terminate()


def call(url: str, body: Any = None) -> bytes:
    headers = {"Authorization": f"Token {TOKEN}", "Content-Type": "application/json"}
    request = Request(url, None if body is None else json.dumps(body).encode(), headers)
    with build_opener(ProxyHandler({})).open(request) as answer:
        return answer.read()


def annotation() -> dict[str, Any]:
    answers = [(name, "rating", {"rating": chance.randint(1, 5)}) for name in QUESTIONS]
    answers.append(("comment", "textarea", {"text": [chance.randbytes(60).hex()]}))
    return {"result": [{"from_name": n, "to_name": "trace", "type": t, "value": v} for n, t, v in answers]}


def task() -> dict[str, Any]:
    return {"data": {"trace": chance.randbytes(1000).hex()}, "annotations": [annotation() for _ in range(3)]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("venv", type=Path)
    parser.add_argument("--database", required=True)
    parser.add_argument("--tasks", type=int, default=10_000)
    options = parser.parse_args()
    with label_studio(options.venv.resolve(), options.database) as projects:
        project = json.loads(call(projects, {"title": "Benchmark", "label_config": FORM}))["id"]
        for done in range(0, options.tasks, BATCH):
            call(f"{projects}{project}/import", [task() for _ in range(min(BATCH, options.tasks - done))])
        start = time.perf_counter()
        export = call(f"{projects}{project}/export?exportType=JSON")
        seconds = time.perf_counter() - start
    rows = json.loads(export)
    print(f"{len(rows):,} tasks, {sum(len(row['annotations']) for row in rows):,} judgments, in {seconds:.1f} s")


if __name__ == "__main__":
    main()
