"""The bank of exam and practice items, which all managers share."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from compliance import audit
from compliance.access import require_manager
from compliance.models import Project, User
from compliance.projects import builtin_project
from core.errors import RuleError
from core.validation import refuse_field, save_valid
from experts.models import Expert, Stack
from qa.exams.shipped import starter_items
from qa.models import ExamItem
from qa.notes import clean_note
from qa.references import Expected, save_reference
from scoring.rubrics import rubric_of
from tasks.models import Arm, Round, RoundArm, Run, Study, Task
from tasks.services import intake
from traces.models import Trace
from traces.services import store_trace

PURPOSES = [Task.Purpose.EXAM, Task.Purpose.PRACTICE]
NEVER = datetime(2999, 1, 1, tzinfo=UTC)


def exam_round() -> Round:
    """The built-in project's one round, which never closes. The first call makes it, with the starter items."""
    return Round.objects.filter(project__is_builtin=True).first() or _install()


@transaction.atomic
def _install() -> Round:
    project = Project.objects.select_for_update(no_key=True).get(pk=builtin_project().pk)
    if made_meanwhile := project.rounds.first():
        return made_meanwhile
    study = Study.objects.create(project=project, name="Exam and practice", mode=Study.Mode.SINGLE)
    round = Round.objects.create(
        project=project, study=study, number=1, status=Round.Status.OPEN, opened_at=timezone.now(), deadline=NEVER
    )
    RoundArm.objects.create(round=round, arm=Arm.objects.create(project=project, name="Exam arm", codename="Exam arm"))
    for item in starter_items():
        trace = store_trace(project, item.trace)
        task = _store(round, item.key, item.purpose, trace, item.diff, stack=_stack_for(item.stack), **item.description)
        save_reference(task, rubric_of(round).version, item.scores, explanation=item.explanation)
        ExamItem.objects.create(task=task, is_active=True, is_starter=True)
    audit.record("exam.installed", actor=None, target=round)
    return round


def _stack_for(language: str) -> Stack:
    """Managers may have renamed or merged the stacks."""
    named = (stack for stack in Stack.objects.all() if language.casefold() in stack.name.casefold().split())
    return next(named, None) or Stack.objects.create(name=language)


def _store(round: Round, key: str, purpose: str, trace: Trace, diff: str = "", **values: Any) -> Task:
    task = Task(
        project_id=round.project_id,
        round=round,
        key=key,
        purpose=purpose,
        origin=Task.Origin.WITH_TRACES,
        station=Task.Station.REVIEWING,
        grade=Task.Grade.CONFIRMED,
        difficulty=1,
    )
    save_valid(task, [*intake.DESCRIPTION, "fingerprint"], **intake.cleaned(values))
    run = intake.FinishedRun(round.pinned_arms.get().arm, trace, diff=diff)
    Run.objects.bulk_create(intake.finished_runs(task, [run]))
    return task


def items_in_use(purpose: Task.Purpose) -> QuerySet[Task]:
    return Task.objects.filter(purpose=purpose, exam_item__is_active=True).order_by("pk")


def require_examiner(user: User) -> None:
    """A manager who has yet to pass the exam does not read or write its answers."""
    require_manager(user)
    if Expert.objects.filter(user=user, status__in=[Expert.Status.SCREENING, Expert.Status.EXAM]).exists():
        raise RuleError("You are applying as an expert yourself, so another manager must look after the exam.")


def access_item(user: User, item_id: int) -> ExamItem:
    require_examiner(user)
    return get_object_or_404(ExamItem.objects.select_related("task__round", "task__stack"), pk=item_id)


@transaction.atomic
def add_item(*, actor: User, purpose: str, trace: Trace, **values: Any) -> ExamItem:
    """`trace` lies in the built-in project. The item comes into use once `answer_item` has given its answer."""
    require_examiner(actor)
    if purpose not in PURPOSES:
        raise refuse_field("purpose", "An item is for the exam or for practice.")
    item = ExamItem.objects.create(task=_store(exam_round(), uuid4().hex, purpose, trace, **values))
    audit.record("exam_item.added", actor=actor, target=item, purpose=purpose)
    return item


@transaction.atomic
def answer_item(*, actor: User, item_id: int, scores: Sequence[Expected], explanation: str = "") -> None:
    """Give or correct the reference answer. Attempts that are already graded keep their result."""
    item = access_item(actor, item_id)
    task, is_first = item.task, not hasattr(item.task, "reference")
    missing = "A practice item explains its answer." if task.purpose == Task.Purpose.PRACTICE else ""
    explanation = clean_note("explanation", explanation, missing=missing)
    save_reference(task, rubric_of(task.round).version, scores, explanation=explanation, written_by=actor)
    if is_first:
        save_valid(item, ["is_active"], is_active=True)
    audit.record("exam_item.answered", actor=actor, target=item)


@transaction.atomic
def use_item(*, actor: User, item_id: int, is_active: bool) -> None:
    item = access_item(actor, item_id)
    if is_active and not hasattr(item.task, "reference"):
        raise RuleError("Give the item its answer first.")
    save_valid(item, ["is_active"], is_active=is_active)
    audit.record("exam_item.used" if is_active else "exam_item.retired", actor=actor, target=item)
