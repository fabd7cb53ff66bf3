"""Input just past each default limit, sent to a server whose memory is capped."""

import io
import json
import shutil
import sys
import zipfile

import pytest

from tests.factories import EASY
from tests.faults.expert_client import SimulatedExpert, send
from tests.faults.servers import MEGABYTE, Embedded, as_script, finished, own_run, read_run, upload
from tests.jurybox.installation import wait_for

pytestmark = pytest.mark.slow

ADDRESS_SPACE = 700 * MEGABYTE
REQUESTS_PER_MINUTE = 200  # in place of 3,000, which are slow to send
CAPPED = (
    "import os, resource, sys; resource.setrlimit(resource.RLIMIT_AS, [int(sys.argv[1])] * 2); "
    "os.execv(sys.argv[2], sys.argv[2:])"
)
SPACES = b" " * MEGABYTE
TABLES = ["traces_trace", "traces_stepbundle", "tasks_task", "scoring_judgment", "scoring_draft"]


@pytest.fixture(scope="module")
def capped_server(world, tmp_path_factory):
    folder = shutil.copytree(world.folder, tmp_path_factory.mktemp("capped") / "data")
    server = Embedded(
        folder, [sys.executable, "-c", CAPPED, ADDRESS_SPACE], API_REQUESTS_PER_MINUTE=REQUESTS_PER_MINUTE
    )
    server.env |= {"MALLOC_ARENA_MAX": "1", "OPENBLAS_NUM_THREADS": "1"}  # each would reserve space for every core
    with server:
        yield server


@pytest.fixture
def server(capped_server):
    """Afterwards nothing new is stored, and no file waits in the inbox."""

    def counts():
        return {table: capped_server.rows(f"SELECT count(*) FROM {table}") for table in TABLES}

    before = counts()
    yield capped_server
    assert counts() == before
    wait_for(lambda: not any(capped_server.folder.glob("inbox/*")), seconds=30)


def zip_of(name, chunks):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w") as file,
    ):
        for chunk in chunks:
            file.write(chunk)
    return [packed.getvalue()]


def conversation(steps):
    messages = [{"role": ("user", "assistant")[number % 2], "content": f"Step {number}"} for number in range(steps)]
    return [json.dumps({"messages": messages}).encode()]


def refusal_of(reply):
    error = reply.json()["error"]
    return " ".join([error["message"], *error["fields"].values()])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: [*[SPACES] * 200, b" "], "limit of 200 MB"),
        (lambda: zip_of("trace.json", [*[SPACES] * 500, b" "]), "limit of 500 MB"),
        (lambda: conversation(50_001), "limit of 50,000 steps"),
        (
            lambda: [b'{"messages": [{"role": "user", "content": "Hi"}], "x": ', b"[" * 200, b"]" * 200, b"}"],
            "200 levels",
        ),
        (lambda: [b"[" * MEGABYTE], "200 levels"),
        (lambda: [b'{"messages": [', *[b"{}," * MEGABYTE] * 15, b"{}]}"], "limit of 3,000,000 objects"),
    ],
    ids=["size", "unpacked", "steps", "nesting", "endless nesting", "millions of steps"],
)
def test_a_trace(server, world, make, message):
    reply = upload(server.url, own_run(world), as_script(world.owner), "trace", make())

    assert message in (refusal_of(reply) if reply.status >= 400 else read_run(server.url, world)["refusal"])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: [*[SPACES] * 200, b" "], "limit of 200 MB"),
        (lambda: [SPACES] * 230, "limit of 200 MB"),
        (lambda: [b"prompt\n", b"Fix it\n" * 1_000_001], "more than 1,000,000 rows"),
        (lambda: [b'{"prompt": "Fix it"}\n' * 1_000_001], "more than 1,000,000 rows"),
        (lambda: [b"[", *[b'{"prompt":"a"},' * 100_000] * 60, b"{}]"], "more than 1,000,000 rows"),
    ],
    ids=["size", "size of the request", "CSV rows", "JSON lines", "JSON array"],
)
def test_a_table(server, world, make, message):
    reply = upload(server.url, f"/api/v1/rounds/{world.round}/imports/", as_script(world.manager), "table", make())

    if reply.status >= 400:
        assert message in refusal_of(reply)
    else:
        path = f"/api/v1/imports/{reply.json()['id']}/"
        checked = finished(server.url, world.manager, path, lambda answer: answer["status"] != "checking")
        assert message in checked["report"]["errors"][0]


def test_a_reason(server, world):
    expert = SimulatedExpert([server.url], world.experts[0])
    answers = expert.fill_in(assignment := expert.claim())
    answers["runs"]["A"]["reason"] = "x" * 20_001

    path = f"/api/v1/assignments/{assignment}/submit/"
    assert "20,000 characters" in refusal_of(
        send(server.url, "POST", path, {"answers": answers}, as_script(expert.token))
    )


@pytest.mark.parametrize(("length", "message"), [(200_001, "200,000 characters"), (21 * MEGABYTE, "at most 20 MB")])
def test_a_prompt(server, world, length, message):
    task = {"prompt": "x" * length, "stack": "Python", "checklist": EASY, "code_source": "Mine", "rights": "training"}

    path = f"/api/v1/open-rounds/{world.round}/proposals/"
    assert message in refusal_of(send(server.url, "POST", path, task, as_script(world.owner)))


def test_the_rate_of_one_token(server, world):
    def ask(token):
        return send(server.url, "GET", "/api/v1/assignments/?no=filter", headers=as_script(token))

    # The count starts again when the minute turns.
    replies = (ask(world.experts[1]) for _ in range(3 * REQUESTS_PER_MINUTE))
    refused = next(reply for reply in replies if reply.status == 429)

    assert f"{REQUESTS_PER_MINUTE} requests a minute" in refusal_of(refused) and "Retry-After" in refused.headers
    assert ask(world.experts[2]).status != 429
