"""One installation's life, through the real commands: from SQLite to PostgreSQL and S3, into service, and back."""

import json
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from deploy.stack import Stack
from tests.jurybox.installation import COMMAND, environment, run, wait_for

pytestmark = [pytest.mark.services, pytest.mark.slow]
METRICS_TOKEN = "a-made-up-token-0123456789"


def contents(env, action):
    command = [sys.executable, "-m", "tests.production.contents", action]
    return json.loads(subprocess.check_output(command, env=env))


def succeeded(result):
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


def use_the_stack(stack, original):
    """The worker shares no folder with the web server, so the table can reach it only through S3."""
    import requests

    def call(method, path, token=original["token"], **options):
        headers = {"Authorization": f"Bearer {token}", **options.pop("headers", {})}
        return requests.request(method, stack.urls[0] + path, headers=headers, timeout=120, **options)

    table = {"table": ("tasks.csv", "id,prompt,stack,difficulty\nT1,Fix it.,Python,2\n")}
    started = call("POST", f"/api/v1/rounds/{original['round']}/imports/", files=table).json()
    wait_for(lambda: call("GET", f"/api/v1/imports/{started['id']}/").json()["status"] == "ready")
    download = f"/api/v1/releases/{original['release']}/download/"
    whole, part = call("GET", download), call("GET", download, headers={"Range": "bytes=100-"})
    assert (whole.content[:2], part.content) == (b"PK", whole.content[100:])
    assert call("GET", "/readyz").json() == {"ready": True, "database": True, "redis": True}

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda _: call("GET", f"/accounts/invitation/{original['token']}/"), range(40)))
    log = stack.log("web-1") + stack.log("worker-1") + stack.log("beat")
    invitations = [line for line in map(json.loads, log.splitlines()) if "invitation" in line.get("route", "")]
    assert len(invitations) == 40 and original["token"] not in log
    counted = 'jurybox_request_seconds_count{route="/accounts/invitation/<str:token>/"} 40.0'
    assert counted in call("GET", "/metrics", METRICS_TOKEN).text


def test_an_installation_moves_to_production_and_back(tmp_path, bucket):
    embedded, first = environment(tmp_path / "embedded"), tmp_path / "first.zip"
    original = contents(embedded, "fill")
    assert original["facts"]["release_problems"] == [[]] and original["facts"]["chain"][1] is None
    succeeded(run(embedded, "backup", first))
    old_key = json.loads(zipfile.ZipFile(first).read("keys.json"))["secret_key"]

    settings = bucket | {"OLD_SECRET_KEYS": old_key, "METRICS_TOKEN": METRICS_TOKEN}
    stack = Stack(concurrency=1, durable=False, settings=settings)
    worker_alone = stack.environment | {"JURYBOX_DATA_DIR": str(tmp_path / "worker")}
    stack.parts["worker-1"].options["env"] = worker_alone
    try:
        stack.start("postgres", "redis")
        assert "The audit log is intact" in succeeded(stack.run("restore", first))
        moved = contents(worker_alone, "describe")
        assert moved["facts"] == original["facts"] and moved["facts"]["log_is_frozen"]
        assert (moved["next_job"], original["admin_migrations"], moved["admin_migrations"]) == (9001, 1, 3)
        second = subprocess.check_output([*COMMAND, "backup", "-"], env=stack.environment)
        stack.start(*stack.parts)
        use_the_stack(stack, original)
    finally:
        stack.close()

    again = environment(tmp_path / "again")
    subprocess.run([*COMMAND, "restore", "-"], env=again, input=second, check=True)
    back = contents(again, "describe")
    events = [each["facts"]["tables"].pop("compliance_auditevent")[0] for each in (original, back)]
    assert back["facts"] == original["facts"] and back["next_job"] == 9002
    assert events[1] == events[0] + 1  # the second backup's own
