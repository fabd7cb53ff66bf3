"""Managers write gold, or promote a settled task to it, and decide what becomes of suspect gold."""

import math
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from compliance import audit
from compliance.holds import require_kept
from compliance.models import User
from core.errors import RuleError
from core.events import publish
from core.validation import save_valid
from qa.access import lock_managed
from qa.gold.results import regrade, review_its_experts
from qa.models import Gold, Verdict
from qa.notes import clean_note
from qa.references import Expected, save_reference
from qa.rules import set_up_checks
from scoring.models import Dimension
from scoring.rubrics import rubric_of
from tasks.access import access_round, access_task
from tasks.models import Assignment, Round, Run, Task
from tasks.services import intake

Ranks = Mapping[int, int]  # by run position


def candidates() -> QuerySet[Task]:
    """Settled work, and gold that a manager wrote but has not answered yet."""
    purposes = [Task.Purpose.WORK, Task.Purpose.GOLD]
    return Task.objects.filter(purpose__in=purposes, station=Task.Station.SETTLED, gold=None)


def graded_dimensions(task: Task) -> list[Dimension]:
    return list(rubric_of(task.round).version.dimensions.filter(owner_only=False))


def answer_from_verdict(task: Task, verdict: Verdict, tolerance: int = 1) -> tuple[list[Expected], dict[int, int]]:
    """The tolerance shrinks where it would let every score pass."""
    positions = {str(pk): position for pk, position in task.runs.filter(is_counted=True).values_list("pk", "position")}
    scores = []
    for dimension in graded_dimensions(task):
        for run_id, position in positions.items():
            median = verdict.scores.get(run_id, {}).get(dimension.key)
            # A median between two levels can be graded only with a tolerance that takes in both.
            if median is not None and (tolerance or median == int(median)):
                value = math.ceil(median)
                widest = max(value - 1, len(dimension.levels) - value) - 1
                scores.append(Expected(position, dimension.key, value, min(tolerance, widest)))
    return scores, {positions[run_id]: rank for run_id, rank in verdict.preference.items()}


@transaction.atomic
def write_gold_task(*, actor: User, round_id: int, runs: Sequence[intake.FinishedRun], **values: Any) -> Task:
    """Store a task that is only ever gold, shaped like the round's own. `make_gold` then gives it its answer."""
    round = access_round(actor, round_id)
    if round.status != Round.Status.OPEN:
        raise RuleError("Write gold in an open round. Later rounds of the project then use it too.")
    task = Task(
        project=round.project,
        round=round,
        key=uuid4().hex,
        purpose=Task.Purpose.GOLD,
        origin=Task.Origin.WITH_TRACES,
        station=Task.Station.SETTLED,
        is_anchored=intake.require_arms_of(round, [run.arm for run in runs]),
        grade=Task.Grade.CONFIRMED,
        graded_by=actor,
    )
    save_valid(task, [*intake.DESCRIPTION, "fingerprint", "difficulty"], **intake.cleaned(values))
    Run.objects.bulk_create(intake.finished_runs(task, runs))
    audit.record("gold.task_written", actor=actor, target=task)
    return task


def _took_part(task: Task) -> set[int]:
    """The users who wrote or held the task, or the one that it was carried over from, or any task with its traces."""
    traces = task.runs.filter(trace__isnull=False).values("trace")
    tasks = [task.pk, task.source_id, *Run.objects.filter(trace__in=traces).values_list("task", flat=True)]
    seated = Assignment.objects.filter(task__in=tasks).values_list("expert__user", flat=True)
    return {*seated, *([task.author.user_id] if task.author else [])}


@transaction.atomic
def make_gold(
    *, actor: User, task_id: int, scores: Sequence[Expected], ranks: Ranks | None = None, explanation: str = ""
) -> Gold:
    """A settled task stays in its round and its release as it is. Experts meet only copies of it."""
    task = access_task(actor, task_id, lock=True)
    if not candidates().filter(pk=task.pk).exists():
        raise RuleError("This task is gold already." if hasattr(task, "gold") else "Only a settled task can be gold.")
    require_kept(task)
    knowing = _took_part(task)
    if actor.pk in knowing:
        raise RuleError("You had a part in this task, so another manager must promote it.")
    version, explanation = rubric_of(task.round).version, clean_note("explanation", explanation)
    reference = save_reference(task, version, scores, ranks=ranks, explanation=explanation, written_by=actor)
    is_promoted = task.purpose == Task.Purpose.WORK
    gold = Gold.objects.create(project_id=task.project_id, source=task, reference=reference, is_promoted=is_promoted)
    gold.known_to.set(knowing)
    set_up_checks(task.project_id)
    audit.record("gold.made", actor=actor, target=gold, task=task.pk)
    publish("gold.changed", project_id=gold.project_id)
    return gold


@transaction.atomic
def promote_task(*, actor: User, task_id: int, tolerance: int = 1) -> Gold:
    """Take the answer from the task's verdict, unseen. So more than one expert must stand behind it."""
    task = access_task(actor, task_id, lock=True)
    verdict = Verdict.objects.current().filter(task=task, is_reviewed=True).first()
    if verdict is None:
        raise RuleError("Only a verdict that rests on two judgments or more can be promoted as it is.")
    scores, ranks = answer_from_verdict(task, verdict, tolerance)
    return make_gold(actor=actor, task_id=task.pk, scores=scores, ranks=ranks)


def _access_gold(actor: User, gold_id: int) -> Gold:
    gold = lock_managed(actor, Gold.objects.select_related("reference__rubric_version", "source"), gold_id)
    its_tasks = Q(task=gold.source_id) | Q(task__source=gold.source_id)
    if Assignment.objects.filter(its_tasks, expert__user=actor).exists():
        raise RuleError("You judged this task yourself, so another manager must decide.")
    return gold


def _decide(gold: Gold, status: Gold.Status, event: str, actor: User, note: str) -> None:
    gold.status, gold.note, gold.vouched_at, gold.suspected_at = status, note, timezone.now(), None
    gold.save(update_fields=["status", "note", "vouched_at", "suspected_at"])
    audit.record(event, actor=actor, target=gold)
    review_its_experts(gold)
    publish("gold.changed", project_id=gold.project_id)


@transaction.atomic
def correct_gold(
    *, actor: User, gold_id: int, scores: Sequence[Expected], ranks: Ranks | None = None, explanation: str = ""
) -> Gold:
    """Replace the answer, and grade everyone who met it again. Suspect gold goes back into use."""
    gold = _access_gold(actor, gold_id)
    version, explanation = gold.reference.rubric_version, clean_note("explanation", explanation)
    gold.reference = save_reference(
        gold.source, version, scores, ranks=ranks, explanation=explanation, written_by=actor
    )
    regrade(gold)
    status = Gold.Status.RETIRED if gold.status == Gold.Status.RETIRED else Gold.Status.IN_USE
    _decide(gold, status, "gold.corrected", actor, gold.note if status == Gold.Status.RETIRED else "")
    return gold


@transaction.atomic
def keep_gold(*, actor: User, gold_id: int, reason: str) -> None:
    gold = _access_gold(actor, gold_id)
    if gold.status == Gold.Status.IN_USE:
        raise RuleError("This gold is in use already.")
    require_kept(gold.source)
    _decide(gold, Gold.Status.IN_USE, "gold.kept", actor, clean_note("reason", reason, missing="Give a reason."))


@transaction.atomic
def retire_gold(*, actor: User, gold_id: int, reason: str) -> None:
    gold = _access_gold(actor, gold_id)
    if gold.status == Gold.Status.RETIRED:
        raise RuleError("This gold is retired already.")
    _decide(gold, Gold.Status.RETIRED, "gold.retired", actor, clean_note("reason", reason, missing="Give a reason."))
