"""`jurybox curate`: take one merged change through curation, without a database."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from core.errors import RuleError

if TYPE_CHECKING:
    from harness.curation.pipeline import Report
    from harness.curation.stages import Stage
    from harness.sandbox import Sandbox

MOST_PROMPT_CHARACTERS = 200_000
MOST_LISTED = 20


@click.command()
@click.argument("repository", metavar="REPO", type=click.Path(exists=True, path_type=Path))
@click.option("--commit", required=True, metavar="SHA", help="The merged change: a commit, or a merge commit.")
@click.option("--prompt", required=True, help="What was asked for, unedited. With -, it is read from standard input.")
@click.option("--test-command", default="pytest", show_default=True, metavar="CMD", help="May hold {junit}, {tests}.")
@click.option("--setup-command", default="", metavar="CMD", help="Runs before each run of the tests, with no network.")
@click.option("--install-command", default="", metavar="CMD", help="Fetches dependencies into the tree, by network.")
@click.option("--branch", default="", help="Where the current code is.  [default: HEAD]")
@click.option("--on-parent", is_flag=True, help="Start from the commit's parent, not from the current code.")
@click.option("--runs", default=3, show_default=True, type=click.IntRange(2, 100), help="Test runs on each side.")
@click.option("--seconds", default=600, show_default=True, type=click.IntRange(1, 86_400), help="The limit on a run.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
def curate(repository: Path, prompt: str, test_command: str, seconds: int, as_json: bool, **options: Any) -> None:
    """Check whether a prompt and its merged change make a task that tests can grade.

    REPO is a git repository or bundle. It is only read, and its code runs only in the sandbox.
    Accepted or rejected, the exit status is 0.
    """
    from harness.curation.git import cloned
    from harness.curation.pipeline import Curation, Request
    from harness.curation.task import Commands
    from harness.sandbox import require_sandbox, trees
    from jurybox.cli.statistics.output import print_json, printable

    if prompt == "-":
        prompt = sys.stdin.buffer.read(4 * MOST_PROMPT_CHARACTERS + 1).decode("utf-8-sig", errors="replace")
    if len(prompt) > MOST_PROMPT_CHARACTERS:
        raise RuleError(f"A prompt holds at most {MOST_PROMPT_CHARACTERS:,} characters.")
    if not prompt.strip() or not test_command.strip():
        raise RuleError("The prompt is empty." if test_command.strip() else "The test command is empty.")
    require_sandbox()
    test_command, sandbox = _with_its_tools(test_command, repository.resolve())
    commands = Commands(test_command, options.pop("setup_command"), options.pop("install_command"), seconds)
    try:
        with cloned(repository) as clone, trees.scratch() as folder:
            report = Curation(clone, Request(prompt, commands=commands, **options), folder, sandbox, None, _show).run()
    except RuleError as refusal:  # it may quote what the tests printed
        raise RuleError("\n".join(map(printable, refusal.message.splitlines()))) from None
    summary = _summary(report) | {"base": "parent" if options["on_parent"] else "current"}
    if as_json:
        print_json(summary)
    else:
        _describe(summary)


def _show(stage: "Stage", report: "Report") -> None:
    if sys.stderr.isatty():
        click.echo(f"{stage.label}...", err=True)


def _with_its_tools(command: str, repository: Path) -> tuple[str, "Sandbox"]:
    """Show the sandbox the environment that this command would use in the caller's shell."""
    from harness.sandbox import Mount, Sandbox
    from harness.sandbox.mounts import toolchains, with_base_python

    try:
        words = shlex.split(command)
    except ValueError as error:
        raise RuleError(f"The test command cannot be read. {error}.") from None
    tools: list[Path] = []
    for word in words:
        is_python = word in ("pytest", "py.test") or word.startswith("python")
        place = shutil.which(word) if is_python else repository / os.path.expanduser(word)  # noqa: PTH111 (never fails)
        if not place or not os.path.isfile(place):  # noqa: PTH113 (a long word is no error)
            continue
        prefix = Path(os.path.normpath(place)).parent.parent
        if (prefix / "pyvenv.cfg").is_file() or any(prefix.glob("lib/python3*/os.py")):
            if not is_python:
                command = command.replace(word, word if word[0] == "/" else shlex.quote(os.path.normpath(place)), 1)
            if not is_python or "pytest" not in command or (prefix / "bin/pytest").exists():
                tools += [folder for folder in with_base_python(prefix) if str(folder) not in ("/", "/usr")]
        elif word.startswith("/") and not word.startswith(("/usr/", "/bin/")):
            tools.append(Path(word))
    # Node looks for packages in every folder above the workspace.
    packages = repository / "node_modules"
    mounts = [Mount(packages, "/node_modules")] if packages.is_dir() and not packages.is_symlink() else []
    return command, Sandbox(tools=list(dict.fromkeys([*tools, *toolchains()])), mounts=mounts)


def _summary(report: "Report") -> dict[str, Any]:
    task, rejection = report.task, report.rejection
    return {
        "accepted": task is not None,
        "stage": rejection and rejection.cause.stage,
        "cause": rejection and rejection.cause,
        "reason": report.reason,
        "fail_to_pass": task.fail_to_pass if task else [],
        "pass_to_pass": task.pass_to_pass if task else [],
        "excluded": report.excluded,
        "decided_by": report.decided_by,
        "commit": report.commit,
        "revision": report.revision,
    }


def _describe(summary: dict[str, Any]) -> None:
    from jurybox.cli.statistics.output import printable

    click.echo("Accepted." if summary["accepted"] else f"Rejected at the {summary['stage'].label.lower()} stage.")
    click.echo(printable(summary["reason"]))
    groups = {
        "Fail-to-pass": summary["fail_to_pass"],
        "Pass-to-pass": summary["pass_to_pass"],
        "Set aside": [f"{test} ({why})" for test, why in summary["excluded"].items()],
    }
    for title, tests in groups.items():
        more = [f"and {len(tests) - MOST_LISTED} more"] if len(tests) > MOST_LISTED else []
        if tests:
            click.echo("\n  ".join([f"\n{title}: {len(tests)}", *map(printable, tests[:MOST_LISTED]), *more]))
