"""A manager reads one judgment, and accepts it, returns it for rework or rejects it."""

import random
from collections import defaultdict
from itertools import zip_longest
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from compliance import audit
from compliance.models import User
from core import mail
from core.errors import RuleError
from core.prepared import prepared
from core.validation import refuse_field
from qa import consequences
from qa.access import lock_managed, refuse_own_work
from qa.exclusion import exclude
from qa.flags import close_flags
from qa.models import CheckRates, Flag, SpotCheck
from qa.notes import note_for_expert
from qa.rules import queue_review
from scoring.access import access_judgment
from scoring.judgments import request_rework
from scoring.models import Judgment
from tasks.access import access_round
from tasks.models import Assignment, Task

Outcome = SpotCheck.Outcome
MAX_DRAW = 500


def checkable() -> QuerySet[Judgment]:
    """Gold is among them, so that being checked does not tell an expert what a task was."""
    judgments = Judgment.objects.counted().filter(task__purpose__in=[Task.Purpose.WORK, Task.Purpose.GOLD])
    return judgments.exclude(task__station=Task.Station.WITHDRAWN)


def waiting_checks() -> QuerySet[SpotCheck]:
    """Work that was excluded or revised meanwhile needs no check."""
    waiting = SpotCheck.objects.filter(
        outcome="", judgment__assignment__status=Assignment.Status.COUNTED, judgment__superseded_by=None
    )
    return waiting.exclude(judgment__task__station=Task.Station.WITHDRAWN)


@transaction.atomic
def _open(judgment_id: int, project_id: int, *, actor: User | None, is_drawn: bool) -> SpotCheck:
    values = {"project_id": project_id, "is_drawn": is_drawn}
    check, is_new = SpotCheck.objects.get_or_create(judgment_id=judgment_id, defaults=values)
    if is_new:
        audit.record("spot_check.opened", actor=actor, target=check, judgment=judgment_id, drawn=is_drawn)
    return check


@transaction.atomic
def open_spot_check(*, actor: User, judgment_id: int) -> SpotCheck:
    """The judgment's spot check, which is made if it has none."""
    judgment = access_judgment(actor, judgment_id)
    refuse_own_work(actor, judgment.expert)
    if not hasattr(judgment, "spot_check"):
        _require_checkable(judgment)
    return _open(judgment.pk, judgment.task.project_id, actor=actor, is_drawn=False)


def _require_checkable(judgment: Judgment) -> None:
    if not checkable().filter(pk=judgment.pk).exists():
        raise RuleError("This judgment does not count, or has been revised, so there is nothing to check.")


@transaction.atomic
def draw_spot_checks(*, actor: User, round_id: int, count: int, expert_id: int | None = None) -> list[SpotCheck]:
    """Draw at random from each expert in turn, so that those who did little are checked too."""
    round = access_round(actor, round_id)
    if not 1 <= count <= MAX_DRAW:
        raise refuse_field("count", f"Draw from 1 to {MAX_DRAW} judgments at a time.")
    unchecked = checkable().filter(task__round=round, spot_check=None)
    by_expert = defaultdict(list)
    for pk, expert in (unchecked.filter(expert=expert_id) if expert_id else unchecked).values_list("pk", "expert"):
        by_expert[expert].append(pk)
    if not by_expert:
        raise RuleError("There is no counted judgment there that has not been checked.")
    hands = [random.sample(pks, min(len(pks), count)) for pks in by_expert.values()]
    random.shuffle(hands)
    drawn = [pk for turn in zip_longest(*hands) for pk in turn if pk][:count]
    return [_open(pk, round.project_id, actor=actor, is_drawn=True) for pk in drawn]


@prepared
def _drawn_percent(project_id: int) -> QuerySet[CheckRates, Any]:
    return CheckRates.objects.filter(project=project_id).values_list("spot_check_percent", flat=True)


def follow_submit(judgment: Judgment) -> None:
    """A revision that a spot check asked for goes back to the queue, and any other judgment at the project's rate."""
    project_id = judgment.task.project_id
    if judgment.supersedes_id:
        if SpotCheck.objects.filter(judgment=judgment.supersedes_id).exists():
            _open(judgment.pk, project_id, actor=None, is_drawn=False)
        return
    # Seeded, so that an event which is delivered twice is drawn once.
    roll = random.Random(judgment.assignment_id.int).random() * 100
    if judgment.counts and (_drawn_percent.first(project_id) or 0) > roll:
        _open(judgment.pk, project_id, actor=None, is_drawn=True)


@transaction.atomic
def decide_spot_check(*, actor: User, check_id: int, outcome: SpotCheck.Outcome, comment: str = "") -> SpotCheck:
    """It also settles the judgment's open flags: acceptance dismisses them, and rejection confirms them."""
    check = lock_managed(actor, SpotCheck.objects.all(), check_id)
    judgment = access_judgment(actor, check.judgment_id)
    refuse_own_work(actor, judgment.expert)
    if outcome not in Outcome.values:
        raise refuse_field("outcome", "Accept the judgment, return it for rework, or reject it.")
    if check.outcome:
        raise RuleError("This spot check has already been decided.", code="conflict")
    round = access_round(actor, judgment.task.round_id, lock=True)
    _require_checkable(judgment)
    missing = "" if outcome == Outcome.ACCEPTED else "Tell the expert what is wrong."
    check.outcome, check.comment = outcome, note_for_expert(judgment, "comment", comment, missing=missing)
    check.decided_by, check.decided_at = actor, timezone.now()
    check.save(update_fields=["outcome", "comment", "decided_by", "decided_at"])
    audit.record(f"spot_check.{outcome}", actor=actor, target=check)

    if outcome == Outcome.REWORK:
        request_rework(actor=actor, judgment_id=judgment.pk, comment=check.comment)
    else:
        status = Flag.Status.DISMISSED if outcome == Outcome.ACCEPTED else Flag.Status.CONFIRMED
        flags = Flag.objects.filter(judgment__assignment=judgment.assignment_id)
        close_flags(flags, status, actor=actor, note=f"The judgment was {outcome} in a spot check.")
    if outcome == Outcome.REJECTED:
        exclude(round, judgment.expert, actor=actor, reason=check.comment, only=judgment.assignment)
        consequences.reverse_pay(judgment.assignment, actor=actor)
    if check.comment:
        tell_expert(check, f"A judgment of yours was {check.get_outcome_display().lower()}")
    queue_review(check.project_id, [judgment.expert_id])
    return check


def tell_expert(check: SpotCheck, news: str) -> None:
    mail.send(to=check.judgment.expert.user.email, subject=news, body=f"{news}.", path=reverse("feedback"))
