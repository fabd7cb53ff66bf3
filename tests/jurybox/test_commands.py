"""An installation from its first start, in both modes."""

import os
import re
import subprocess
import sys
import uuid
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.factories import PASSWORD
from tests.jurybox.installation import ROOT, Visitor, environment, free_port, run, running, wait_for


def first_link(server):
    return re.fullmatch(r"Create the first account at (\S+)\n", server.stdout.readline())[1]


def use_for_the_first_time(env, link, port):
    """The printed link makes the first account, and a background job then seals its audit events."""
    visitor = Visitor(port)
    assert "Your first round" in visitor.submit(link, name="First", email="first@example.com", password=PASSWORD)
    assert "--brand" in visitor.get("/static/css/tokens.css")
    ask = "from compliance.jobs import seal_audit_log as job; from core.outbox import enqueue; enqueue(job)"
    assert run(env, "manage", "shell", "-c", ask).returncode == 0
    wait_for(lambda: re.search(r"[1-9]\d* events are sealed and 0 wait", run(env, "audit", "verify").stdout))


def queue_sandbox_job(env):
    ask = "from harness.services.attempts import enqueue, run_attempt; enqueue(run_attempt, attempt_id=0)"
    assert run(env, "manage", "shell", "-c", ask).returncode == 0


def sandbox_job_was_taken(env):
    """Done or, where there is no bubblewrap, postponed."""
    ask = "from core.models import Job; print(Job.objects.filter(queue='harness', status='pending', error='').count())"
    return run(env, "manage", "shell", "-v0", "-c", ask).stdout == "0\n"


@pytest.mark.slow
def test_embedded_mode_needs_no_settings_and_allows_one_server(tmp_path):
    env, port = environment(tmp_path), free_port()

    with running(env, "serve", "--port", port) as server:
        use_for_the_first_time(env, first_link(server), port)
        queue_sandbox_job(env)
        wait_for(lambda: sandbox_job_was_taken(env))
        second = run(env, "serve", "--port", free_port())

    assert (second.returncode, second.stderr) == (2, f"Error: Another Jurybox is already running on {tmp_path}.\n")
    assert server.returncode == 0


@pytest.fixture
def empty_database():
    server, name = os.environ["JURYBOX_DATABASE_URL"], f"production_{uuid.uuid4().hex}"
    with psycopg.connect(urlsplit(server)._replace(path="/postgres").geturl(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.mark.services
def test_production_mode_runs_its_jobs_on_a_celery_worker(tmp_path, empty_database):
    redis, port = os.environ["JURYBOX_TEST_REDIS_URL"], free_port()
    env = environment(tmp_path, DATABASE_URL=empty_database, REDIS_URL=redis, SECRET_KEY=uuid.uuid4().hex * 2)

    with running(env, "serve", "--port", port) as server:
        link = first_link(server)  # the database is migrated by now
        with running(env, "worker"):
            queue_sandbox_job(env)
            use_for_the_first_time(env, link, port)
            assert not sandbox_job_was_taken(env)
        with running(env, "worker", "--harness", "--concurrency", 1):
            wait_for(lambda: sandbox_job_was_taken(env))

    assert not (tmp_path / "jurybox.sqlite3").exists()


def test_the_demo_leaves_a_folder_with_other_data_alone(tmp_path):
    (tmp_path / "jurybox.sqlite3").write_text("real data")

    refused = run(environment(tmp_path), "demo", "--no-serve")

    assert refused.returncode == 2 and "holds other data" in refused.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["jurybox.sqlite3"]


def test_help_loads_nothing_heavy():
    script = "import sys, jurybox.cli; print({'django', 'numpy', 'pandas'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True) == "set()\n"


def test_an_idle_server_does_without_the_libraries_for_statistics_and_charts(tmp_path):
    heavy = {"numpy", "pandas", "scipy", "altair", "vl_convert", "openpyxl"}
    script = f"import sys, jurybox.wsgi, jurybox.urls; print({heavy} & set(sys.modules))"

    started = subprocess.run([sys.executable, "-c", script], env=environment(tmp_path), capture_output=True, text=True)

    assert started.stdout == "set()\n", started.stderr
