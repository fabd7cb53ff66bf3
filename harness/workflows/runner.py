"""One stage of a run: restore the workspace, let the agent work, save the workspace, fix the score.

A stage starts from nothing but what the one before it saved, so a run that was killed goes on like any other. The
swap of recovery mode happens as the next stage starts, and so never reaches a saved workspace or a score.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from core.errors import RuleError
from harness.sandbox import Agent, AgentRun, Limit, Limits, Mount, run_agent, trees
from harness.sandbox.agents import PROMPT_FILE, TRACE_FILE
from harness.workflows import workspaces
from harness.workflows.definition import EXAMPLE, Stage, Workflow
from harness.workflows.failures import Evidence, classify_failure
from harness.workflows.grading import MOST_LOG_CHARACTERS, Grade, grade
from harness.workflows.results import Mode, StageResult
from traces.formats import TraceError, read_traces
from traces.formats.model import Status, ToolKind, Trace
from traces.formats.terminal import without_escapes

WORKSPACE_ARCHIVE, HOME_ARCHIVE = "workspace.tar.gz", "home.tar.gz"
HOME = "/jurybox/home"
MOST_SHOWN_FILES, MOST_SHOWN_BYTES = 20, 100_000


@dataclass(frozen=True)
class StageOutcome:
    result: StageResult
    agent_log: str
    grader_log: str
    outputs: dict[str, str | None]  # the text of each file, or None for one that is binary or large
    trace: bytes | None


def run_stage(
    workflow: Workflow,
    agent: Agent,
    *,
    mode: str,
    finished: Sequence[StageResult],
    floor: float,
    saved: Path,
    save_to: Path,
    hidden: Sequence[Path] = (),
) -> StageOutcome:
    """Run the stage that follows `finished`. `saved` holds the archives of the last one, and `save_to` gets its own."""
    number = len(finished) + 1
    stage = workflow.stages[number - 1]
    with trees.scratch() as folder:
        workspace, home = folder / "workspace", folder / "home"
        _set_up(workflow, finished, saved, workspace, home)
        before = workspaces.fingerprint(stage, workspace)
        command = agent.command.replace("{stage}", stage.name).replace("{stage_number}", str(number))
        run = run_agent(
            replace(agent, command=command),
            stage.prompt,
            workspace=workspace,
            limits=Limits(seconds=stage.budget.seconds),
            hidden=[workflow.folder, EXAMPLE, *hidden],
            mounts=[Mount(home, HOME, writable=True)],
            variables=_variables(stage, number),
        )
        crash = _crash(run)
        try:
            _save(workspace, home, save_to)
        except workspaces.TooLargeToSave as excess:
            # That is the agent's doing. Voiding the run would let it escape a bad score.
            crash = f"What it left was {excess}, so its work on this stage was dropped."
            for name in ("workspace", "home"):
                trees.remove(folder, name)
            _set_up(workflow, finished, saved, workspace, home)
            _save(workspace, home, save_to)
        graded = grade(workflow, stage, workspace)
        touched = workspaces.fingerprint(stage, workspace) != before
        outputs = _shown_outputs(stage, workspace, agent)
        traces, warnings = _read_traces(run, folder)
    log = without_escapes(run.result.tail(MOST_LOG_CHARACTERS // 2))
    result = _result(stage, mode, graded, run, traces, warnings)
    if not result.passed:
        steps = [step for trace in traces for step in trace.steps]
        evidence = Evidence(crash, log, steps, touched, bool(result.over_budget), graded.score > floor)
        failure, shown_by = classify_failure(evidence)
        result = replace(result, failure_type=failure.value, failure_evidence=shown_by)
    return StageOutcome(result, log, graded.log, outputs, run.trace)


def void_reason(fault: Exception) -> str:
    """Whatever `run_stage` raises is our fault or the workflow's, and voids the run."""
    if isinstance(fault, RuleError):
        return fault.message
    return f"The runner failed with {type(fault).__name__}. {getattr(fault, 'strerror', None) or ''}".strip()


def _set_up(workflow: Workflow, finished: Sequence[StageResult], saved: Path, workspace: Path, home: Path) -> None:
    if not finished:
        workspaces.lay_out_starter(workflow, workspace)
        home.mkdir()
        return
    workspaces.restore(saved / WORKSPACE_ARCHIVE, workspace)
    workspaces.restore(saved / HOME_ARCHIVE, home)
    if finished[-1].recovered:
        workspaces.swap_in_reference(workflow, workflow.stages[len(finished) - 1], workspace)


def _save(workspace: Path, home: Path, save_to: Path) -> None:
    workspaces.save(workspace, save_to / WORKSPACE_ARCHIVE)
    workspaces.save(home, save_to / HOME_ARCHIVE)


def _variables(stage: Stage, number: int) -> dict[str, str]:
    """Nothing here tells of the mode, a score or a swap."""
    budget = {f"JURYBOX_BUDGET_{name.upper()}": str(most) for name, most in vars(stage.budget).items() if most}
    return budget | {
        "HOME": HOME,
        "JURYBOX_STAGE": stage.name,
        "JURYBOX_STAGE_NUMBER": str(number),
        "JURYBOX_OUTPUTS": "\n".join(stage.outputs),
        "JURYBOX_PROMPT_FILE": PROMPT_FILE,
        "JURYBOX_TRACE_FILE": TRACE_FILE,
    }


def _crash(run: AgentRun) -> str:
    if run.result.ok or run.result.limit is Limit.TIME:
        return ""
    if run.result.limit:
        return f"It was stopped at the sandbox's {run.result.limit} limit."
    return f"It exited with status {run.result.exit_status}."


def _read_traces(run: AgentRun, folder: Path) -> tuple[list[Trace], list[str]]:
    if run.trace is None:
        return [], []
    (folder / "trace.json").write_bytes(run.trace)
    try:
        return list(read_traces(folder / "trace.json")), []
    except TraceError as refusal:
        return [], [f"Its trace could not be read. {refusal.message.partition(' We read:')[0]}"]


def _result(
    stage: Stage, mode: str, graded: Grade, run: AgentRun, traces: list[Trace], warnings: list[str]
) -> StageResult:
    spent = spending(traces)
    over = ["seconds"] if run.result.limit is Limit.TIME else []
    for name in ("tokens", "cost_usd"):
        if (most := getattr(stage.budget, name)) and (spent.get(name) or 0) > most:
            over.append(name)
    passed = graded.score >= stage.pass_mark
    return StageResult(
        name=stage.name,
        score=graded.score,
        passed=passed,
        recovered=mode == Mode.RECOVERY and not passed,
        seconds=round(run.result.seconds, 3),
        over_budget=over,
        exit_status=run.result.exit_status,
        warnings=warnings,
        **spent,
    )


def spending(traces: Sequence[Trace]) -> dict[str, Any]:
    usages = [trace.usage for trace in traces if trace.usage]
    tokens = [count for usage in usages for count in (usage.input_tokens, usage.output_tokens) if count is not None]
    costs = [usage.cost_usd for usage in usages if usage.cost_usd is not None]
    spent: dict[str, Any] = {"tokens": sum(tokens) if tokens else None, "cost_usd": sum(costs) if costs else None}
    if any(trace.tool_calls is not None for trace in traces):
        calls = [step.tool for trace in traces for step in trace.steps if step.tool]
        commands = [call for call in calls if call.kind is ToolKind.SHELL]
        spent |= {"tool_calls": len(calls), "commands": len(commands)}
        if all(trace.failed_tool_calls is not None for trace in traces):
            spent["failed_commands"] = sum(call.status is Status.ERROR or bool(call.exit_code) for call in commands)
    return spent


def _shown_outputs(stage: Stage, workspace: Path, agent: Agent) -> dict[str, str | None]:
    shown: dict[str, str | None] = {}
    for name, path in list(workspaces.output_files(stage, workspace).items())[:MOST_SHOWN_FILES]:
        content = path.read_bytes() if path.stat().st_size <= MOST_SHOWN_BYTES else b"\0"
        text = None if b"\0" in content else agent.without_secrets(content).decode(errors="replace")
        shown[name.encode(errors="replace").decode()] = text
    return shown
