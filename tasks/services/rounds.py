import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from compliance import audit
from compliance.holds import require_kept
from compliance.models import User
from core.errors import RuleError
from core.events import publish
from core.validation import refuse_field, require_reason, save_valid
from experts.models import Stack
from tasks.access import access_round, access_study
from tasks.models import Arm, Assignment, Round, RoundArm, RoundTarget, Study, Task, Workload
from tasks.services.arms import newest_version

Status = Round.Status


def _pin_arms(round: Round, candidates: Sequence[Arm], anchor: Arm | None) -> None:
    study = round.study
    arms = [arm for arm in candidates if arm != anchor] + ([anchor] if anchor else [])
    # In single mode the anchor is an extra run. In the other modes it is one of the arms compared.
    compared = len(arms) - bool(anchor and study.mode == Study.Mode.SINGLE)
    wanted = Study.ARM_COUNT[study.mode]
    if compared != wanted or len(set(arms)) != len(arms):
        besides = ", besides its anchor" if study.mode == Study.Mode.SINGLE else ", counting its anchor"
        raise refuse_field("candidates", f"This study takes {wanted} arm{'s' * (wanted > 1)}{besides * bool(anchor)}.")
    if any(arm.project_id != round.project_id for arm in arms):
        raise refuse_field("candidates", "Every arm must belong to the study's project.")
    round.pinned_arms.all().delete()
    RoundArm.objects.bulk_create(RoundArm(round=round, arm=arm, is_anchor=arm == anchor) for arm in arms)


def _add_round(actor: User | None, study: Study, candidates: Sequence[Arm], anchor: Arm | None, **values: Any) -> Round:
    Study.objects.select_for_update(no_key=True).only("pk").get(pk=study.pk)
    number = (study.rounds.aggregate(last=Max("number"))["last"] or 0) + 1
    round = Round(project_id=study.project_id, study=study, number=number)
    save_valid(round, ["deadline", "target_tasks"], **values)
    _pin_arms(round, candidates, anchor)
    audit.record("round.created", actor=actor, target=round)
    return round


@transaction.atomic
def create_round(
    *, actor: User, study_id: int, candidates: Sequence[Arm], anchor: Arm | None = None, **values: Any
) -> Round:
    return _add_round(actor, access_study(actor, study_id), candidates, anchor, **values)


@transaction.atomic
def update_round(*, actor: User, round_id: int, **changes: Any) -> Round:
    round = access_round(actor, round_id, lock=True)
    if round.status not in (Status.DRAFT, Status.OPEN):
        raise RuleError("This round is closed. Reopen it to change it.")
    changed = save_valid(round, ["deadline", "target_tasks"], **changes)
    authors = Assignment.objects.filter(task__round=round, route=Assignment.Route.AUTHOR, status=Assignment.Status.HELD)
    authors.filter(lease_expires_at__lt=round.deadline).update(lease_expires_at=round.deadline)
    prepare_routing(round)
    audit.record("round.updated", actor=actor, target=round, fields=changed)
    return round


@transaction.atomic
def change_arms(*, actor: User, round_id: int, candidates: Sequence[Arm], anchor: Arm | None = None) -> None:
    round = access_round(actor, round_id, lock=True)
    if round.status != Status.DRAFT or round.tasks.exists():
        raise RuleError("Arms can change only in a draft round that has no tasks yet.")
    _pin_arms(round, candidates, anchor)
    audit.record("round.updated", actor=actor, target=round, fields=["arms"])


@transaction.atomic
def set_target(
    *,
    actor: User,
    round_id: int,
    count: int,
    stack: Stack | None = None,
    category: str = "",
    difficulty: int | None = None,
) -> None:
    """A count of 0 removes the target."""
    round = access_round(actor, round_id, lock=True)
    if round.status not in (Status.DRAFT, Status.OPEN):
        raise RuleError("This round is closed, so its targets stand.")
    kind = {"stack": stack, "category": category, "difficulty": difficulty}
    round.targets.filter(**kind).delete()
    if count:
        save_valid(RoundTarget(round=round, count=count, **kind))
    audit.record("round.updated", actor=actor, target=round, fields=["targets"])


def planned_seats(study: Study, tasks: int) -> float:
    return tasks * (1 + study.reviewers * study.review_percent / 100)


def seat_cap(study: Study, tasks: int) -> int:
    return math.ceil(planned_seats(study, tasks) * study.max_share_percent / 100)


def prepare_routing(round: Round) -> None:
    """Work out what claims read: the cap on one expert's seats, and a counter for each member of the pool."""
    tasks = max(round.target_tasks, round.tasks.live_work().count())
    round.seat_cap = seat_cap(round.study, tasks)
    round.save(update_fields=["seat_cap"])
    experts = round.study.pool.values_list("expert", flat=True)
    Workload.objects.bulk_create([Workload(round=round, expert_id=pk) for pk in experts], ignore_conflicts=True)


def _open(actor: User | None, round: Round) -> None:
    if round.deadline <= timezone.now():
        raise RuleError("The deadline has passed. Move it, then open the round.")
    save_valid(round, ["status", "opened_at"], status=Status.OPEN, opened_at=timezone.now())
    prepare_routing(round)
    audit.record("round.opened", actor=actor, target=round)
    publish("round.opened", round_id=round.pk)


@transaction.atomic
def open_round(*, actor: User, round_id: int) -> Round:
    round = access_round(actor, round_id, lock=True)
    if round.status != Status.DRAFT:
        raise RuleError("This round has already been opened.")
    _open(actor, round)
    return round


@transaction.atomic
def reopen_round(*, actor: User, round_id: int, reason: str) -> Round:
    """For more judgments or a correction. A release that was made stays as it is."""
    round = access_round(actor, round_id, lock=True)
    if round.status not in (Status.CLOSED, Status.RELEASED):
        raise RuleError("Only a closed or released round can be reopened.")
    require_kept(round)
    changes = {"status": Status.OPEN, "closed_at": None, "reopen_reason": require_reason(reason)}
    save_valid(round, changes, **changes)
    prepare_routing(round)
    audit.record("round.reopened", actor=actor, target=round)
    publish("round.reopened", round_id=round.pk, actor_id=actor.pk)
    return round


def mark_released(round: Round) -> None:
    """For `releases`, which holds the round's lock and records the event."""
    save_valid(round, ["status", "released_at"], status=Status.RELEASED, released_at=timezone.now())
    publish("round.released", round_id=round.pk)


def following_round(actor: User | None, last: Round, deadline: datetime) -> Round:
    """A draft like the last round, with the newest version of each candidate. The anchor stays what it was."""
    pins = list(last.pinned_arms.select_related("arm"))
    anchor = next((pin.arm for pin in pins if pin.is_anchor), None)
    candidates = [pin.arm for pin in pins if not pin.is_anchor]
    newest = [newest_version(arm) for arm in candidates]
    # Two versions of one arm that are compared with each other would both become the same arm.
    distinct = len({*newest, anchor}) == len(newest) + 1
    round = _add_round(
        actor, last.study, newest if distinct else candidates, anchor, deadline=deadline, target_tasks=last.target_tasks
    )
    RoundTarget.objects.bulk_create(
        RoundTarget(round=round, stack_id=t.stack_id, category=t.category, difficulty=t.difficulty, count=t.count)
        for t in last.targets.all()
    )
    return round


@transaction.atomic
def plan_next_round(*, actor: User, study_id: int, deadline: datetime) -> Round:
    last = access_study(actor, study_id).rounds.order_by("number").last()
    if last is None:
        raise RuleError("This study has no round to follow. Add its first round.")
    return following_round(actor, last, deadline)


def open_due_rounds() -> None:
    """Keep each study's cadence. A draft that a manager prepared is opened instead of a new round."""
    now = timezone.now()
    for study_id in Study.objects.exclude(cadence_days=None).values_list("pk", flat=True):
        with transaction.atomic():
            study = Study.objects.select_for_update(no_key=True).get(pk=study_id)
            cadence = timedelta(days=study.cadence_days or 0)
            last = study.rounds.exclude(opened_at=None).order_by("number").last()
            if last and last.opened_at and last.opened_at + cadence <= now:
                round = study.rounds.filter(number__gt=last.number).order_by("number").first()
                round = round or following_round(None, last, now + cadence)
                if round.deadline <= now:
                    save_valid(round, ["deadline"], deadline=now + cadence)
                _open(None, round)


def require_taking_tasks(round: Round) -> None:
    if round.status not in (Status.DRAFT, Status.OPEN):
        raise RuleError("This round is closed, so it takes no more tasks.")
    if round.imported_from:
        raise RuleError("This round holds imported judgments, so it takes no other tasks. Add them to a new round.")


def unfinished_tasks(round: Round) -> QuerySet[Task]:
    return round.tasks.live_work().exclude(station=Task.Station.SETTLED)
