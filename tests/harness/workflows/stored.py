"""Workflows and runs as the workers leave them, for tests of what reads them. No sandbox is needed."""

from dataclasses import asdict

from django.core.files.base import ContentFile

from harness.models import RunStage, WorkflowRun
from harness.services.workflows import managing
from harness.workflows.results import StagePlan, StageResult
from harness.workflows.validation import Validation
from tests import factories
from tests.harness.workflows import folders


def ready_workflow(project, name="chain", is_shared=False):
    archive = folders.zipped(folders.files(name))
    workflow = managing.add_workflow(actor=factories.manager_of(project), project_id=project.pk, archive=archive)
    floor = {"recovery": 10, "cascade": 10}
    plan = [StagePlan(s["name"], s["weight"], s["pass_mark"], s["budget"], floor) for s in workflow.stages]
    workflow.validation = asdict(Validation(plan, [100] * len(plan), [], []))
    workflow.status, workflow.is_shared = "ready", is_shared
    workflow.save()
    return workflow


def results(mode, scores, failure="reasoning"):
    return [
        StageResult(name, score, True, False, 2, 100, 0.1, 3)
        if score >= 60
        else StageResult(name, score, False, mode == "recovery", 2, 100, 0.1, 3, failure_type=failure)
        for name, score in zip(folders.NAMES, scores, strict=False)
    ]


def stored_run(workflow, mode, scores, *, arm=None, with_traces=False, **values):
    project = workflow.project
    run = WorkflowRun.objects.create(
        workflow=workflow,
        arm=arm or factories.make_arm(project),
        command="agent --private-flag",
        mode=mode,
        created_by=workflow.created_by,
        **{"status": "finished"} | values,
    )
    for number, result in enumerate(results(mode, scores), 1):
        RunStage.objects.create(
            run=run,
            number=number,
            result=asdict(result),
            outputs=[{"path": f"out/{result.name}", "text": "<b>written</b>"}],
            grader_log="the hidden answer",
            agent_log="what it printed",
            trace=factories.make_trace(project) if with_traces else None,
            workspace=ContentFile(b"saved", "workspace.tar.gz"),
        )
    return run
