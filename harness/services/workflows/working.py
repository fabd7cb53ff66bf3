"""What the workers do: check a workflow, and take a run from its last finished stage to its end."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db import transaction
from django.utils import timezone

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from harness.models import RunStage, Workflow, WorkflowRun
from harness.sandbox import trees
from harness.services.agents import agent_of, store_agent_trace
from harness.workflows import definition, zips
from harness.workflows.runner import HOME_ARCHIVE, WORKSPACE_ARCHIVE, StageOutcome, run_stage, void_reason
from harness.workflows.validation import Validation, validate
from traces.redaction import redact_text

ARCHIVES = {"workspace": WORKSPACE_ARCHIVE, "home": HOME_ARCHIVE}


@contextmanager
def _unpacked(workflow: Workflow) -> Iterator[definition.Workflow]:
    with trees.scratch() as folder:
        with default_storage.open(workflow.file.name) as file:
            zips.unpack(file, folder)
        yield definition.load_workflow(folder)


def check_workflow(workflow: Workflow) -> None:
    if workflow.status != Workflow.Status.CHECKING:
        return
    try:
        with _unpacked(workflow) as declared:
            checked = validate(declared)
    except Exception as fault:
        checked = Validation([], [], [void_reason(fault)], [])
    status = Workflow.Status.UNUSABLE if checked.problems else Workflow.Status.READY
    with transaction.atomic():
        unchecked = Workflow.objects.filter(pk=workflow.pk, status=Workflow.Status.CHECKING)
        if unchecked.update(status=status, validation=asdict(checked)):
            audit.record("workflow.checked", actor=None, target=workflow, status=status)
    workflow.refresh_from_db()


def work_on_run(run: WorkflowRun) -> None:
    if run.status not in WorkflowRun.UNENDED:
        return
    check_workflow(run.workflow)
    try:
        _run_remaining_stages(run)
    except DatabaseError:
        raise  # the job is tried again
    except Exception as fault:
        end_run(run, WorkflowRun.Status.VOID, reason=_redacted(void_reason(fault)))
    else:
        end_run(run, WorkflowRun.Status.FINISHED)


def _run_remaining_stages(run: WorkflowRun) -> None:
    if run.workflow.status != Workflow.Status.READY:
        raise RuleError("The workflow failed its check.")
    agent, plan = replace(agent_of(run.arm), command=run.command), run.workflow.plan
    unended = WorkflowRun.objects.filter(pk=run.pk, status__in=WorkflowRun.UNENDED)
    with _unpacked(run.workflow) as declared:
        while len(finished := run.results) < len(plan) and unended.update(status=WorkflowRun.Status.RUNNING):
            with trees.scratch() as saved, trees.scratch() as save_to:
                if finished:
                    _fetch_archives(run.stages.get(number=len(finished)), saved)
                floor = plan[len(finished)].floor[run.mode]
                outcome = run_stage(
                    declared, agent, mode=run.mode, finished=finished, floor=floor, saved=saved, save_to=save_to
                )
                _keep_stage(run, len(finished) + 1, outcome, save_to)


def _fetch_archives(stage: RunStage, folder: Path) -> None:
    for field, name in ARCHIVES.items():
        with default_storage.open(getattr(stage, field).name) as source, (folder / name).open("wb") as copy:
            shutil.copyfileobj(source, copy)


def _redacted(text: str) -> str:
    return redact_text(text).text


def _keep_stage(run: WorkflowRun, number: int, outcome: StageOutcome, archives: Path) -> None:
    stage = RunStage(
        run=run,
        number=number,
        outputs=[{"path": path, "text": text and _redacted(text)} for path, text in outcome.outputs.items()],
        agent_log=_redacted(outcome.agent_log),
        grader_log=_redacted(outcome.grader_log),
    )
    for field, name in ARCHIVES.items():
        with (archives / name).open("rb") as file:
            key = f"workflows/{run.project_id}/runs/{run.pk}/{uuid4().hex}-{name}"
            getattr(stage, field).save(key, File(file), save=False)
    stage.trace, unread = store_agent_trace(run.workflow.project, outcome.trace)
    stage.result = asdict(replace(outcome.result, warnings=outcome.result.warnings or [unread] * bool(unread)))
    with transaction.atomic():
        # It may have been cancelled meanwhile, or taken over by a worker that got there first.
        status = WorkflowRun.objects.select_for_update().values_list("status", flat=True).get(pk=run.pk)
        if status == WorkflowRun.Status.RUNNING and not run.stages.filter(number=number).exists():
            stage.save()
            audit.record("workflow.stage_scored", actor=None, target=run, stage=number, score=outcome.result.score)
            return
    for field in ARCHIVES:
        default_storage.delete(getattr(stage, field).name)


@transaction.atomic
def end_run(run: WorkflowRun, status: str, *, reason: str = "", actor: User | None = None) -> bool:
    """False if it had ended already."""
    unended = WorkflowRun.objects.filter(pk=run.pk, status__in=WorkflowRun.UNENDED)
    if not unended.update(status=status, void_reason=reason, ended_at=timezone.now()):
        return False
    for name in run.stages.values_list("home", flat=True):
        transaction.on_commit(partial(default_storage.delete, name))
    run.stages.update(home="")
    audit.record("workflow.run_ended", actor=actor, target=run, status=status)
    return True
