from harness.models import Workflow, WorkflowRun
from harness.queue import sandbox_job
from harness.services.workflows import working


@sandbox_job
def check_workflow(workflow_id: int) -> None:
    working.check_workflow(Workflow.objects.get(pk=workflow_id))


@sandbox_job
def run_workflow(run_id: int) -> None:
    working.work_on_run(WorkflowRun.objects.select_related("workflow__project", "arm__agent").get(pk=run_id))
