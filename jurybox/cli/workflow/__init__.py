"""`jurybox workflow`: run agents on a workflow folder, without a database."""

import shutil
import sys
import tempfile
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import click

from core.errors import RuleError
from jurybox.cli.statistics.output import print_json, printable, warn
from jurybox.cli.workflow import printing
from jurybox.data_folder import default_folder

existing_path = click.Path(exists=True, path_type=Path)
workflow_folder = click.argument("folder", metavar="DIR", type=existing_path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
runs_option = click.option(
    "--runs-dir",
    envvar="JURYBOX_RUNS_DIR",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=lambda: default_folder("workflow-runs"),
    help="Where runs are kept. Also JURYBOX_RUNS_DIR; by default, beside Jurybox's other data.",
)


def _say(message: str) -> None:
    click.echo(printable(message), err=True)


@click.group()
def workflow() -> None:
    """Measure an agent on work in stages, where each builds on the one before."""


@workflow.command()
@workflow_folder
@click.option("--agent", "command", required=True, metavar="CMD", help="The command that runs once for each stage.")
@click.option("--mode", type=click.Choice(["recovery", "cascade"]), default="recovery", show_default=True)
@click.option("--label", help="The agent's name in reports. By default, its command.")
@click.option("--network", is_flag=True, help="Let the agent use the network, as it must to reach a model.")
@click.option("--env", "variables", multiple=True, metavar="NAME", help="Give the agent this variable.")
@click.option("--read", "readable", multiple=True, type=existing_path, help="Let the agent read this file or folder.")
@click.option("--fresh", is_flag=True, help="Start a new run, even if an unfinished one could go on.")
@runs_option
@json_option
def run(
    folder: Path,
    command: str,
    mode: str,
    label: str | None,
    network: bool,
    variables: tuple[str, ...],
    readable: tuple[Path, ...],
    fresh: bool,
    runs_dir: Path,
    as_json: bool,
) -> None:
    """Run an agent through the stages of the workflow in DIR.

    The agent runs in a sandbox, in the workspace, with the stage's prompt on standard input. Files that CMD names are
    readable there. In recovery mode a failed stage's output is swapped for the reference; in cascade mode it is
    passed on. After a kill, the same command goes on from the last finished stage. A void run exits with 1.

    \b
    In CMD          As a variable          Holds
    {stage}         JURYBOX_STAGE          the stage's name
    {stage_number}  JURYBOX_STAGE_NUMBER   its place, from 1
    {prompt}                               the prompt, as one argument
    {prompt_file}   JURYBOX_PROMPT_FILE    a file that holds the prompt
    {trace}         JURYBOX_TRACE_FILE     where the agent may write its trace
                    JURYBOX_OUTPUTS        the paths to write, one on each line
    """  # fmt: skip
    from harness.sandbox import require_sandbox
    from harness.workflows import run_folders
    from harness.workflows.definition import load_workflow
    from harness.workflows.own_agent import own_agent

    flow = load_workflow(folder)
    if runs_dir.is_relative_to(flow.folder):
        raise RuleError("Keep runs outside the workflow's folder: choose another --runs-dir.")
    agent, refused = own_agent(command, flow, runs=runs_dir, readable=readable, network=network, variables=variables)
    warn(f"{path} is hidden from agents, so this one cannot read it." for path in refused)
    require_sandbox()
    try:
        runs_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        tempfile.TemporaryFile(dir=runs_dir).close()
    except OSError as error:
        raise RuleError(f"Cannot keep runs in {runs_dir}. {error.strerror}. Choose another --runs-dir.") from None
    checked = run_folders.kept_validation(flow, runs_dir, lambda: _say("Trying the references, and doing nothing."))
    if checked.problems:
        raise RuleError(printable(f"The workflow cannot be used. {' '.join(checked.problems[0].split())}"))
    new = run_folders.RunRecord(flow.name, flow.digest, label or command, mode, checked.plan)
    with run_folders.claim_run(runs_dir, new, command=agent.command, fresh=fresh) as (place, record):
        if resumed := len(record.stages):
            _say(f"Going on after {record.stages[-1].name}, where this run stopped. --fresh starts a new one.")
        _say(f"The run is kept in {place}")
        run_folders.finish_run(flow, agent, place, record, printing.show_progress)
    described = record.describe() | {"resumed_stages": resumed, "folder": str(place)}
    (print_json if as_json else printing.show_run)(described)
    if record.void_reason:
        _say(f"The run is void, and does not count against the agent. {' '.join(record.void_reason.split())}")
        sys.exit(1)


@workflow.command()
@workflow_folder
@json_option
def check(folder: Path, as_json: bool) -> None:
    """Score the references of the workflow in DIR, and doing nothing. Exits with 1 if it cannot be used."""
    from harness.workflows.definition import load_workflow
    from harness.workflows.validation import validate

    flow = load_workflow(folder)
    checked = validate(flow)
    scored = zip(checked.plan, checked.reference_scores, strict=True)
    stages = [asdict(planned) | {"reference": score} for planned, score in scored]
    described = {"workflow": flow.name, "usable": not checked.problems, "stages": stages}
    warn(checked.warnings)
    described |= {"problems": checked.problems, "warnings": checked.warnings}
    (print_json if as_json else printing.show_check)(described)
    sys.exit(1 if checked.problems else 0)


@workflow.command()
@click.argument("folders", metavar="[RUN]...", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path))
@runs_option
@json_option
def report(folders: tuple[Path, ...], runs_dir: Path, as_json: bool) -> None:
    """Report on runs, for each workflow and agent. RUN is a run's folder or a folder of runs; by default, all."""
    from harness.workflows.report import report_on
    from harness.workflows.results import FinishedRun
    from harness.workflows.run_folders import RECORD, read_record

    patterns = (RECORD, f"*/{RECORD}")
    found = {path.resolve() for top in folders or [runs_dir] for pattern in patterns for path in top.glob(pattern)}
    records = [read_record(path.parent) for path in sorted(found)]
    groups = defaultdict(list)
    for record in records:
        if record.status == "finished":
            groups[record.workflow, record.digest, record.label].append(record)
    if not groups:
        raise RuleError("There is no finished run there. Make one with `jurybox workflow run`.")
    reports = [
        {"workflow": name, "digest": digest, "label": label}
        | report_on([FinishedRun(record.plan, record.mode, record.stages) for record in group])
        for (name, digest, label), group in sorted(groups.items())
    ]
    statuses = [record.status for record in records]
    described = {"reports": reports, "void": statuses.count("void"), "unfinished": statuses.count("running")}
    (print_json if as_json else printing.show_reports)(described)


@workflow.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def example(folder: Path) -> None:
    """Copy the compiler workflow to the new folder DIR, to run it or to start your own from it."""
    from harness.workflows.definition import EXAMPLE, LITTER

    try:
        shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns(*LITTER))
    except OSError as error:
        raise RuleError(f"Cannot make {folder}. {error.strerror}.") from None
    _say(f"Try it: jurybox workflow run {folder} --agent true")
