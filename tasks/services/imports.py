"""An import from the admin: its files wait in the inbox while a job checks them and a manager confirms."""

from contextlib import ExitStack
from dataclasses import asdict
from typing import Any
from uuid import UUID

from celery import shared_task
from django.conf import settings
from django.core.files import File
from django.core.files.storage import storages
from django.db import transaction
from django.http import Http404
from django.shortcuts import get_object_or_404

from compliance import audit
from compliance.access import visible_projects
from compliance.models import Role, User
from core.errors import RuleError
from core.outbox import enqueue
from core.validation import refuse_field
from experts.models import Stack
from tasks.access import access_round
from tasks.importing.checking import Report, check_table
from tasks.importing.storing import store_tasks
from tasks.models import TaskImport
from tasks.services.rounds import require_taking_tasks

Status = TaskImport.Status


def access_import(user: User, import_id: UUID) -> TaskImport:
    imports = TaskImport.objects.filter(project__in=visible_projects(user, Role.MANAGER))
    return get_object_or_404(imports.select_related("round__study"), pk=import_id)


def _file_names(task_import: TaskImport) -> list[str]:
    return [f"{task_import.pk.hex}.{part}" for part in ["table", *["archive"] * task_import.has_archive]]


def start_import(
    *,
    actor: User,
    round_id: int,
    table: File,
    archive: File | None = None,
    stack: Stack | None = None,
    difficulty: int | None = None,
) -> TaskImport:
    round = access_round(actor, round_id)
    require_taking_tasks(round)
    for name, file, limit in [
        ("table", table, settings.MAX_TABLE_BYTES),
        ("archive", archive, settings.MAX_TRACE_BYTES),
    ]:
        if file and file.size > limit:
            raise refuse_field(name, f"The file is over the limit of {limit // settings.MEGABYTE} MB. Split it.")
    task_import = TaskImport(project_id=round.project_id, round=round, started_by=actor, has_archive=bool(archive))
    task_import.stack, task_import.difficulty = stack, difficulty
    for name, file in zip(_file_names(task_import), [table, archive or table], strict=False):
        storages["inbox"].save(name, file)
    with transaction.atomic():
        task_import.save(force_insert=True)
        audit.record("import.started", actor=actor, target=task_import, round=round.pk)
        enqueue(advance_import, import_id=str(task_import.pk), actor_id=actor.pk)
    return task_import


@transaction.atomic
def confirm_import(*, actor: User, import_id: UUID) -> None:
    """A second click changes nothing."""
    task_import = access_import(actor, import_id)
    if task_import.status in (Status.CHECKING, Status.REFUSED):
        raise RuleError("Only a table that has passed its check can be imported.")
    if TaskImport.objects.filter(pk=import_id, status=Status.READY).update(status=Status.IMPORTING, rows_read=0):
        audit.record("import.confirmed", actor=actor, target=task_import)
        enqueue(advance_import, import_id=str(import_id), actor_id=actor.pk)


@shared_task
def advance_import(import_id: str, actor_id: int) -> None:
    task_import = TaskImport.objects.get(pk=import_id)
    if not task_import.is_running:
        return
    row = TaskImport.objects.filter(pk=import_id, status=task_import.status)
    try:
        status = _read(task_import, User.objects.get(pk=actor_id))
    except (RuleError, FileNotFoundError, Http404) as error:
        causes: dict[type, str] = {FileNotFoundError: "The files waited too long, and were deleted. Upload them again."}
        cause = getattr(error, "message", causes.get(type(error), "Its manager no longer manages this project."))
        status = Status.REFUSED
        row.update(status=status, report=asdict(Report(errors=[cause])))
    if status != Status.READY:
        for name in _file_names(task_import):
            storages["inbox"].delete(name)


def _read(task_import: TaskImport, actor: User) -> TaskImport.Status:
    row = TaskImport.objects.filter(pk=task_import.pk, status=task_import.status)

    def show_progress(rows: int) -> None:
        row.update(rows_read=rows)

    with ExitStack() as stack:
        files = [stack.enter_context(storages["inbox"].open(name)) for name in _file_names(task_import)]
        defaults: dict[str, Any] = {"stack": task_import.stack, "difficulty": task_import.difficulty}
        checked = stack.enter_context(
            check_table(actor, task_import.round, *files, **defaults, on_progress=show_progress)
        )
        report = checked.report
        status = Status.REFUSED if report.errors else Status.READY if report.new else Status.DONE
        with transaction.atomic():
            if status == Status.READY and task_import.status == Status.IMPORTING:
                added = store_tasks(actor=actor, round_id=task_import.round_id, checked=checked)
                status, report.known, report.new = Status.DONE, report.known + report.new - added, added
            row.update(status=status, report=asdict(report))
    return status
