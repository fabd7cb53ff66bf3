from harness.models import Workflow, WorkflowRun
from tests.harness.workflows.stored import ready_workflow, stored_run
from tests.routes.entries import MARKER, Route, Row

READERS = {"manager", "auditor", "client"}


def build(world):
    world.workflow = ready_workflow(world.project, name=f"{MARKER}-flow", is_shared=True)
    world.workflow_run = stored_run(world.workflow, "recovery", [100, 0, 100], with_traces=True)


def of_workflow(world):
    return [world.workflow.pk]


def of_run(world):
    return [world.workflow_run.pk]


def of_stage(world):
    return [world.workflow_run.pk, 1]


ROUTES = {
    "project_workflows": Route(READERS, lambda world: [world.project.pk]),
    "workflow_results": Route(READERS, of_workflow),
    "workflow_run": Route(READERS, of_run),
    "workflow_trace": Route(READERS, of_stage),
    "workflow_trace_part": Route(READERS, of_stage),
    "workflow_workspace": Route({"manager"}, of_stage),
    "api_workflows": Route(READERS, lambda world: [world.project.pk]),
    "api_workflow": Route(READERS, of_workflow),
    "api_workflow_check": Route({"manager"}, of_workflow),
    "api_workflow_results": Route(READERS, of_workflow),
    "api_workflow_runs": Route(READERS, of_workflow),
    "api_workflow_run": Route(READERS, of_run),
    "api_cancel_workflow_run": Route({"manager"}, of_run, "post"),
}

ROWS = {Workflow: Row(lambda world: world.workflow), WorkflowRun: Row(lambda world: world.workflow_run)}
