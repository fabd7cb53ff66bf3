"""Freezing, running and exporting, in the real sandbox."""

import io
import json
import shlex
import tomllib
import zipfile

import pytest
from django.conf import settings
from django.urls import reverse

from core.outbox import run_due_jobs
from harness.queue import QUEUE
from harness.sandbox import Mount, Sandbox, trees
from harness.services import attempts, benchmarks
from tests import factories
from tests.harness.benchmarks import arm_running, make_curated, make_frozen, mean_task, start

pytestmark = pytest.mark.bubblewrap

FIX = "sed -i 's/(len(values) - 1)/len(values)/' src/shop/stats.py"
TRACE = json.dumps([{"role": "user", "content": "Fix it."}, {"role": "assistant", "content": "The mean is mended."}])
TEST_MEAN, TEST_LARGEST = "tests/test_stats.py::test_mean", "tests/test_stats.py::test_largest"


@pytest.fixture(scope="module")
def fields(tmp_path_factory):
    return mean_task(tmp_path_factory.mktemp("mean"))


@pytest.fixture
def benchmark(project, fields):
    return make_frozen(project, [make_curated(project, **fields)])


def attempt_with(benchmark, script, **values):
    run = start(
        benchmark, arm_running(benchmark.project, shlex.join(["sh", "-c", script]), **values), attempts_per_task=1
    )
    run_due_jobs(QUEUE)
    return run.attempts.get()


def test_freezing_checks_each_task_again_and_a_run_that_waited_gets_three_attempts(project, manager, fields):
    sound = make_curated(project, **fields)
    make_curated(project, **fields | {"fail_to_pass": [TEST_LARGEST], "pass_to_pass": []})
    make_curated(project, **fields | {"fail_to_pass": ["tests/test_stats.py::test_gone"]})
    make_curated(project, **fields | {"snapshot": "lost.tar.gz"})
    make_curated(project, **fields, is_current=False)
    benchmark = benchmarks.freeze_benchmark(actor=manager, project_id=project.pk)
    run = start(benchmark, arm_running(project, "no-such-program"))

    run_due_jobs(QUEUE)

    benchmark.refresh_from_db()
    reasons = [entry.reason[:22] for entry in benchmark.entries.order_by("pk")]
    assert reasons == ["", "Doing nothing passes t", "The real change no lon", "Its snapshot is missin"]
    assert (benchmark.number, benchmark.status) == (1, "frozen")
    assert [(each.entry.task, each.number) for each in run.attempts.order_by("pk")] == [(sound, n) for n in (1, 2, 3)]
    assert all(each.status == "void" and "no-such-program" in each.problem for each in run.attempts.all())


def test_a_fix_solves_the_task_and_its_diff_tests_and_trace_can_be_read(benchmark, manager):
    attempt = attempt_with(benchmark, f"{FIX}; echo new >notes.txt; echo {shlex.quote(TRACE)} >{{trace}}; exit 3")

    assert (attempt.status, attempt.exit_status, attempt.problem) == ("solved", 3, "")
    assert "+    return sum(values) / len(values)\n" in attempt.diff and "+++ b/notes.txt" in attempt.diff
    assert "2 passed" in attempt.test_output
    page = factories.browser_for(manager).get(reverse("benchmark_attempt", args=[attempt.pk])).text
    assert "The mean is mended." in page and "1 of 1 pass" in page
    own_page = factories.browser_for(manager).get(reverse("trace", args=[attempt.trace_id])).text
    assert reverse("benchmark_attempt", args=[attempt.pk]) in own_page


def test_the_agent_finds_no_history_hidden_test_reference_or_data(benchmark):
    (settings.DATA_DIR / "marker").write_text("planted")
    search = f"grep -rls -e test_mean -e 'max(len' -e planted /app /jurybox {settings.DATA_DIR}"

    attempt = attempt_with(benchmark, f"ls -A; {search}")

    assert attempt.agent_output.split() == [".gitignore", "src", "tests"]
    assert (attempt.status, attempt.failing, attempt.diff) == ("unsolved", [TEST_MEAN], "")


def test_tests_are_restored_and_a_broken_one_fails_the_attempt(benchmark):
    own_tests = "printf 'def test_mean(): pass\\ndef test_largest(): pass\\n' >tests/test_stats.py"

    attempt = attempt_with(benchmark, f"{FIX}; sed -i s/max/min/ src/shop/stats.py; {own_tests}; echo x >{{trace}}")

    assert (attempt.status, attempt.failing, attempt.broken) == ("unsolved", [], [TEST_LARGEST])
    assert attempt.problem.startswith("The trace could not be read.")


def test_links_and_git_settings_that_the_agent_leaves_reach_nothing_outside(benchmark, tmp_path):
    (tmp_path / "test_stats.py").write_text("planted")
    links = f"rm -r tests; ln -s {tmp_path} tests; ln -s {tmp_path}/test_stats.py link; mkfifo pipe"
    hooks = f"for d in . src; do git init -q $d; git -C $d config core.fsmonitor 'touch {tmp_path}/ran'; done"

    attempt = attempt_with(benchmark, f"{FIX}; {links}; {hooks}")

    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("test_stats.py", "planted")]
    assert "planted" not in attempt.diff + attempt.test_output and "+++ b/src/shop/stats.py" in attempt.diff
    assert attempt.status == "unsolved"  # its tests could not be restored


def test_a_void_attempt_runs_again_and_its_key_is_kept_nowhere(benchmark, manager, settings, monkeypatch):
    settings.AGENT_VARIABLES, settings.MAX_ATTACHMENT_BYTES = ["MODEL_KEY"], 1000
    attempt = attempt_with(benchmark, "echo $MODEL_KEY | tee a; seq 1000 >b", variables=["MODEL_KEY"])
    assert (attempt.status, attempt.problem) == ("void", "The variable MODEL_KEY is not set where the agent runs.")
    monkeypatch.setenv("MODEL_KEY", "plain words of a key")

    attempts.retry_void_attempts(actor=manager, benchmark_id=benchmark.pk)
    run_due_jobs(QUEUE)

    attempt.refresh_from_db()
    assert (attempt.status, attempt.problem) == ("unsolved", "The diff is cut off after 1,000 bytes.")
    assert "+[MODEL_KEY]" in attempt.diff and attempt.agent_output == "[MODEL_KEY]"


def exported(benchmark, format, folder):
    script = factories.api_for(benchmark.created_by)
    address = reverse("api_benchmark_export", args=[benchmark.pk, format])
    assert script.put(address).json()["status"] == "building"
    assert script.get(f"{address}download/").status_code == 409
    run_due_jobs(QUEUE)
    assert script.get(address).json() == {"format": format, "status": "ready", "error": ""}
    zipfile.ZipFile(io.BytesIO(script.get(f"{address}download/").getvalue())).extractall(folder)
    return folder / f"benchmark-1-{format}"


def in_container(environment, script, **folders):
    """What the Dockerfile does, and then the script, in a sandbox."""
    with trees.scratch() as workspace, trees.scratch() as grader:
        mounts = [Mount(path, f"/{name}", writable=True) for name, path in folders.items()]
        sandbox = Sandbox(mounts=[*mounts, Mount(environment, "/build"), Mount(grader, "/jurybox", writable=True)])
        return sandbox.run(["bash", "-ec", f"sh /build/prepare.sh\n{script}"], workspace=workspace).tail()


def test_a_harbor_task_gives_no_reward_for_nothing_and_a_full_one_for_its_solution(benchmark, tmp_path):
    [task] = exported(benchmark, "harbor", tmp_path).glob("our-shop-*")
    (tmp_path / "logs").mkdir()
    test = "bash /tests/test.sh >/dev/null; cat /logs/verifier/reward.txt"
    folders = {"tests": task / "tests", "solution": task / "solution", "logs": tmp_path / "logs"}

    script = f"git log --format=%s; grep -rl test_mean . || true; {test}; bash /solution/solve.sh; {test}"

    assert in_container(task / "environment", script, **folders).split() == ["Start", "0", "1"]
    assert tomllib.loads((task / "task.toml").read_text())["task"]["name"] == f"jurybox/{task.name}"
    assert (task / "instruction.md").read_text() == benchmark.entries.get().task.prompt


def test_a_swe_bench_instance_starts_at_its_commit_and_its_patches_resolve_it(benchmark, tmp_path):
    folder = exported(benchmark, "swe-bench", tmp_path)
    instance = json.loads((folder / "instances.jsonl").read_text())
    for name in ("patch", "test_patch", "eval_script"):
        (folder / name).write_text(instance[name])
    test = "bash /given/eval_script 2>&1 | grep -E '^(not )?ok'"

    script = f"git rev-parse HEAD; git apply --check /given/test_patch; {test}; git apply /given/patch; {test}"

    assert in_container(folder / "images" / instance["instance_id"], script, given=folder).splitlines() == [
        instance["base_commit"],
        *(f"not ok 1 {TEST_MEAN}", f"ok 2 {TEST_LARGEST}", f"ok 1 {TEST_MEAN}", f"ok 2 {TEST_LARGEST}"),
    ]
    assert [json.loads(instance[name]) for name in ("FAIL_TO_PASS", "PASS_TO_PASS")] == [[TEST_MEAN], [TEST_LARGEST]]
