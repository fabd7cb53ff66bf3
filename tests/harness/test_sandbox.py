"""Each guard, as whoever runs the tests and, when that is root, as an ordinary user too."""

import os
import pickle
import socket
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pytest

from harness.sandbox import Limit, Limits, Mount, Sandbox, trees

pytestmark = [pytest.mark.bubblewrap, pytest.mark.filterwarnings("ignore:.*fork")]

NOBODY = 65534
SMALL = {"seconds": 20, "memory_bytes": 40_000_000, "processes": 20, "output_bytes": 50_000, "file_bytes": 1_000_000}
HOLD_MEMORY = "(x=$(head -c {} /dev/zero | tr '\\0' a); sleep {}; :)"


def as_nobody(action):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
            os.chdir("/")
            try:
                outcome = action()
            except Exception as error:
                outcome = error
            with os.fdopen(writing, "wb") as pipe:
                pickle.dump(outcome, pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        outcome = pickle.load(pipe)
    os.waitpid(child, 0)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


@pytest.fixture(params=["this user", "nobody"] if os.getuid() == 0 else ["this user"])
def as_user(request):
    return as_nobody if request.param == "nobody" else lambda action: action()


@pytest.fixture
def run(as_user):
    def run(script, **limits):
        def action():
            with trees.scratch() as folder:
                return Sandbox(Limits(**SMALL | limits), tools=()).run(["sh", "-c", script], workspace=folder)

        return as_user(action)

    return run


def processes_naming(word):
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [path] if word.encode() in path.read_bytes() else []
    return found


def test_a_command_gives_its_status_and_both_streams(run):
    result = run("echo out; echo err >&2; exit 3")

    assert (result.exit_status, result.stdout, result.stderr, result.limit) == (3, b"out\n", b"err\n", None)


@pytest.mark.parametrize(
    ("limit", "script", "limits"),
    [
        (Limit.TIME, "trap '' TERM; exec >&- 2>&-; sleep 20", {"seconds": 0.2}),
        (Limit.MEMORY, HOLD_MEMORY.format("60M", 20), {}),
        (Limit.MEMORY, "for i in 1 2 3 4 5; do " + HOLD_MEMORY.format("10M", 20) + " & done; wait", {"processes": 99}),
        (Limit.MEMORY, "head -c 25M /dev/zero | tee /tmp/a >/dev/shm/b; sleep 20", {"file_bytes": 10**8}),
        (Limit.PROCESSES, "(for i in $(seq 60); do sleep 20 & done; wait); read -r _ </dev/zero", {}),
        (Limit.OUTPUT, "head -c 1M /dev/zero", {}),
        (Limit.FILE_SIZE, "head -c 2M /dev/zero >big", {}),
        (Limit.FILE_SIZE, "trap '' XFSZ; head -c 2M /dev/zero >big; true", {}),
        (Limit.DISK, "for i in 1 2 3 4; do head -c 900K /dev/zero >$i; done; sleep 20", {"disk_bytes": 2_000_000}),
    ],
)
def test_each_limit_stops_the_command_and_is_named(run, limit, script, limits):
    result = run(script, **limits)

    assert (result.limit, result.ok) == (limit, False)
    assert len(result.stdout) <= SMALL["output_bytes"]


def test_memory_that_forks_share_counts_once(run):
    forks = "x=$(head -c 10M /dev/zero | tr '\\0' a); for i in 1 2 3 4 5 6; do (sleep 0.3; :) & done; wait"

    assert run(forks).ok


@pytest.mark.parametrize(("ending", "limit"), [("exit 0", None), ("sleep 20", Limit.TIME)])
def test_no_process_outlives_the_command(run, ending, limit):
    word = uuid.uuid4().hex

    result = run(
        f"setsid sh -c 'trap \"\" TERM HUP; >up; sleep 20; : {word}' & until [ -e up ]; do :; done; {ending}", seconds=1
    )

    assert (result.limit, processes_naming(word)) == (limit, [])


def test_no_process_outlives_a_caller_that_is_killed(tmp_path):
    word = uuid.uuid4().hex
    if not (caller := os.fork()):
        try:
            Sandbox(tools=()).run(["sh", "-c", f">up; sleep 20; : {word}"], workspace=tmp_path)
        finally:
            os._exit(0)
    deadline = time.monotonic() + 15
    while not (tmp_path / "up").exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert processes_naming(word)

    os.kill(caller, 9)
    os.waitpid(caller, 0)
    while processes_naming(word) and time.monotonic() < deadline:
        time.sleep(0.02)

    assert not processes_naming(word)


def test_only_the_workspace_and_the_memory_folders_can_be_written(run):
    result = run("for f in /app /tmp /dev/shm / /dev /etc /jurybox; do touch $f/marker 2>/dev/null && echo $f; done")

    assert result.stdout.split() == [b"/app", b"/tmp", b"/dev/shm"]


def test_what_a_command_leaves_can_be_copied_and_removed(as_user):
    script = "mkdir -p a/b; echo kept >a/b/f; mkfifo pipe; >tool; chmod 6755 tool; chmod 0 a/b/f a/b a ."

    def action():
        with trees.scratch() as folder, trees.scratch() as copy:
            assert Sandbox(tools=()).run(["sh", "-c", script], workspace=folder).ok
            trees.copy_tree(folder, copy / "tree")
            found = sorted(os.listdir(folder)), trees.read_file(copy, "tree/a/b/f"), (folder / "tool").stat().st_mode  # noqa: PTH208
        return *found, folder.exists()

    assert as_user(action) == (["a", "tool"], b"kept\n", 0o100755, False)


@pytest.mark.parametrize("network", [False, True])
def test_a_server_on_loopback_is_reached_only_with_the_network(tmp_path, network):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection(('localhost', {server.getsockname()[1]}), 5)"
        result = Sandbox(network=network).run(["python", "-S", "-c", connect], workspace=tmp_path)

    assert result.ok if network else b"Error" in result.stderr


def test_only_named_variables_get_in(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTED", "outside")

    result = Sandbox(variables={"NAMED": "inside"}).run(["sh", "-c", "cat /proc/*/environ"], workspace=tmp_path)

    assert b"NAMED=inside" in result.stdout and b"PLANTED" not in result.stdout


def test_the_data_folder_and_hidden_paths_are_covered_even_within_a_mount(tmp_path, monkeypatch):
    prefix, workspace = tmp_path / "prefix", tmp_path / "workspace"
    for name in ("data/key", "tests/deep/test_a", "reference", "open"):
        trees.write_file(tmp_path, f"prefix/{name}", f"marker:{name}\n".encode())
    trees.write_file(tmp_path, "workspace/.keep", b"")
    trees.write_file(tmp_path, "unmounted", b"marker:unmounted\n")
    (tmp_path / "alias").symlink_to(prefix)
    monkeypatch.setenv("JURYBOX_DATA_DIR", str(tmp_path / "alias/data"))
    hidden = [prefix / "tests", prefix / "tests/deep", prefix / "reference", prefix / "absent"]
    sandbox = Sandbox(tools=[prefix], mounts=[Mount(tmp_path / "alias", "/again")], hidden=hidden)

    result = sandbox.run(["grep", "-rhs", "marker:", str(tmp_path), "/again"], workspace=workspace)

    assert result.stdout.split() == [b"marker:open", b"marker:open"]


def test_a_mount_is_read_only_unless_it_says_otherwise(tmp_path):
    for name in ("given", "open", "workspace"):
        (tmp_path / name).mkdir()
    mounts = [Mount(tmp_path / "given", "/given"), Mount(tmp_path / "open", "/open", writable=True)]

    Sandbox(mounts=mounts).run(["touch", "/given/a", "/open/a"], workspace=tmp_path / "workspace")

    assert [path.parent.name for path in tmp_path.glob("*/a")] == ["open"]


def test_this_python_with_its_packages_and_node_work(tmp_path):
    script = "python -c 'import sys, click; print(sys.prefix)' && node -p 6*7"

    assert Sandbox().run(["sh", "-c", script], workspace=tmp_path).stdout.decode().split() == [sys.prefix, "42"]
