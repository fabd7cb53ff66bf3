"""Lay a task out for an agent, and grade what the agent leaves."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from core.errors import RuleError
from harness.curation.changes import text_of
from harness.curation.git import run_git
from harness.curation.junit import Outcome
from harness.curation.running import LOCAL_PROGRAMS, run_tests
from harness.curation.task import TaskSpec
from harness.sandbox import Mount, Sandbox, trees

# setuptools-scm and hatch-vcs write this file from the history, which the tree does not have.
_VERSION_FILE = re.compile(r"""\b(?:version[-_]file|write_to)["']?\s*[=:]\s*["'](\w[\w/]*\.py)["']""")
_VERSION = b'__version__ = version = "0.0.0"\n__version_tuple__ = version_tuple = (0, 0, 0)\n'


@dataclass(frozen=True)
class Grade:
    failing: list[str]  # fail-to-pass tests that failed, were skipped or did not run
    broken: list[str]  # pass-to-pass tests that failed or did not run
    output: str

    @property
    def solved(self) -> bool:
        return not self.failing and not self.broken


def lay_out(task: TaskSpec, workspace: Path, sandbox: Sandbox | None = None, *, install: bool = True) -> None:
    """Fill an empty folder with the starting tree: no history, no reference and no hidden tests."""
    sandbox = sandbox or Sandbox()
    workspace.mkdir(parents=True, exist_ok=True)
    unpacker = Sandbox(mounts=[Mount(task.snapshot.path, "/jurybox/snapshot.tar.gz")], tools=())
    unpacked = unpacker.run(["tar", "-xzf", "/jurybox/snapshot.tar.gz"], workspace=workspace)
    if not unpacked.ok:
        raise RuleError(f"The task's snapshot could not be unpacked. {unpacked.tail(300)}")
    _apply(task.reference_patch + task.test_patch, workspace, "--reverse")
    sources = task.snapshot.sources
    for path in _VERSION_FILE.findall(text_of(sources.get("pyproject.toml")) + text_of(sources.get("setup.py"))):
        if path not in sources:
            trees.write_file(workspace, path, _VERSION)
    # Every file gets the same age, or the newest would show where the change was.
    unpacker.run(["find", ".", "-exec", "touch", "-h", "-d", "2020-01-01", "{}", "+"], workspace=workspace)
    if install and task.commands.install:
        installer = replace(sandbox, network=True, limits=replace(sandbox.limits, seconds=task.commands.seconds))
        result = installer.run(["sh", "-c", f"{LOCAL_PROGRAMS}\n{task.commands.install}"], workspace=workspace)
        if not result.ok:
            raise RuleError(f"The install command failed.\n{result.tail(1500)}")


def apply_reference(task: TaskSpec, workspace: Path) -> None:
    _apply(task.reference_patch, workspace)


def grade(task: TaskSpec, workspace: Path, sandbox: Sandbox | None = None, *, number: int = 1) -> Grade:
    """Run the task's tests on a copy of the workspace, which itself never holds them."""
    run = run_tests(task, workspace, sandbox or Sandbox(), number=number)
    outcomes = {test: case.outcome for test, case in run.cases.items()}
    return Grade(
        failing=[test for test in task.fail_to_pass if outcomes.get(test) is not Outcome.PASSED],
        broken=[test for test in task.pass_to_pass if outcomes.get(test, Outcome.FAILED) is Outcome.FAILED],
        output=f"{run.result.tail()}\n{run.problem}".strip(),
    )


def grade_both_ends(task: TaskSpec, sandbox: Sandbox | None = None, *, number: int = 1) -> tuple[Grade, Grade]:
    """Stage 8: the grades of doing nothing and of the real change, reached as an agent's would be."""
    with trees.scratch() as workspace:
        lay_out(task, workspace, sandbox)
        nothing = grade(task, workspace, sandbox, number=number)
        apply_reference(task, workspace)
        return nothing, grade(task, workspace, sandbox, number=number)


def _apply(patch: bytes, workspace: Path, *options: str) -> None:
    result = run_git(Sandbox(tools=()), workspace, "apply", "--whitespace=nowarn", *options, stdin=patch)
    if not result.ok:
        raise RuleError(f"The task's patch does not apply. {result.tail(300)}")
