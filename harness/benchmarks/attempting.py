"""One attempt: lay the task out, let the agent work, take its diff and grade it. No Django."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.errors import RuleError
from harness.benchmarks.history import History
from harness.curation.grading import Grade, grade, lay_out
from harness.curation.task import TaskSpec
from harness.sandbox import Agent, AgentRun, Limits, Sandbox, run_agent, trees


@dataclass(frozen=True)
class Outcome:
    run: AgentRun
    diff: bytes
    grade: Grade
    problem: str = ""


def attempt_task(
    task: TaskSpec, agent: Agent, *, seconds: float, most_diff_bytes: int, hidden: Sequence[Path]
) -> Outcome:
    """A RuleError means that the fault is ours. What the agent does to its workspace never raises one."""
    sandbox = Sandbox(hidden=hidden)
    with trees.scratch() as workspace, trees.scratch() as folder:
        lay_out(task, workspace, sandbox)
        history = History(workspace, folder)
        history.commit()
        run = run_agent(agent, task.prompt, workspace=workspace, limits=Limits(seconds=seconds), hidden=hidden)
        if run.result.never_started:
            cause = run.result.tail(300).removeprefix("prlimit: ")
            raise RuleError(f"The agent did not start ({cause}). Is its folder in JURYBOX_SANDBOX_TOOLS?")
        diff, problem = history.changes(most_diff_bytes)
        try:
            verdict = grade(task, workspace, sandbox)
        except RuleError as refusal:
            if refusal.code == "no_sandbox":
                raise
            verdict = Grade(task.fail_to_pass, task.pass_to_pass, refusal.message)
    return Outcome(run, diff, verdict, problem)
