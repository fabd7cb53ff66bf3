"""An embedded server that a test may starve or kill, and the calls that these tests make of either kind."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from itertools import chain
from types import SimpleNamespace

from tests.faults.expert_client import send
from tests.jurybox.installation import COMMAND, ROOT, environment, free_port, wait_for

CSRF_TOKEN = "a" * 32
MEGABYTE = 1_000_000


def seed(env):
    command = [sys.executable, "-m", "tests.faults.seed"]
    done = subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(**json.loads(done.stdout))


class Embedded:
    """`wrapper` is a command that runs the server, such as one that limits it."""

    def __init__(self, folder, wrapper=(), **settings):
        self.folder, self.port, self.log = folder, free_port(), folder.with_suffix(".log")
        self.url, self.env = f"http://127.0.0.1:{self.port}", environment(folder, **settings)
        self.command = [*map(str, wrapper), *COMMAND, "serve", f"--port={self.port}"]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, env=self.env, stdout=log, stderr=log)
        wait_for(self._answers)

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(OSError):
            return send(self.url, "GET", "/healthz")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def rows(self, query):
        with closing(sqlite3.connect(self.folder / "jurybox.sqlite3", timeout=60)) as database, database:
            return database.execute(query).fetchall()


def as_script(token):
    return {"Authorization": f"Bearer {token}"}


def as_browser(session):
    return {"Cookie": f"sessionid={session}; csrftoken={CSRF_TOKEN}", "X-CSRFToken": CSRF_TOKEN, "Accept": "text/html"}


def upload(url, path, headers, field, chunks):
    """Send a list of byte strings as one file. A large file repeats one of them, and so takes no memory."""
    start = f'--edge\r\nContent-Disposition: form-data; name="{field}"; filename="file"\r\n\r\n'.encode()
    parts = list(chain([start], chunks, [b"\r\n--edge--\r\n"]))
    form = {"Content-Type": "multipart/form-data; boundary=edge", "Content-Length": sum(map(len, parts))}
    return send(url, "POST", path, iter(parts), headers | form)


def finished(url, token, path, is_finished):
    """Ask the API for something that a job works on, until it is done."""

    def look():
        reply = send(url, "GET", path, headers=as_script(token))
        return reply.status != 429 and is_finished(reply.json()) and reply.json()

    return wait_for(look)


def own_run(world):
    return f"/api/v1/assignments/{world.ownership}/runs/1/"


def read_run(url, world):
    return finished(url, world.owner, own_run(world), lambda run: not run["is_being_read"])
