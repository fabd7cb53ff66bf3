"""A project's repositories. The web process stores where they are, and only a harness job reads them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from django.conf import settings
from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from compliance import audit
from compliance.access import access_project, visible_projects
from compliance.models import Role, User
from core.errors import RuleError
from core.events import publish
from core.validation import refuse_field, save_valid
from harness.curation.git import Clone, cloned, git_folders
from harness.models.curation import Repository, on_disk

WRITABLE = ("name", "path", "branch", *Repository.COMMAND_FIELDS)
BUNDLE_STARTS = (b"# v2 git bundle\n", b"# v3 git bundle\n")
HOW_TO_BUNDLE = "Make it with: git bundle create code.bundle HEAD"


def visible_repositories(user: User, *roles: Role) -> QuerySet[Repository]:
    """For a manager, unless other roles are named."""
    return Repository.objects.filter(project__in=visible_projects(user, *roles or [Role.MANAGER]))


def access_repository(user: User, repository_id: int, *roles: Role) -> Repository:
    return get_object_or_404(visible_repositories(user, *roles), pk=repository_id)


def create_repository(*, actor: User, project_id: int, bundle: IO[bytes] | None = None, **values: Any) -> Repository:
    repository = Repository(project=access_project(actor, project_id, Role.MANAGER))
    with _source_set(repository, bundle, values):
        save_valid(repository, [*WRITABLE, "bundle"], **values)
        audit.record("repository.created", actor=actor, target=repository)
    return repository


def update_repository(*, actor: User, repository_id: int, bundle: IO[bytes] | None = None, **values: Any) -> Repository:
    """A bundle replaces the path, and a path the bundle. Its tasks are then checked again."""
    repository = access_repository(actor, repository_id)
    with _source_set(repository, bundle, values):
        if changed := save_valid(repository, [*WRITABLE, "bundle"], **values):
            audit.record("repository.changed", actor=actor, target=repository, fields=changed)
            publish("repository.changed", repository_id=repository.pk)
    return repository


@contextmanager
def _source_set(repository: Repository, bundle: IO[bytes] | None, values: dict[str, Any]) -> Iterator[None]:
    """Put the one source among the values, and open a transaction. Whichever bundle is left over is deleted."""
    storage, old = repository.bundle.storage, repository.bundle.name
    if bundle and values.get("path"):
        raise refuse_field("path", "Give a bundle or a path, not both.")
    if bundle:
        _check_bundle(bundle)
        values |= {"bundle": storage.save(f"repositories/{uuid4().hex}.bundle", File(bundle)), "path": ""}
    elif values.get("path"):
        _require_allowed(Path(values["path"]))
        values["bundle"] = ""
    elif not old and not values.get("path", repository.path):
        raise refuse_field("bundle", f"Upload a bundle, or give a path. {HOW_TO_BUNDLE}")
    try:
        with transaction.atomic():
            yield
            if old and "bundle" in values:
                transaction.on_commit(lambda: storage.delete(old))
    except Exception:
        if values.get("bundle"):
            storage.delete(values["bundle"])
        raise


def _check_bundle(bundle: IO[bytes]) -> None:
    if File(bundle).size > settings.MAX_SNAPSHOT_BYTES:
        raise refuse_field("bundle", f"A bundle holds at most {settings.MAX_SNAPSHOT_BYTES // settings.MEGABYTE} MB.")
    bundle.seek(0)
    head = bundle.read(4096).partition(b"\n\n")[0]
    bundle.seek(0)
    if not head.startswith(BUNDLE_STARTS):
        raise refuse_field("bundle", f"This is not a git bundle. {HOW_TO_BUNDLE}")
    if b"\n-" in head:
        raise refuse_field("bundle", f"This bundle holds only a part of the history. {HOW_TO_BUNDLE}")


def _require_allowed(path: Path) -> None:
    allowed = [Path(folder).resolve() for folder in settings.REPOSITORY_FOLDERS]
    if "\0" in str(path) or not path.is_absolute() or not any(map(path.resolve().is_relative_to, allowed)):
        where = f"in {', '.join(map(str, allowed))}" if allowed else "in a folder that JURYBOX_REPOSITORY_FOLDERS names"
        raise refuse_field("path", f"The operator allows only repositories {where}. Or upload a bundle.")


@contextmanager
def clone_of(repository: Repository) -> Iterator[Clone]:
    if repository.bundle:
        with on_disk(repository.bundle) as bundle, cloned(bundle) as clone:
            yield clone
        return
    path = Path(repository.path)
    _require_allowed(path)  # again: a link or the setting may have changed
    if not path.exists():
        raise RuleError(f"The worker has nothing at {path}.")
    for folder in git_folders(path):
        _require_allowed(folder)
    with cloned(path) as clone:
        yield clone
