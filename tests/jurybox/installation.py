"""Runs the real `jurybox` command in a process of its own, and visits the pages that it serves."""

import http.cookiejar
import os
import re
import socket
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "jurybox"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def environment(folder, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("JURYBOX_", "DJANGO_"))}
    ours = {f"JURYBOX_{name}": str(value) for name, value in {"DATA_DIR": folder, **settings}.items()}
    return inherited | ours | {"PYTHONPATH": str(ROOT)}


def run(env, *arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], env=env, capture_output=True, text=True, timeout=600)


@contextmanager
def running(env, *arguments):
    process = subprocess.Popen([*COMMAND, *map(str, arguments)], env=env, stdout=subprocess.PIPE, text=True)
    try:
        yield process
    finally:
        process.terminate()
        process.communicate(timeout=60)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.2)
    return result


class Visitor:
    def __init__(self, port):
        self.base, cookies = f"http://127.0.0.1:{port}", urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
        self.opener = urllib.request.build_opener(cookies, urllib.request.ProxyHandler({}))
        self.address = self.base

    def get(self, path, data=None):
        with self.opener.open(urllib.parse.urljoin(self.base, path), data, timeout=120) as response:
            self.address = response.url
            return response.read().decode()

    def submit(self, path, **fields):
        token = re.search(r'name="csrfmiddlewaretoken" value="(.+?)"', self.get(path))[1]
        return self.get(path, urllib.parse.urlencode({"csrfmiddlewaretoken": token, **fields}).encode())
