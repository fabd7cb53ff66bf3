"""The jobs that take a candidate through the stages, and again as its code moves."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import ProtectedError, Q, QuerySet
from django.utils import timezone

from compliance import audit
from compliance.models import Project, User
from compliance.outside_model import model_client_for
from core.chat import ModelError
from core.errors import RuleError
from core.outbox import enqueue
from harness.curation.git import Clone, from_snapshot
from harness.curation.linking import Session, author_of
from harness.curation.pipeline import Curation, Report, Request
from harness.curation.stages import Cause, Rejection, Stage
from harness.curation.task import TaskSpec
from harness.models.curation import Candidate, CuratedTask, Repository, on_disk
from harness.queue import sandbox_job
from harness.sandbox import trees
from harness.services.repositories import clone_of
from tasks.models import Run, Task
from tasks.services.intake import storable
from traces.formats.model import Origin
from traces.services import load_steps

Status = Candidate.Status
UNUSABLE = (Task.Station.WITHDRAWN, Task.Station.REJECTED)


@sandbox_job
def check_candidate(candidate_id: int) -> None:
    row = Candidate.objects.filter(pk=candidate_id)
    if not row.filter(status__in=Candidate.UNDER_WAY).update(status=Status.RUNNING, stage=Stage.LINK):
        return
    running = row.filter(status=Status.RUNNING)
    try:
        _check(row.get(), running)
    except RuleError as problem:
        running.update(status=Status.FAILED, reason=storable(problem.message), checked_at=timezone.now())
    except Exception:
        running.update(status=Status.FAILED, reason="Jurybox met a fault of its own. The worker's log has it.")
        raise


@sandbox_job
def refresh_repository(repository_id: int) -> None:
    """Stage 9. A task whose code and commands have not moved is left alone."""
    repository = Repository.objects.get(pk=repository_id)
    accepted = repository.candidates.filter(status=Status.ACCEPTED)
    if not accepted.exists():
        return
    try:
        with clone_of(repository) as clone:
            tip = clone.tip(repository.branch)
    except RuleError as problem:
        accepted.update(reason=storable(problem.message))
        return
    up_to_date = (Q(revision=tip) | Q(base=Candidate.Base.PARENT)) & Q(**repository.command_values())
    accepted.filter(up_to_date).update(reason="")
    for candidate_id, checked_at in accepted.exclude(up_to_date).values_list("pk", "checked_at"):
        enqueue(refresh_candidate, candidate_id=candidate_id, unless_checked_after=str(checked_at))


@sandbox_job
def refresh_candidate(candidate_id: int, unless_checked_after: str) -> None:
    accepted = Candidate.objects.filter(pk=candidate_id, status=Status.ACCEPTED, checked_at__lte=unless_checked_after)
    try:
        if candidate := accepted.first():
            _check(candidate, accepted)
    except RuleError as problem:  # a broken worker or command says nothing against the task, so it stays
        accepted.update(reason=storable(problem.message))


def mark_retired(candidate: Candidate, reason: str, *, actor: User | None = None, cause: str = "") -> None:
    candidate.status, candidate.stage, candidate.cause, candidate.reason = Status.RETIRED, Stage.REFRESH, cause, reason
    candidate.save()
    candidate.versions.update(is_current=False)
    audit.record("candidate.retired", actor=actor, target=candidate, cause=cause)


def _check(candidate: Candidate, unchanged: QuerySet[Candidate]) -> None:
    """`unchanged` holds the candidate for as long as nobody else has decided about it."""
    for name, value in (candidate.repository or candidate).command_values().items():
        setattr(candidate, name, value)

    def on_stage(stage: Stage, report: Report) -> None:
        unchanged.filter(status=Status.RUNNING).update(stage=stage)
        if stage is Stage.TESTABILITY:
            _refuse_duplicate(candidate, report)

    with trees.scratch() as folder:
        try:
            with _code_of(candidate) as (clone, request):
                ask = partial(_ask, candidate.project) if model_client_for(candidate.project) else None
                report = Curation(clone, request, folder, ask=ask, on_stage=on_stage).run()
        except Rejection as rejection:
            report = Report(rejection=rejection)
        _store(candidate, report, unchanged)


@contextmanager
def _code_of(candidate: Candidate) -> Iterator[tuple[Clone, Request]]:
    prompt, commands = candidate.prompt, candidate.commands
    if repository := candidate.repository:
        with clone_of(repository) as clone:
            if candidate.status == Status.ACCEPTED and not clone.find(candidate.commit):
                raise Rejection(Cause.NOT_MERGED, "The commit is no longer in the repository's history.")
            on_parent = candidate.base == Candidate.Base.PARENT
            yield clone, Request(prompt, candidate.commit, commands, repository.branch, on_parent)
        return
    task = candidate.task
    if not task or not task.snapshot:
        raise RuleError("The task no longer has its snapshot.")
    sessions = [_session(run) for run in task.runs.filter(is_counted=True).select_related("trace").order_by("pk")]
    candidate.reference_arm_id = author_of(task.accepted_change, sessions)
    with on_disk(task.snapshot) as snapshot, from_snapshot(snapshot, task.accepted_change) as clone:
        yield clone, Request(prompt, "HEAD", commands)


def _session(run: Run) -> Session:
    edits, typed, before_last_edit = [], 0, None
    for step in load_steps(run.trace) if run.trace else ():
        typed += step.origin is Origin.HUMAN
        if step.tool and step.tool.diff:
            edits.append(step.tool.diff)
            before_last_edit = typed
    return Session(run.arm_id, run.diff or "\n".join(edits), typed if before_last_edit is None else before_last_edit)


def _ask(project: Project, instructions: str, message: str) -> dict[str, Any]:
    client = model_client_for(project)  # each time, since a manager can withdraw the permission
    try:
        return client.complete_json(instructions, message) if client else {}
    except ModelError:
        return {}


def _refuse_duplicate(candidate: Candidate, report: Report) -> None:
    accepted = Candidate.objects.filter(project=candidate.project_id, status=Status.ACCEPTED).exclude(pk=candidate.pk)
    same = Q(prompt_digest=candidate.prompt_digest) | Q(commit=report.commit)
    if first := accepted.filter(same, repository=candidate.repository_id).only("title", "commit").first():
        what = "commit" if first.commit == report.commit else "prompt"
        raise Rejection(Cause.DUPLICATE, f'It has the same {what} as the accepted candidate "{first}".')


def _store(candidate: Candidate, report: Report, unchanged: QuerySet[Candidate]) -> None:
    # Storage may be slow, so the file is written before any lock is taken.
    files = [_save_snapshot(report.task.snapshot.path)] if report.task else []
    try:
        with transaction.atomic():
            # One at a time in a project: for duplicates, and for the snapshots that tasks share.
            Project.objects.select_for_update(no_key=True).get(pk=candidate.project_id)
            if not unchanged.select_for_update(no_key=True).values_list("pk").first():
                return
            try:
                if report.task:
                    _refuse_duplicate(candidate, report)
            except Rejection as rejection:
                report.task, report.rejection = None, rejection
            _record(candidate, report)
            if report.task:
                files += _new_version(candidate, report.task, files[0])
    finally:
        for name in set(files) - set(CuratedTask.objects.filter(snapshot__in=files).values_list("snapshot", flat=True)):
            default_storage.delete(name)


def _save_snapshot(path: Path) -> str:
    with path.open("rb") as file:
        return default_storage.save(f"curated/{uuid4().hex}.tar.gz", File(file))


def _record(candidate: Candidate, report: Report) -> None:
    if candidate.repository_id:
        candidate.commit, candidate.revision = report.commit or candidate.commit, report.revision
    candidate.decided_by, candidate.relevant_by = report.decided_by, report.relevant_by
    candidate.excluded, candidate.output = report.excluded, storable(report.output)
    candidate.checked_at = timezone.now()
    rejection = report.rejection
    if rejection and candidate.status == Status.ACCEPTED:
        mark_retired(candidate, storable(rejection.reason), cause=rejection.cause)
        return
    if rejection:
        candidate.status, candidate.stage = Status.REJECTED, rejection.cause.stage
        candidate.cause, candidate.reason = rejection.cause, storable(rejection.reason)
    else:
        candidate.status, candidate.stage, candidate.cause, candidate.reason = Status.ACCEPTED, "", "", ""
    candidate.save()
    audit.record(f"candidate.{candidate.status}", actor=None, target=candidate, cause=candidate.cause)


def _new_version(candidate: Candidate, task: TaskSpec, snapshot: str) -> list[str]:
    """Earlier versions go, unless a benchmark holds them. Return the snapshots that they used."""
    same_code = CuratedTask.objects.filter(project=candidate.project_id, revision=task.revision)
    snapshot = same_code.values_list("snapshot", flat=True).first() or snapshot
    freed = []
    for earlier in candidate.versions.only("snapshot"):
        with suppress(ProtectedError):
            earlier.delete()
            freed.append(earlier.snapshot.name or "")
    candidate.versions.update(is_current=False)
    CuratedTask.objects.create(
        project_id=candidate.project_id,
        candidate=candidate,
        prompt=task.prompt,
        revision=task.revision,
        snapshot=snapshot,
        reference_patch=task.reference_patch,
        test_patch=task.test_patch,
        changed_files=task.changed_files,
        test_files=task.test_files,
        fail_to_pass=task.fail_to_pass,
        pass_to_pass=task.pass_to_pass,
        reference_arm_id=candidate.reference_arm_id,
        **candidate.command_values(),
    )
    return freed
