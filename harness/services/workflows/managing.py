"""What a manager does with workflows: add one, run arms on it, and share its results."""

import tempfile
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from django.core.files import File
from django.db import transaction
from django.db.models import Max

from compliance import audit
from compliance.access import access_project
from compliance.models import Project, Role, User
from core.errors import RuleError
from core.outbox import enqueue
from core.validation import refuse_field
from harness.jobs import workflows as jobs
from harness.models import Workflow, WorkflowRun
from harness.services.agents import require_agent
from harness.services.workflows.access import access_run, access_workflow
from harness.services.workflows.working import end_run
from harness.workflows import definition, zips

MOST_ATTEMPTS = 20
MOST_NEW_RUNS = 200


def add_workflow(*, actor: User, project_id: int, archive: IO[bytes] | None = None) -> Workflow:
    """From a ZIP of its folder, or without one the compiler example. Changed files under a known name add a version."""
    project = access_project(actor, project_id, Role.MANAGER)
    with tempfile.TemporaryDirectory() as scratch:
        folder, packed = Path(scratch, "workflow") if archive else definition.EXAMPLE, Path(scratch, "workflow.zip")
        try:
            if archive:
                zips.unpack(archive, folder)
            declared = definition.load_workflow(folder)
        except RuleError as refusal:
            raise RuleError(refusal.message, code=refusal.code, fields={"archive": refusal.message}) from None
        zips.pack(folder, packed)
        return _store(actor, project, declared, packed)


@transaction.atomic
def _store(actor: User, project: Project, declared: definition.Workflow, packed: Path) -> Workflow:
    Project.objects.select_for_update().get(pk=project.pk)
    if same := project.workflows.filter(digest=declared.digest).first():
        raise RuleError(f"The project has these very files already, as {same}.", code="conflict")
    latest = project.workflows.filter(name=declared.name).aggregate(last=Max("version"))["last"] or 0
    workflow = Workflow(
        project=project,
        name=declared.name,
        version=latest + 1,
        description=declared.description,
        digest=declared.digest,
        stages=[_declaration(stage) for stage in declared.stages],
        created_by=actor,
    )
    with packed.open("rb") as file:
        workflow.file.save(f"workflows/{project.pk}/{uuid4().hex}.zip", File(file))
    audit.record("workflow.added", actor=actor, target=workflow, digest=declared.digest)
    enqueue(jobs.check_workflow, workflow_id=workflow.pk)
    return workflow


def _declaration(stage: definition.Stage) -> dict[str, Any]:
    shown = {name: getattr(stage, name) for name in ("name", "prompt", "weight", "pass_mark")}
    return shown | {"outputs": list(stage.outputs), "budget": asdict(stage.budget)}


@transaction.atomic
def check_again(*, actor: User, workflow_id: int) -> Workflow:
    """For a workflow that failed for want of something on the worker, such as a compiler."""
    workflow = access_workflow(actor, workflow_id, Role.MANAGER)
    _require_files(workflow)
    unusable = Workflow.objects.filter(pk=workflow.pk, status=Workflow.Status.UNUSABLE)
    if not unusable.update(status=Workflow.Status.CHECKING, validation=None):
        raise RuleError("Only an unusable workflow is checked again.", code="conflict")
    audit.record("workflow.check_asked", actor=actor, target=workflow)
    enqueue(jobs.check_workflow, workflow_id=workflow.pk)
    workflow.refresh_from_db()
    return workflow


@transaction.atomic
def start_runs(
    *, actor: User, workflow_id: int, arm_ids: Collection[int], modes: Collection[str], attempts: int = 3
) -> list[WorkflowRun]:
    """`attempts` runs of each arm in each mode."""
    workflow = access_workflow(actor, workflow_id, Role.MANAGER)
    _require_files(workflow)
    if workflow.status == Workflow.Status.UNUSABLE:
        raise RuleError("The workflow failed its check. Correct it, and add it again.")
    arms = list(workflow.project.arms.filter(pk__in=arm_ids).select_related("agent").order_by("pk"))
    if not arms or len(arms) != len(set(arm_ids)):
        raise refuse_field("arms", "Choose arms of the workflow's project.")
    if not modes or not set(modes) <= set(WorkflowRun.Mode.values):
        raise refuse_field("modes", "Choose recovery, cascade or both.")
    if not 1 <= attempts <= MOST_ATTEMPTS:
        raise refuse_field("attempts", f"Ask for 1 to {MOST_ATTEMPTS} runs of each.")
    if len(arms) * len(set(modes)) * attempts > MOST_NEW_RUNS:
        raise RuleError(f"Start at most {MOST_NEW_RUNS} runs at a time.")
    runs = WorkflowRun.objects.bulk_create(
        WorkflowRun(workflow=workflow, arm=arm, command=require_agent(arm).command, mode=mode, created_by=actor)
        for _ in range(attempts)
        for arm in arms
        for mode in sorted(set(modes), reverse=True)
    )
    audit.record("workflow.runs_started", actor=actor, target=workflow, runs=[run.pk for run in runs])
    for run in runs:
        enqueue(jobs.run_workflow, run_id=run.pk)
    return runs


def cancel_run(*, actor: User, run_id: int) -> WorkflowRun:
    """A stage that is under way runs to its end, and its result is dropped."""
    run = access_run(actor, run_id, Role.MANAGER)
    if not end_run(run, WorkflowRun.Status.CANCELLED, actor=actor):
        raise RuleError("This run has ended already.", code="conflict")
    run.refresh_from_db()
    return run


@transaction.atomic
def share_workflow(*, actor: User, workflow_id: int, is_shared: bool) -> Workflow:
    workflow = access_workflow(actor, workflow_id, Role.MANAGER)
    workflow.is_shared = is_shared
    workflow.save(update_fields=["is_shared"])
    audit.record("workflow.shared" if is_shared else "workflow.unshared", actor=actor, target=workflow)
    return workflow


def _require_files(workflow: Workflow) -> None:
    if not workflow.file:
        raise RuleError("Its files were removed, by a purge or by the project's retention rule. Add it again.")
