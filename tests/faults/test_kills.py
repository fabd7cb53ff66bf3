"""`kill -9` for each part in turn, while 16 experts work. Every server here is started by the test."""

import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue

import pytest

from tests.faults.expert_client import SimulatedExpert, send
from tests.faults.servers import Embedded, as_browser, as_script, read_run, seed, upload
from tests.jurybox.installation import ROOT, run, wait_for

LEASE_SECONDS = 4
JUDGMENTS_A_KILL = 20
SEAL = "compliance.jobs.seal_audit_log"


class Crowd:
    def __init__(self, urls, tokens):
        self.experts = [SimulatedExpert(urls, token) for token in tokens]

    @property
    def acknowledged(self):
        return {key: value for expert in self.experts for key, value in expert.acknowledged.copy().items()}

    @property
    def answers(self):
        return sum((Counter(dict(expert.answers)) for expert in self.experts), Counter())

    def count(self, status):
        return sum(count for (_, given), count in self.answers.items() if given == status)

    @contextmanager
    def working(self):
        """The block begins when the first judgments are in, and all 16 experts are in the middle of a call."""
        free, before = SimpleQueue(), len(self.acknowledged)
        for expert in self.experts:
            free.put(expert)

        def judge_one():
            expert = free.get()
            try:
                assert expert.judge_next()
            finally:
                free.put(expert)

        with ThreadPoolExecutor(len(self.experts)) as pool:
            turns = [pool.submit(judge_one) for _ in range(JUDGMENTS_A_KILL)]
            while len(self.acknowledged) < before + 2 and not all(turn.done() for turn in turns):
                time.sleep(0.005)
            yield
            for turn in turns:
                turn.result()


def ask_for_seal(rows, now):
    rows(
        "INSERT INTO core_job (name, arguments, queue, status, run_at, attempts, error, created_at) "
        f"VALUES ('{SEAL}', '{{}}', '', 'pending', {now}, 0, '', {now})"
    )


def assert_nothing_is_lost(crowd, rows, now, env):
    """Read by SQL, past the product's own code."""
    unfinished = "SELECT name, status, error FROM core_job WHERE status != 'done'"
    wait_for(lambda: not rows(unfinished))
    stored = rows("SELECT assignment_id, comment FROM scoring_judgment WHERE comment != ''")
    assert sorted((str(uuid.UUID(str(key))), comment) for key, comment in stored) == sorted(crowd.acknowledged.items())
    # No claim was made twice, each judgment has its audit event, and each task with both judgments was settled.
    assert not rows("SELECT 1 FROM tasks_assignment WHERE status = 'held' AND route != 'author'")
    assert rows("SELECT count(*) FROM compliance_auditevent WHERE action = 'judgment.submitted'") == rows(
        "SELECT count(*) FROM scoring_judgment"
    )
    judged = rows("SELECT task_id FROM scoring_judgment GROUP BY task_id HAVING count(*) = 2 ORDER BY task_id")
    assert judged == rows("SELECT task_id FROM qa_verdict ORDER BY task_id") != []

    ask_for_seal(rows, now)
    wait_for(lambda: not rows(unfinished))
    verified = run(env, "audit", "verify")
    assert verified.returncode == 0 and " 0 wait" in verified.stdout, verified.stdout


@pytest.mark.slow
def test_the_embedded_server_is_killed_twice(world, folder):
    with Embedded(folder) as server:
        crowd = Crowd([server.url], world.experts)
        for _ in range(2):
            with crowd.working():
                server.kill()
                server.start()

        assert len(crowd.acknowledged) == 2 * JUDGMENTS_A_KILL and crowd.count(None)
        assert_nothing_is_lost(crowd, server.rows, "datetime('now')", server.env)


class Production:
    def __init__(self, stack):
        self.stack, self.world = stack, seed(stack.environment)
        self.crowd = Crowd(stack.urls, self.world.experts)
        self.browser, self.url = as_browser(self.world.owner_session), stack.urls[1]

    def connect(self):
        import psycopg

        return psycopg.connect(self.stack.settings["DATABASE_URL"])

    def rows(self, query):
        with self.connect() as database:
            cursor = database.execute(query)
            return cursor.fetchall() if cursor.description else []

    def kill_a_web_server(self):
        with self.crowd.working():
            self.stack.kill("web-1")
        self.stack.start("web-1")
        assert self.crowd.count(None)

    def kill_a_worker_in_a_job(self):
        """A lock holds up two jobs, one on each worker, for longer than their leases. Then one worker dies."""
        held_up = "SELECT application_name FROM pg_stat_activity WHERE wait_event_type = 'Lock' ORDER BY 1"
        taken = f"SELECT id, run_at > now() FROM core_job WHERE name = '{SEAL}' AND status = 'pending' AND attempts = 1"
        with self.connect() as lock:
            lock.execute("LOCK compliance_audithead")
            for _ in range(2):
                ask_for_seal(self.rows, "now()")
            wait_for(lambda: self.rows(held_up) == [("worker-1",), ("worker-2",)])
            time.sleep(LEASE_SECONDS)
            jobs = wait_for(lambda: (jobs := dict(self.rows(taken))) and all(jobs.values()) and jobs)
            with self.crowd.working():
                self.stack.kill("worker-1")
        outcomes = f"SELECT status, attempts FROM core_job WHERE id IN {tuple(jobs)} ORDER BY attempts"
        wait_for(lambda: self.rows(outcomes) == [("done", 1), ("done", 2)])

    def kill_redis(self):
        """A trace sent meanwhile is accepted, and read afterwards. The API cannot count its calls, and says so."""
        with self.crowd.working():
            self.stack.kill("redis")
            page = f"/expert/assignments/{self.world.ownership}/runs/1/trace/"
            sent = upload(self.url, page, self.browser, "trace", [(ROOT / "examples/traces/atif.json").read_bytes()])
            script = send(self.url, "GET", "/api/v1/assignments/", headers=as_script(self.world.owner))
            self.stack.start("redis")
        assert sent.status == 302
        assert script.status == 503 and "Redis, is not answering" in script.json()["error"]["message"]
        assert read_run(self.url, self.world)["trace"]["steps"]

    def kill_postgres(self):
        """A draft that was saved stays, and one that was not is refused in words and can be sent again."""
        path = f"/expert/assignments/{self.world.ownership}/judge/draft/"
        typing = self.browser | {"Accept": "application/json"}
        first, second = ({"revision": number, "answers": {"comment": f"Thought {number}"}} for number in range(2))
        with self.crowd.working():
            assert send(self.url, "PUT", path, first, typing).status == 200
            self.stack.kill("postgres")
            page = send(self.url, "POST", "/expert/claim/", headers=self.browser)
            refused = send(self.url, "PUT", path, second, typing)
            self.stack.start("postgres")
        assert page.status == 503 and b"The database is not answering" in page.content and b"Reload" in page.content
        assert (refused.status, refused.json()["error"]["code"]) == (503, "unavailable")
        assert send(self.url, "GET", path, headers=typing).json()["answers"]["comment"] == "Thought 0"
        assert send(self.url, "PUT", path, second, typing).status == 200


@pytest.mark.services
def test_each_part_of_production_is_killed_in_turn():
    from deploy.stack import Stack

    stack = Stack(web=2, web_processes=1, workers=2, concurrency=1, settings={"JOB_LEASE_SECONDS": LEASE_SECONDS})
    for name in ("worker-1", "worker-2"):
        stack.parts[name].options["env"] = stack.environment | {"PGAPPNAME": name}
    with stack:
        production = Production(stack)
        assert production.rows("SHOW fsync") == production.rows("SHOW synchronous_commit") == [("on",)]

        production.kill_a_web_server()
        production.kill_a_worker_in_a_job()
        production.kill_redis()
        production.kill_postgres()

        crowd = production.crowd
        assert len(crowd.acknowledged) == 4 * JUDGMENTS_A_KILL
        assert crowd.count(503) and all(crowd.answers[url, 201] for url in stack.urls)
        assert_nothing_is_lost(crowd, production.rows, "now()", stack.environment)
