"""Trying a workflow before any agent does: with its references, and with no edits."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from harness.sandbox import trees
from harness.workflows.definition import Workflow
from harness.workflows.grading import GraderFault, grade
from harness.workflows.results import Mode, StagePlan
from harness.workflows.workspaces import lay_out_starter, swap_in_reference


@dataclass(frozen=True)
class Validation:
    plan: list[StagePlan]
    reference_scores: list[float]
    problems: list[str]  # with any, the workflow cannot be used
    warnings: list[str]

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Validation":
        plan = [StagePlan(**stage) for stage in data["plan"]]
        return cls(plan, data["reference_scores"], data["problems"], data["warnings"])


def validate(workflow: Workflow, *, on_grade: Callable[[], None] = lambda: None) -> Validation:
    plan, references, problems, warnings = [], [], [], []
    with trees.scratch() as folder:
        solved, untouched, recovered = folder / "solved", folder / "untouched", folder / "recovered"
        for workspace in (solved, untouched, recovered):
            lay_out_starter(workflow, workspace)
        swapped = False
        for stage in workflow.stages:
            on_grade()
            swap_in_reference(workflow, stage, solved)
            try:
                best = grade(workflow, stage, solved)
                cascade = grade(workflow, stage, untouched).score
                recovery = grade(workflow, stage, recovered).score if swapped else cascade
            except GraderFault as fault:
                problems.append(fault.message)
                break
            if recovery < stage.pass_mark:
                swap_in_reference(workflow, stage, recovered)
                swapped = True
            floor = {Mode.RECOVERY.value: recovery, Mode.CASCADE.value: cascade}
            plan.append(StagePlan(stage.name, stage.weight, stage.pass_mark, asdict(stage.budget), floor))
            references.append(best.score)
            scored = f"The reference of {stage.name} scores {best.score:g}"
            if best.score < stage.pass_mark:
                said = f" The grader said: {best.log[-500:]}" if best.log else ""
                problems.append(f"{scored}, under its pass mark of {stage.pass_mark:g}.{said}")
            elif best.score < 100:
                warnings.append(f"{scored}, so 100 may be out of reach.")
            if max(recovery, cascade) >= stage.pass_mark:
                warnings.append(f"Doing nothing passes {stage.name}.")
    return Validation(plan, references, problems, warnings)
