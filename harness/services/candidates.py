"""What a manager does with candidates. The stages themselves run in `checking`, as jobs."""

import hashlib
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.text import Truncator

from compliance import audit
from compliance.access import visible_projects
from compliance.holds import require_kept
from compliance.models import Role, User
from core.errors import RuleError
from core.outbox import enqueue
from core.validation import refuse_field, require_reason, save_valid
from harness.models.curation import Candidate
from harness.services import checking
from harness.services.repositories import access_repository
from tasks.access import access_task
from tasks.models import Arm, Task
from tasks.services.intake import storable

Status = Candidate.Status


def visible_candidates(user: User, *roles: Role) -> QuerySet[Candidate]:
    """For a manager, unless other roles are named."""
    return Candidate.objects.filter(project__in=visible_projects(user, *roles or [Role.MANAGER]))


def access_candidate(user: User, candidate_id: int, *roles: Role, lock: bool = False) -> Candidate:
    candidates = visible_candidates(user, *roles)
    return get_object_or_404(candidates.select_for_update(no_key=True) if lock else candidates, pk=candidate_id)


@transaction.atomic
def add_candidate(
    *,
    actor: User,
    repository_id: int,
    prompt: str,
    commit: str,
    on_parent: bool = False,
    reference_arm_id: int | None = None,
) -> Candidate:
    repository = access_repository(actor, repository_id)
    if len(prompt) > settings.MAX_PROMPT_CHARACTERS:
        raise refuse_field("prompt", f"A prompt holds at most {settings.MAX_PROMPT_CHARACTERS:,} characters.")
    if not (prompt := storable(prompt.replace("\r\n", "\n").strip())):
        raise refuse_field("prompt", "The prompt is empty.")
    if len(commit.split()) != 1 or not commit.strip().isprintable():
        raise refuse_field("commit", "Give the hash of one commit.")
    if reference_arm_id and not Arm.objects.filter(pk=reference_arm_id, project=repository.project_id).exists():
        raise refuse_field("reference_arm", "The repository's project has no such arm.")
    candidate = Candidate(
        project_id=repository.project_id,
        repository=repository,
        title=Truncator(" ".join(prompt[:400].split())).chars(80),
        prompt=prompt,
        commit=commit.strip(),
        base=Candidate.Base.PARENT if on_parent else Candidate.Base.CURRENT,
        reference_arm_id=reference_arm_id,
    )
    return _start(actor, candidate, repository.command_values())


def can_be_sent(task: Task) -> bool:
    return task.purpose == Task.Purpose.WORK and task.station not in checking.UNUSABLE and bool(task.snapshot)


@transaction.atomic
def send_task(*, actor: User, task_id: int, **commands: Any) -> Candidate:
    """Curate a task from its snapshot and accepted change. Sending it twice gives the same candidate."""
    task = access_task(actor, task_id, lock=True)
    if sent := Candidate.objects.filter(task=task).first():
        return sent
    if not task.snapshot or not task.accepted_change.strip():
        raise RuleError("Curation needs the task's snapshot and its accepted change.")
    if not can_be_sent(task):
        raise RuleError("Gold, exam, practice, withdrawn and rejected tasks are not curated.")
    candidate = Candidate(
        project_id=task.project_id, task=task, title=task.title, prompt=task.prompt, base=Candidate.Base.SNAPSHOT
    )
    given = {name: value for name, value in {"test_command": task.test_command}.items() if value}
    return _start(actor, candidate, given | {name: value for name, value in commands.items() if value})


def _start(actor: User, candidate: Candidate, commands: dict[str, Any]) -> Candidate:
    candidate.created_by = actor
    candidate.prompt_digest = hashlib.sha256(" ".join(candidate.prompt.casefold().split()).encode()).hexdigest()
    save_valid(candidate, Candidate.COMMAND_FIELDS, **commands)
    audit.record("candidate.added", actor=actor, target=candidate)
    enqueue(checking.check_candidate, candidate_id=candidate.pk)
    return candidate


@transaction.atomic
def check_again(*, actor: User, candidate_id: int, on_parent: bool | None = None, **commands: Any) -> Candidate:
    """From the first stage. Only a snapshot's candidate has commands of its own; others use their repository's."""
    candidate = access_candidate(actor, candidate_id, lock=True)
    require_kept(candidate)
    if candidate.status == Status.WAITING:
        raise RuleError("This candidate is already waiting to be checked.", code="conflict")
    if candidate.repository_id and commands:
        raise RuleError("This candidate uses its repository's commands. Change them there.")
    if candidate.task and candidate.task.station in checking.UNUSABLE:
        raise RuleError("Its task was withdrawn or rejected.")
    if candidate.repository_id and on_parent is not None:
        candidate.base = Candidate.Base.PARENT if on_parent else Candidate.Base.CURRENT
    save_valid(candidate, Candidate.COMMAND_FIELDS, **commands)
    candidate.status, candidate.stage, candidate.cause, candidate.reason = Status.WAITING, "", "", ""
    candidate.save()
    candidate.versions.update(is_current=False)
    audit.record("candidate.checked_again", actor=actor, target=candidate)
    enqueue(checking.check_candidate, candidate_id=candidate.pk)
    return candidate


@transaction.atomic
def retire(*, actor: User, candidate_id: int, reason: str) -> Candidate:
    candidate = access_candidate(actor, candidate_id, lock=True)
    if candidate.status != Status.ACCEPTED:
        raise RuleError("Only an accepted candidate can be retired.", code="conflict")
    checking.mark_retired(candidate, storable(require_reason(reason)), actor=actor)
    return candidate


@transaction.atomic
def refresh(*, actor: User, repository_id: int) -> None:
    """Do now what the schedule does each day."""
    repository = access_repository(actor, repository_id)
    audit.record("repository.refreshed", actor=actor, target=repository)
    enqueue(checking.refresh_repository, repository_id=repository.pk)
