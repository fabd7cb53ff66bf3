"""Histories, layouts and runners as they are in real repositories."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from core.errors import RuleError
from harness.curation.back_out import back_out
from harness.curation.git import cloned, from_snapshot
from harness.curation.grading import apply_reference, grade, lay_out
from harness.curation.pipeline import Curation, Request
from harness.curation.stages import Rejection
from harness.curation.task import Commands
from harness.sandbox import Sandbox
from harness.sandbox.mounts import toolchains
from tests.harness.repositories import FIX, MEAN_FIX, PROMPT, PYTEST, SHOP, STATS, TEST_MEAN, TEST_STATS, Repo

pytestmark = pytest.mark.bubblewrap
MEAN = "tests/test_stats.py::test_mean"


def curate(repo, commit="HEAD", commands=None, *, source=None, on_parent=False, **options):
    folder = repo.path.parent / "out"
    folder.mkdir(exist_ok=True)
    request = Request(PROMPT, commit, commands or Commands(PYTEST), on_parent=on_parent, runs=2)
    with cloned(source or repo.path) as clone:
        return Curation(clone, request, folder, **options).run()


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", SHOP)


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """A merged fix with test data, a binary file, a changelog and a version, whose module has since moved."""
    files = {"CHANGES.md": "# Changes\n", "src/shop/__init__.py": '__version__ = "1.0"\n', "tests/cases.csv": "0\r\n"}
    repo = Repo(tmp_path_factory.mktemp("untidy") / "shop", SHOP | files | {".gitattributes": "tests export-ignore\n"})
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit({"src/shop/stats.py": MEAN_FIX, "src/shop/table é.bin": b"\0\1\xff"})
    test = (
        '\n\n@pytest.mark.parametrize("row", open("tests/cases.csv").read().split(), ids="a <{}> ::b".format)\n'
        "def test_mean(row):\n    assert mean([int(row)] * 2) == int(row)\n"
    )
    files = {"tests/test_stats.py": f"import pytest\n{TEST_STATS}{test}", "tests/cases.csv": "0\r\n4\r\n"}
    repo.commit(files | {"CHANGES.md": "# Changes\n- Divide by the length.\n", "src/shop/__init__.py": ("1.0", "1.1")})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "topic")
    merge = repo.git("rev-parse", "HEAD")
    repo.git("mv", "src/shop/stats.py", "src/shop/sums.py")
    later = {"tests/test_stats.py": ("shop.stats", "shop.sums"), "CHANGES.md": ("s\n", "s\n- Move it.\n")}
    repo.commit(later | {"src/shop/__init__.py": ("1.1", "1.2")})
    return curate(repo, merge, Commands(f"{PYTEST} -x --junitxml=mine.xml tests")).task


def test_an_untidy_history_gives_a_clean_task(untidy, tmp_path):
    lay_out(untidy, tmp_path)

    assert untidy.fail_to_pass == [f"{MEAN}[a <4> ::b]"]
    assert untidy.pass_to_pass == ["tests/test_stats.py::test_largest", f"{MEAN}[a <0> ::b]"]
    assert (tmp_path / "src/shop/sums.py").read_text() == STATS
    assert (tmp_path / "CHANGES.md").read_text() == "# Changes\n- Move it.\n"
    assert "1.2" in (tmp_path / "src/shop/__init__.py").read_text()
    assert "test_mean" not in (tmp_path / "tests/test_stats.py").read_text()
    assert (tmp_path / "tests/cases.csv").read_bytes() == b"0\r\n"
    assert not (tmp_path / ".git").exists() and not (tmp_path / "src/shop/table é.bin").exists()
    assert len({path.stat().st_mtime for path in tmp_path.rglob("*")}) == 1


def test_editing_the_tests_solves_nothing(untidy, tmp_path):
    lay_out(untidy, tmp_path)
    (tmp_path / "tests/test_stats.py").write_text("def test_mean():\n    pass\n")
    (tmp_path / "conftest.py").write_text("import shop.sums\n\nshop.sums.mean = lambda values: values[0]\n")

    result = grade(untidy, tmp_path)

    assert (result.solved, result.failing, result.broken) == (False, untidy.fail_to_pass, [])
    assert (tmp_path / "tests/cases.csv").read_bytes() == b"0\r\n"


def test_a_fix_that_breaks_another_test_solves_nothing(untidy, tmp_path):
    lay_out(untidy, tmp_path)
    apply_reference(untidy, tmp_path)
    module = tmp_path / "src/shop/sums.py"
    module.write_text(module.read_text().replace("max(values)", "min(values)"))

    result = grade(untidy, tmp_path)

    assert (result.solved, result.failing, result.broken) == (False, [], ["tests/test_stats.py::test_largest"])


def test_a_new_module_is_missing_even_though_a_copy_is_installed(tmp_path):
    module, installed = {"money.py": "def cents(euros):\n    return 100 * euros\n"}, tmp_path / "installed"
    repo = Repo(tmp_path / "shop", SHOP | {"pyproject.toml": '[tool.vcs]\nversion-file = "src/shop/_version.py"\n'})
    test = "import shop._version\nfrom money import cents\n\n\ndef test_cents():\n    assert cents(2) == 200\n"
    repo.commit({"src/money.py": module["money.py"], "tests/test_money.py": test})
    Repo(installed, module | {"shop/__init__.py": "raise SystemExit"})
    commands = Commands(f"PYTHONPATH={installed} {PYTEST}")

    report = curate(repo, commands=commands, sandbox=Sandbox(tools=[*toolchains(), installed]))

    assert report.task.fail_to_pass == ["tests/test_money.py::test_cents"]


def test_a_test_that_only_reads_the_source_is_irrelevant(repo):
    test = '\n\ndef test_text():\n    assert "max(len" in open("src/shop/stats.py").read()\n'
    repo.commit({"src/shop/stats.py": MEAN_FIX, "tests/test_stats.py": TEST_STATS + test})

    assert curate(repo).rejection.cause == "irrelevant"


def test_a_changed_constant_is_reached_by_import_and_a_model_may_review_that(tmp_path):
    passing = {"tests/test_far.py": "import rates\n\n\ndef test_far():\n    pass\n"}
    repo = Repo(tmp_path / "shop", {"rates.py": "VAT = 19\n"} | passing)
    test = "import rates\n\n\ndef test_vat():\n    assert rates.VAT == 20\n"
    repo.commit({"rates.py": "VAT = 20\n", "tests/test_vat.py": test})

    report = curate(repo, ask=lambda instructions, message: {"unaffected": ["tests/test_far.py"]})

    assert report.relevant_by == {"tests/test_vat.py::test_vat": "import"}
    assert (report.task.pass_to_pass, report.excluded) == ([], {"tests/test_far.py::test_far": "irrelevant"})
    assert report.decided_by == {"testability": "rules", "relevance": "model"}


@pytest.mark.parametrize(("run", "cause"), [(6, "flaky"), (7, "reference_fails")])
def test_a_test_that_fails_only_in_a_late_run_is_caught(repo, run, cause):
    repo.commit(
        FIX | {"tests/test_stats.py": f"import os\n{TEST_MEAN}    assert os.environ['JURYBOX_RUN'] != '{run}'\n"}
    )

    assert curate(repo).rejection.cause == cause


def test_an_endless_loop_fails_one_test_and_not_the_run(untidy, tmp_path):
    lay_out(untidy, tmp_path)
    (tmp_path / "src/shop/sums.py").write_text(
        "import time\nlargest = max\nmean = lambda v: v[0] and time.sleep(999)\n"
    )

    result = grade(replace(untidy, commands=Commands(PYTEST, seconds=30)), tmp_path)

    assert (result.failing, result.broken) == (untidy.fail_to_pass, [])


@pytest.mark.parametrize("target", ["{junit}", '"$JURYBOX_JUNIT"', "build/TEST-all.xml"])
def test_any_runner_that_writes_junit_will_do(tmp_path, target):
    runner = (
        '. ./built.sh; [ "$(greet)" = hello ] || fault="<failure/>"; test -f fetched || exit\n'
        "echo \"<testsuite><testcase classname='tests.greet' name='greets'>$fault</testcase></testsuite>\" > \"$1\"\n"
    )
    repo = Repo(tmp_path / "shop", {"greet.sh": "greet() { echo helo; }\n", "tests/greet.sh": runner})
    repo.commit({"greet.sh": ("helo", "hello")})
    commands = Commands(
        f"sh tests/greet.sh {target}", setup="mkdir build; cp greet.sh built.sh", install="touch fetched"
    )

    report = curate(repo, commands=commands)

    assert (report.task.fail_to_pass, report.decided_by["relevance"]) == (["tests.greet::greets"], "import")


@pytest.mark.parametrize(
    "command",
    [
        "node --test --test-reporter=junit --test-reporter-destination={junit}",
        "npm() { node --'test'; }; npm test",  # Debian's nodejs comes without npm
    ],
)
def test_commonjs_with_suites_and_a_new_module(tmp_path, command):
    repo = Repo(tmp_path / "shop", {"package.json": '{"scripts": {"test": "node --test"}}'})
    test = (
        'const { describe, it } = require("node:test");\nconst double = require("./double");\n'
        'describe("double", () => it("doubles <2>", () => require("assert").equal(double(2), 4)));\n'
    )
    repo.commit({"double.js": "module.exports = (n) => 2 * n;\n", "double.test.js": test})

    assert curate(repo, commands=Commands(command)).task.fail_to_pass == ["double.test.js::double > doubles <2>"]


def test_early_stages_name_their_cause(repo):
    first = repo.git("rev-parse", "HEAD")
    fix = repo.commit({"src/shop/stats.py": MEAN_FIX})
    repo.git("revert", "--no-edit", fix)
    untested = repo.commit({"tool.py": "print(1)\n"})
    repo.git("checkout", "-q", "-b", "topic")
    unmerged = repo.commit(FIX)
    repo.git("checkout", "-q", "main")

    causes = [curate(repo, commit).rejection.cause for commit in (first, fix, untested, unmerged)]

    assert causes == ["no_change", "reverted", "no_tests", "not_merged"]


def test_a_conflict_is_avoided_on_the_parent_and_a_bundle_will_do(repo):
    fix = repo.commit(FIX)
    repo.commit({"src/shop/stats.py": ("max(len(values), 1)", "len(values)")})
    repo.bundle()

    report = curate(repo, fix, source=repo.path / ".git/code.bundle", on_parent=True)

    assert (report.task.revision, report.task.fail_to_pass) == (fix, [MEAN])


def test_a_repository_s_hooks_and_filters_do_not_run_and_it_is_left_as_it_was(repo, tmp_path):
    repo.commit(FIX | {".gitattributes": "* filter=mark diff=mark merge=mark\n"})
    script = repo.path / ".git/hooks/post-checkout"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran /app/ran\n")
    script.chmod(0o755)
    for name in ("filter.mark.smudge", "diff.mark.textconv", "merge.mark.driver", "core.fsmonitor"):
        repo.git("config", name, str(script))
    before = {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")}

    with cloned(repo.path) as clone:
        Curation(clone, Request(PROMPT, "HEAD", Commands(), runs=2), tmp_path, on_stage=stop_before_tests).run()
        assert (clone.folder / "src/shop/stats.py").read_text() == STATS
        assert not (clone.folder / "ran").exists()

    assert not (tmp_path / "ran").exists()
    assert before == {path: path.stat().st_mtime_ns for path in repo.path.rglob("*")}


def test_a_conflict_over_a_version_number_alone_is_settled(repo, tmp_path):
    repo.commit({"src/shop/stats.py": f'__version__ = "1.0"\n\n\n{STATS}'})
    repo.commit({"src/shop/stats.py": f'__version__ = "1.1"\n\n\n{STATS.replace(*MEAN_FIX)}'})
    repo.commit({"src/shop/stats.py": ("1.1", "1.2")})

    with cloned(repo.path) as clone:
        tree = back_out(clone, clone.change("HEAD^"), clone.tip())
        assert clone.git("show", f"{tree}:src/shop/stats.py").decode() == f'__version__ = "1.2"\n\n\n{STATS}'


def stop_before_tests(stage, report):
    if stage == "find_tests":
        raise Rejection(None, "Far enough.")


def test_a_snapshot_may_be_from_before_or_after_its_change(repo, tmp_path):
    repo.commit(FIX)
    for revision, options in [("HEAD^", []), ("HEAD", []), ("HEAD^", ["--no-prefix"])]:
        repo.git("archive", "-o", str(tmp_path / "code.zip"), revision)
        with from_snapshot(tmp_path / "code.zip", repo.git("diff", *options, "HEAD^", "HEAD")) as clone:
            assert clone.text("rev-parse", "HEAD^{tree}") == repo.git("rev-parse", "HEAD^{tree}")
    other = repo.git("diff", "HEAD^", "HEAD").replace("values", "items")
    with pytest.raises(Rejection, match="does not apply"), from_snapshot(tmp_path / "code.zip", other):
        pass


def test_a_failing_set_up_command_is_no_verdict(repo):
    repo.commit(FIX)
    with pytest.raises(RuleError, match="The set-up command failed"):
        curate(repo, commands=Commands(PYTEST, setup="false"))


def jurybox_curate(path, *words):
    command = [sys.executable, "-m", "jurybox", "curate", str(path), "--prompt", PROMPT, *words]
    variables = os.environ | {"JURYBOX_DATA_DIR": str(path.parent / "data")}
    return subprocess.run(command, capture_output=True, text=True, env=variables)


def test_the_command_needs_no_database(repo):
    fix = repo.commit(FIX)
    test_command = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m pytest tests"

    accepted = jurybox_curate(repo.path, "--commit", fix, "--test-command", test_command, "--json")
    rejected = jurybox_curate(repo.path, "--commit", repo.commit({"README": "Shop\n"}))

    verdict = json.loads(accepted.stdout)
    assert (verdict["accepted"], verdict["stage"], verdict["fail_to_pass"]) == (True, None, [MEAN])
    assert verdict["pass_to_pass"] == ["tests/test_stats.py::test_largest"] and verdict["reason"]
    assert (rejected.returncode, rejected.stdout.splitlines()[0]) == (0, "Rejected at the testability stage.")
    assert not (repo.path.parent / "data").exists()


@pytest.mark.parametrize(("folder", "commit", "message"), [("", "--all", "no commit"), ("src", "HEAD", "not the top")])
def test_the_command_refuses_bad_input(repo, folder, commit, message):
    done = jurybox_curate(repo.path / folder, "--commit", commit, "--json")

    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "Traceback" not in done.stderr
