"""One run of a task's tests, on a fresh copy of a workspace."""

import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from core.errors import RuleError
from harness.curation.changes import FileChange, text_of
from harness.curation.imports import python_roots
from harness.curation.junit import Case, add_case, read_junit
from harness.curation.node_coverage import with_node_calls
from harness.curation.paths import is_test
from harness.curation.task import TaskSpec
from harness.sandbox import WORKSPACE, Mount, Result, Sandbox, trees

PROBES = Path(__file__).with_name("probes")
REPORT, PROBE_REPORT = "junit.xml", "probe.xml"
MOST_REPORTS = 2000
LOCAL_PROGRAMS = f'export PATH="{WORKSPACE}/.venv/bin:{WORKSPACE}/node_modules/.bin:$PATH:/node_modules/.bin"'
# The commands arrive as arguments. What was left in the workspace cannot stand in for a test or a report.
SCRIPT = f"""
{LOCAL_PROGRAMS}
own() {{ find . \\( -name .venv -o -name node_modules \\) -prune -o "$@"; }}
own \\( -name conftest.py -o -name __pycache__ \\) -prune -exec rm -rf {{}} +
tar -xzmf /jurybox/snapshot.tar.gz --no-recursion --null --verbatim-files-from -T /jurybox/in/tests || exit
sh -c "$1" || {{ echo "The set-up command failed." >&2; exit 1; }}
sh -c "$2"
own -type f -name '*.xml' -cnewer /jurybox/in/plan.json -exec cp --backup=numbered -t /jurybox/out/found {{}} +
"""


@dataclass(frozen=True)
class Run:
    cases: dict[str, Case]
    result: Result
    problem: str = ""  # why there is no report


@dataclass(frozen=True)
class Invocation:
    """How the tests are started, here and in an exported task."""

    command: list[str]
    variables: dict[str, str]
    files: dict[str, bytes]  # under /jurybox/in


def invocation(task: TaskSpec, number: int = 1, watch: Sequence[FileChange] = ()) -> Invocation:
    sources = task.snapshot.sources
    roots = python_roots(sources, task.changed_files)
    command = task.commands.test.replace("{junit}", f"/jurybox/out/{REPORT}")
    command = command.replace("{tests}", shlex.join(f"./{path}" for path in task.test_files))
    python_path = ":".join([*(f"{WORKSPACE}/{root}".rstrip("/") for root in roots), "/jurybox/probes"])
    command = re.sub(r"\bPYTHONPATH=", lambda _: f"PYTHONPATH={shlex.quote(python_path)}:", command)
    variables = {
        "CI": "1",
        "JURYBOX_JUNIT": f"/jurybox/out/{REPORT}",
        "JURYBOX_RUN": str(number),
        "JURYBOX_PLAN": "/jurybox/in/plan.json",
        "JURYBOX_WORKSPACE": WORKSPACE,
        "PYTHONPATH": python_path,
        "PYTEST_PLUGINS": "jurybox_probe",
        **_node_variables(command, sources, measure=bool(watch)),
    }
    files = {
        "tests": b"".join(os.fsencode(path) + b"\0" for path in sources if is_test(path)),
        "plan.json": json.dumps(_plan(task, roots, watch)).encode(),
    }
    return Invocation(["sh", "-c", SCRIPT, "sh", task.commands.setup, command], variables, files)


def run_tests(
    task: TaskSpec, workspace: Path, sandbox: Sandbox, *, number: int = 1, watch: Sequence[FileChange] = ()
) -> Run:
    """The snapshot's tests replace the workspace's. With `watch`, each case says which changed functions it ran."""
    call = invocation(task, number, watch)
    with trees.scratch() as folder:
        trees.copy_tree(workspace, folder / "copy")
        for name, content in call.files.items():
            trees.write_file(folder, f"in/{name}", content)
        (folder / "out/found").mkdir(parents=True)
        mounts = [
            Mount(task.snapshot.path, "/jurybox/snapshot.tar.gz"),
            Mount(PROBES, "/jurybox/probes"),
            Mount(folder / "in", "/jurybox/in"),
            Mount(folder / "out", "/jurybox/out", writable=True),
        ]
        grader = replace(
            sandbox,
            network=False,
            limits=replace(sandbox.limits, seconds=task.commands.seconds),
            variables={**sandbox.variables, **call.variables},
            mounts=[*sandbox.mounts, *mounts],
        )
        result = grader.run(call.command, workspace=folder / "copy")
        reports = _reports(folder / "out")
        if not reports:
            return Run({}, result, "The test command wrote no JUnit report.")
        cases: dict[str, Case] = {}
        try:
            for report in reports:
                for test, case in read_junit(report, WORKSPACE).items():
                    add_case(cases, test, case)
        except RuleError as refusal:
            return Run({}, result, refusal.message)
        return Run(with_node_calls(cases, _files_in(folder / "out", "v8"), watch), result)


def _plan(task: TaskSpec, roots: list[str], watch: Sequence[FileChange]) -> dict[str, Any]:
    modules = {}
    for path in (path for path in task.changed_files if path.endswith(".py") and path in task.snapshot.sources):
        base = path.removesuffix(".py").removesuffix("/__init__")
        root = next(root for root in roots if not root or base.startswith(f"{root}/"))
        modules[base.removeprefix(f"{root}/").replace("/", ".")] = base
    return {
        "workspace": WORKSPACE,
        "report": f"/jurybox/out/{PROBE_REPORT}",
        "files": task.test_files,
        "modules": modules,
        "seconds": max(1, task.commands.seconds // 10),
        "functions": [
            (file.path, line, name)
            for file in watch
            for name, lines in file.changed_functions.items()
            for line in lines
        ],
    }


def _node_variables(command: str, sources: Mapping[str, bytes], *, measure: bool) -> dict[str, str]:
    if re.search(r"\b(npm|yarn|pnpm)\b", command):
        command = " ".join([command, *re.findall(r'"test[^"]*"\s*:\s*"(.*)', text_of(sources.get("package.json")))])
    if not re.search(r"\b(node|tsx)\b.* --test(?![\w-])", command):
        return {}
    options = (
        f"--test-reporter=/jurybox/probes/node_reporter.mjs --test-reporter-destination=/jurybox/out/{PROBE_REPORT}"
    )
    if "--test-reporter-destination" not in command:  # with several reporters, each needs one
        options += "" if "--test-reporter" in command else " --test-reporter=spec"
        options += " --test-reporter-destination=stdout"
    return {"NODE_OPTIONS": options} | ({"NODE_V8_COVERAGE": "/jurybox/out/v8"} if measure else {})


def _reports(out: Path) -> list[bytes]:
    if report := trees.read_file(out, PROBE_REPORT) or trees.read_file(out, REPORT):
        return [report]
    # Some runners take a folder, and others write where they always do.
    return [report for report in _files_in(out, REPORT) or _files_in(out, "found") if b"<testsuite" in report]


def _files_in(out: Path, name: str) -> list[bytes]:
    folder = out / name
    paths = sorted(folder.iterdir())[:MOST_REPORTS] if folder.is_dir() and not folder.is_symlink() else []
    found, room = [], 4 * trees.MOST_BYTES
    for path in paths:
        if content := trees.read_file(folder, path.name, most_bytes=room):
            found.append(content)
            room -= len(content)
    return found
