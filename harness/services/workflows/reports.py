"""A workflow's results, for the pages and the API alike."""

from collections import Counter, defaultdict
from typing import Any

from harness.models import Workflow, WorkflowRun
from harness.services.workflows.access import with_results
from harness.workflows.results import FinishedRun
from tasks.models import Arm


def workflow_report(workflow: Workflow) -> dict[str, Any]:
    """Only finished runs count. The others are tallied beside them."""
    from harness.workflows.report import report_on

    plan, statuses = workflow.plan, Counter[str]()
    by_arm: dict[Arm, list[FinishedRun]] = defaultdict(list)
    for run in with_results(workflow.runs.defer("command").order_by("arm", "pk")):
        statuses[run.status] += 1
        if run.status == WorkflowRun.Status.FINISHED:
            by_arm[run.arm].append(FinishedRun(plan, run.mode, run.results))
    return {
        "runs": {status: statuses[status] for status in WorkflowRun.Status.values},
        "arms": [{"arm": arm.pk, "name": arm.name} | report_on(runs) for arm, runs in by_arm.items()],
    }
