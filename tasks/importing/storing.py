"""Stores checked tasks in one transaction."""

import random
from collections.abc import Iterator
from functools import cache
from operator import attrgetter, itemgetter

from django.db import connection, transaction
from django.db.models import prefetch_related_objects

from compliance import audit
from compliance.models import User
from core import bulk
from core.errors import RuleError
from core.events import publish
from tasks.access import access_round
from tasks.importing.checking import Checked
from tasks.importing.rows import NewTask
from tasks.models import Lane, Round, Run, Seat, SeatRole, Task
from tasks.services import seats
from tasks.services.intake import FinishedRun, draw_anchor, finished_runs
from tasks.services.rounds import prepare_routing, require_taking_tasks
from traces.models import Upload
from traces.services.storing import insert

BATCH_TASKS = 1000
BATCH_BYTES = 20_000_000


def _batches(checked: Checked) -> Iterator[list[NewTask]]:
    batch: list[NewTask] = []
    start = 0
    for task in checked.new_tasks():
        batch.append(task)
        if len(batch) == BATCH_TASKS or checked.spool.tell() - start > BATCH_BYTES:
            yield batch
            batch, start = [], checked.spool.tell()
    yield batch


def _insert_tasks(actor: User, round: Round, batch: list[NewTask]) -> dict[str, int]:
    """Return their ids by key."""

    def start(new: NewTask) -> tuple[str, str, float | None, bool]:
        if new.runs:
            return Task.Origin.WITH_TRACES.value, Task.Station.REVIEWING.value, 1, new.is_anchored
        return Task.Origin.IMPORTED.value, Task.Station.RUNNING.value, None, draw_anchor(round)

    names = list(batch[0].values)
    described = itemgetter(*names)
    bulk.insert(
        Task(project_id=round.project_id, round=round, grade=Task.Grade.CONFIRMED, graded_by=actor),
        [*names, "origin", "station", "review_probability", "is_anchored"],
        [described(new.values) + start(new) for new in batch],
    )
    return _stored(round, batch)


def _stored(round: Round, batch: list[NewTask]) -> dict[str, int]:
    return dict(round.tasks.filter(key__in=[new.values["key"] for new in batch]).values_list("key", "pk"))


def _insert_seats(round: Round, batch: list[NewTask], ids: dict[str, int]) -> None:
    """As `seats.open_seats` would: an owner's for a prompt, and the reviewers' for a task that came with its runs."""
    lane_of, routing = seats.lane_finder(), itemgetter("stack_id", "difficulty", "priority")

    @cache
    def lane(role: str, stack_id: int, difficulty: int, priority: int) -> int:
        return lane_of(Task(round=round, stack_id=stack_id, difficulty=difficulty, priority=priority), role).pk

    rows = []
    owned, reviewed = (SeatRole.OWNER.value, None, 1), (SeatRole.REVIEWER.value, 1, round.study.reviewers)
    for position, new in enumerate(batch, seats.fresh_position()):
        role, probability, count = reviewed if new.runs else owned
        rows += [(ids[new.values["key"]], role, probability, lane(role, *routing(new.values)), position)] * count
    bulk.insert(Seat(), ["task_id", "role", "probability", "lane_id", "position"], rows)


def _store_batch(actor: User, round: Round, batch: list[NewTask]) -> int:
    # Another import may have brought some of them since the check.
    known = _stored(round, batch)
    batch = [new for new in batch if new.values["key"] not in known]
    if not batch:
        return 0
    ids = _insert_tasks(actor, round, batch)
    Upload.objects.bulk_create(run.upload for new in batch for run in new.runs if run.upload)
    insert([run.trace for new in batch for run in new.runs if run.trace])
    arms, runs = {pin.arm_id: pin.arm for pin in round.pinned_arms.all()}, []
    for new in filter(attrgetter("runs"), batch):
        made = [FinishedRun(arms[r.arm_id], r.trace.trace if r.trace else None, r.outcome, r.diff) for r in new.runs]
        task = Task(pk=ids[new.values["key"]], project_id=round.project_id)
        runs += finished_runs(task, random.sample(made, len(made)))  # the table does not say which ran first
    Run.objects.bulk_create(runs)
    _insert_seats(round, batch, ids)
    return len(batch)


@transaction.atomic
def store_tasks(*, actor: User, round_id: int, checked: Checked) -> int:
    """Return how many tasks were added."""
    round = access_round(actor, round_id, lock=True)
    require_taking_tasks(round)
    if checked.report.errors:
        raise RuleError(checked.report.errors[0])
    prefetch_related_objects([round], "pinned_arms__arm")
    if {pin.arm_id for pin in round.pinned_arms.all()} != checked.arm_ids:
        raise RuleError("The round's arms changed while the table was read. Import it again.")
    added = sum(_store_batch(actor, round, batch) for batch in _batches(checked))
    prepare_routing(round)
    audit.record("tasks.imported", actor=actor, target=round, tasks=added)
    publish("tasks.imported", round_id=round.pk)
    if added >= BATCH_TASKS:
        transaction.on_commit(refresh_statistics)
    return added


def refresh_statistics() -> None:
    """A planner that still takes these tables for small makes claims slow."""
    with connection.cursor() as cursor:
        for model in (Task, Seat, Lane, Run):
            cursor.execute(f"ANALYZE {model._meta.db_table}")
