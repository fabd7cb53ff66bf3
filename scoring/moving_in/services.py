"""An import from the admin: its file waits in the inbox while a job checks it, until a manager confirms."""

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
from compliance.access import access_project, visible_projects
from compliance.models import Role, User
from core.errors import RuleError
from core.outbox import enqueue
from core.validation import refuse_field, save_valid
from scoring.models import RatingImport
from scoring.moving_in.checking import check_file, report_of
from scoring.moving_in.storing import store_round

Status = RatingImport.Status
DEFAULT_ARM = "Imported agent"
DEFAULT_DIFFICULTY = 3


def access_import(user: User, import_id: UUID, *, lock: bool = False) -> RatingImport:
    imports = RatingImport.objects.filter(project__in=visible_projects(user, Role.MANAGER))
    return get_object_or_404(imports.select_for_update(no_key=True) if lock else imports, pk=import_id)


def _file_name(wanted: RatingImport) -> str:
    return f"{wanted.pk.hex}.ratings"


def _run(actor: User, wanted: RatingImport, status: Status, action: str) -> None:
    save_valid(wanted, ["status"], status=status)
    audit.record(action, actor=actor, target=wanted)
    enqueue(advance_rating_import, import_id=str(wanted.pk), actor_id=actor.pk)


def start_import(*, actor: User, project_id: int, file: File, **values: Any) -> RatingImport:
    """`values` are the study's name, the arm's, the stack and the difficulty."""
    wanted = RatingImport(project=access_project(actor, project_id, Role.MANAGER), started_by=actor, **values)
    if file.size > settings.MAX_TABLE_BYTES:
        raise refuse_field("file", f"The file is over the limit of {settings.MAX_TABLE_BYTES // settings.MEGABYTE} MB.")
    storages["inbox"].save(_file_name(wanted), file)
    with transaction.atomic():
        _run(actor, wanted, Status.CHECKING, "rating_import.started")
    return wanted


@transaction.atomic
def submit_choices(*, actor: User, import_id: UUID, choices: dict[str, dict[str, str]], confirm: bool) -> None:
    """Only what the preview showed can be confirmed: changed choices are checked first. A second click does nothing."""
    wanted = access_import(actor, import_id, lock=True)
    if wanted.status != Status.CHECKED:
        return
    save_valid(wanted, ["choices"], choices=choices)
    if confirm and choices == wanted.shown_choices and not wanted.report["errors"]:
        _run(actor, wanted, Status.IMPORTING, "rating_import.confirmed")
    else:
        _run(actor, wanted, Status.CHECKING, "rating_import.changed")


@shared_task
def advance_rating_import(import_id: str, actor_id: int) -> None:
    wanted = RatingImport.objects.get(pk=import_id)
    row = RatingImport.objects.filter(pk=import_id, status=wanted.status)
    if not wanted.is_running:
        return
    try:
        with storages["inbox"].open(_file_name(wanted)) as file:
            checked = check_file(file, wanted)
        wanted.report = report_of(checked)
        if wanted.status == Status.IMPORTING and not wanted.report["errors"]:
            store_round(actor=User.objects.get(pk=actor_id), wanted=wanted, checked=checked)
            storages["inbox"].delete(_file_name(wanted))
    except FileNotFoundError:
        wanted.report = {"errors": ["The file waited too long, and was deleted. Upload it again."]}
    except Http404:
        wanted.report = {"errors": ["Whoever confirmed this import no longer manages the project."]}
    except RuleError as refusal:
        wanted.report["errors"] = [refusal.message]
    row.update(status=Status.CHECKED, report=wanted.report)  # no row matches once the round is stored
