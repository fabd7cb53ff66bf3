"""Legal holds, and the one way by which stored content is blanked."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from compliance import audit
from compliance.access import access_project, visible_projects
from compliance.models import LegalHold, Project, Role, Tombstone, User
from core import frozen
from core.errors import RuleError
from core.events import publish
from core.validation import require_reason


class HeldError(RuleError):
    def __init__(self, message: str = "This project is under a legal hold, so nothing may be removed from it.") -> None:
        super().__init__(message, code="legal_hold")


def holds_in_force() -> QuerySet[LegalHold]:
    return LegalHold.objects.filter(lifted_at=None)


def _lock(project_ids: Collection[int]) -> None:
    list(Project.objects.filter(pk__in=project_ids).order_by("pk").select_for_update(no_key=True).values_list("pk"))


def require_no_hold(*project_ids: int) -> None:
    """Inside a transaction. A hold that is placed meanwhile waits for it to end."""
    _lock(project_ids)
    if holds_in_force().filter(project__in=project_ids).exists():
        raise HeldError


@transaction.atomic
def place_hold(*, actor: User, project_id: int, reason: str) -> LegalHold:
    project = access_project(actor, project_id, Role.MANAGER)
    _lock([project.pk])
    hold = LegalHold.objects.create(project=project, reason=require_reason(reason), placed_by=actor)
    audit.record("legal_hold.placed", actor=actor, target=hold)
    return hold


@transaction.atomic
def lift_hold(*, actor: User, hold_id: int) -> LegalHold:
    hold = get_object_or_404(LegalHold, pk=hold_id, project__in=visible_projects(actor, Role.MANAGER))
    if holds_in_force().filter(pk=hold.pk).update(lifted_by=actor, lifted_at=timezone.now()):
        audit.record("legal_hold.lifted", actor=actor, target=hold)
        publish("legal_hold.lifted", project_id=hold.project_id)
    return hold


class Blanked:
    """The rows that lost content in one transaction."""

    def __init__(self) -> None:
        self.rows: set[tuple[str, str]] = set()

    def add(self, model: type[Model], *ids: Any) -> None:
        self.rows.update((model._meta.label_lower, str(pk)) for pk in ids)


@contextmanager
def blanking(cause: Tombstone.Cause, *, under: Model, project_id: int | None, actor: User | None) -> Iterator[Blanked]:
    """A transaction in which frozen text can be written. `under` is the rule, purge or erasure that allows it.

    It refuses under a legal hold. It leaves a tombstone for each row that the caller names, and an audit event.
    """
    with frozen.blanking():
        require_no_hold(*[project_id] if project_id else [])
        blanked = Blanked()
        yield blanked
        if blanked.rows:
            Tombstone.objects.bulk_create(
                Tombstone(project_id=project_id, cause=cause, target_type=label, target_id=pk)
                for label, pk in sorted(blanked.rows)
            )
            kinds = sorted({label.partition(".")[2] for label, _ in blanked.rows})
            details: dict[str, Any] = {"rows": len(blanked.rows), "of": kinds}
            audit.record(f"{cause}.removed_content", actor=actor, target=under, project_id=project_id, **details)


def tombstones(model: type[Model], *ids: Any) -> QuerySet[Tombstone]:
    return Tombstone.objects.filter(target_type=model._meta.label_lower, target_id__in=[str(pk) for pk in ids])


def require_kept(row: Model) -> None:
    """For what cannot be done with a row that retention has emptied."""
    if tombstones(type(row), row.pk).filter(cause=Tombstone.Cause.RETENTION).exists():
        raise RuleError(f"The project's retention rule has removed this {row._meta.verbose_name}'s content.")
