"""An expert's own tasks."""

from typing import Any
from uuid import uuid4

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from compliance import audit
from compliance.models import User
from core.errors import RuleError
from core.validation import refuse_field, require_reason, save_valid
from experts.access import own_expert
from experts.models import Expert
from tasks.access import authored_tasks, pooled_rounds, visible_assignments
from tasks.checklist import suggest_difficulty
from tasks.eligibility import require_eligible
from tasks.freshness import most_similar
from tasks.models import Round, Task
from tasks.services.intake import DESCRIPTION, cleaned, draw_anchor, seat_owner
from tasks.services.rounds import prepare_routing
from tasks.services.stations import end_task, start_review

FROZEN_BY_A_RUN = ["prompt", "repository", "revision"]
_WRITABLE = [*DESCRIPTION, "fingerprint", "checklist", "difficulty", "similar_to", "grade"]


def _described(checklist: dict[str, int], values: dict[str, Any]) -> dict[str, Any]:
    if unknown := values.keys() - set(DESCRIPTION):
        raise TypeError(f"An author cannot set {sorted(unknown)}")
    if not values.get("code_source", "").strip():
        raise refuse_field("code_source", "Say where the code comes from.")
    if values.get("rights") not in Task.Rights.values:
        raise refuse_field("rights", "Say whether the code may be used for training.")
    return cleaned(values) | {"checklist": checklist, "difficulty": suggest_difficulty(checklist)}


def _refuse_repeat(actor: User, similar: Task) -> RuleError:
    seen = similar.author and similar.author.user == actor
    seen = seen or visible_assignments(actor).filter(task=similar, role="owner").exists()
    which = f'your task "{similar.title}"' if seen else "an earlier task in this project"
    return RuleError(f"This prompt is very close to {which}. Rounds need fresh tasks.", code="near_duplicate")


def propose_task(
    *, actor: User, round_id: int, checklist: dict[str, int], key: str = "", is_fresh: bool = False, **values: Any
) -> Task:
    """Make the expert the task's owner. `is_fresh` overrules the duplicate check, and a repeated `key` adds nothing."""
    round = get_object_or_404(pooled_rounds(actor), pk=round_id)
    key = f"{actor.pk}:{key or uuid4().hex}"
    values = _described(checklist, {"prompt": ""} | values)
    similar = most_similar(round.project_id, values["fingerprint"])
    with transaction.atomic():
        round = get_object_or_404(pooled_rounds(actor).select_for_update(of=["self"], no_key=True), pk=round_id)
        if repeated := round.tasks.filter(key=key).first():
            return repeated
        if round.deadline <= timezone.now():
            raise RuleError("This round's deadline has passed, so it takes no more tasks.")
        if similar and not is_fresh:
            raise _refuse_repeat(actor, similar)
        expert = own_expert(actor, lock=True)
        task = Task(project=round.project, round=round, key=key, origin=Task.Origin.PROPOSED, author=expert)
        task.is_anchored = draw_anchor(round)
        save_valid(task, _WRITABLE, similar_to=similar, **values)
        prepare_routing(round)
        tier = require_eligible(expert, task, task.difficulty)
        audit.record("task.proposed", actor=actor, target=task, rights=task.rights)
        if round.study.is_shadow_test or (round.study.start_before_grading and expert.status == Expert.Status.ACTIVE):
            seat_owner(task, actor=actor, tier=tier)
    return task


def lock_authored_task(actor: User, task_id: int) -> Task:
    return get_object_or_404(authored_tasks(actor).select_for_update(of=["self"], no_key=True), pk=task_id)


@transaction.atomic
def revise_task(*, actor: User, task_id: int, checklist: dict[str, int], **values: Any) -> Task:
    """Change a task whose grade is not yet confirmed, and put it up for grading again."""
    task = lock_authored_task(actor, task_id)
    if task.grade == Task.Grade.CONFIRMED or task.station in Task.ENDED:
        raise RuleError("This task has been graded or has ended, so it can no longer be changed.")
    values = _described(checklist, values)
    if task.runs.exclude(outcome="", upload=None).exists():
        for name in FROZEN_BY_A_RUN:
            if values.get(name, getattr(task, name)) != getattr(task, name):
                raise refuse_field(name, "A run has been recorded, so this is frozen. Propose a new task instead.")
    similar = most_similar(task.project_id, values.get("fingerprint", task.fingerprint), other_than=task.pk)
    changed = save_valid(task, _WRITABLE, grade=Task.Grade.PENDING, similar_to=similar, **values)
    audit.record("task.revised", actor=actor, target=task, fields=changed)
    if task.round.study.is_shadow_test and task.runs.filter(is_counted=True).exists():
        start_review(task)  # it was sent back, and no grade will move it on
    return task


@transaction.atomic
def withdraw_task(*, actor: User, task_id: int, reason: str) -> None:
    round_id = get_object_or_404(authored_tasks(actor), pk=task_id).round_id
    round = Round.objects.select_for_update(no_key=True).get(pk=round_id)  # so that a release cannot slip between
    task = lock_authored_task(actor, task_id)
    if round.released_at and task.created_at <= round.released_at:
        raise RuleError("This task has been released to the client. Ask a manager about withdrawing that release.")
    if task.station == Task.Station.WITHDRAWN:
        return
    reason = require_reason(reason)
    for withdrawn in [task, *task.copies.select_for_update(no_key=True)]:
        end_task(withdrawn, Task.Station.WITHDRAWN, actor=actor, note=reason)
