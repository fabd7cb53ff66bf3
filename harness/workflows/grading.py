"""Scoring a workspace, in two sandboxes: the agent's code runs in the first, and the answers are in the second."""

from dataclasses import dataclass
from pathlib import Path

from core.errors import RuleError
from harness.sandbox import Limits, Mount, Sandbox, trees
from harness.workflows.definition import EXAMPLE, Stage, Workflow
from traces.formats.terminal import without_escapes

MOST_LOG_CHARACTERS = 20_000


class GraderFault(RuleError):
    """The workflow's own fault, which is never charged to the agent."""


@dataclass(frozen=True)
class Grade:
    score: float
    log: str


def grade(workflow: Workflow, stage: Stage, workspace: Path) -> Grade:
    """Each command gets a copy of the workspace of its own, so that nothing hidden finds its way back to the agent."""
    limits, hidden = Limits(seconds=stage.grading_seconds), [workflow.folder, EXAMPLE]
    printed, notes = b"", ""
    with trees.scratch() as folder:
        copy = folder / "workspace"
        if stage.exercise:
            trees.copy_tree(workspace, copy)
            inputs = [Mount(workflow.inputs, "/inputs")] if workflow.inputs.is_dir() else []
            exercised = Sandbox(limits, mounts=inputs, hidden=hidden).run(stage.exercise, workspace=copy)
            printed = exercised.stdout
            if not exercised.ok:
                notes = f"The exercise ended with status {exercised.exit_status}.\n{exercised.tail(1000)}\n\n"
        trees.copy_tree(workspace, copy)
        sandbox = Sandbox(limits, mounts=[Mount(workflow.folder, "/workflow")])
        graded = sandbox.run(stage.grader, workspace=copy, stdin=printed)
    if not graded.ok:
        ending = f"was stopped at the {graded.limit} limit" if graded.limit else f"exited with {graded.exit_status}"
        raise GraderFault(f"The grader of {stage.name} {ending}. {without_escapes(graded.tail(500))}".strip())
    log, _, last_line = graded.stdout.decode(errors="replace").strip().rpartition("\n")
    return Grade(_score(stage, last_line), without_escapes(notes + log).replace("\0", "")[-MOST_LOG_CHARACTERS:])


def _score(stage: Stage, line: str) -> float:
    try:
        if 0 <= (score := float(line)) <= 100:
            return score
    except ValueError:
        pass
    raise GraderFault(f"The grader of {stage.name} must end by printing a score from 0 to 100, not {line[:80]!r}.")
