"""Stores checked tasks in one transaction."""

import random
from collections.abc import Iterator

from django.db import connection, transaction
from django.db.models import prefetch_related_objects

from compliance import audit
from compliance.models import User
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


def _store_batch(actor: User, round: Round, batch: list[NewTask]) -> int:
    # Another import may have brought some of them since the check.
    known = set(round.tasks.filter(key__in=[new.values["key"] for new in batch]).values_list("key", flat=True))
    batch = [new for new in batch if new.values["key"] not in known]
    tasks = Task.objects.bulk_create(
        Task(
            project_id=round.project_id,
            round=round,
            origin=Task.Origin.WITH_TRACES if new.runs else Task.Origin.IMPORTED,
            station=Task.Station.REVIEWING if new.runs else Task.Station.RUNNING,
            review_probability=1 if new.runs else None,
            is_anchored=new.is_anchored if new.runs else draw_anchor(round),
            grade=Task.Grade.CONFIRMED,
            graded_by=actor,
            **new.values,
        )
        for new in batch
    )
    Upload.objects.bulk_create(run.upload for new in batch for run in new.runs if run.upload)
    insert([run.trace for new in batch for run in new.runs if run.trace])
    arms, runs = {pin.arm_id: pin.arm for pin in round.pinned_arms.all()}, []
    for task, new in zip(tasks, batch, strict=True):
        made = [FinishedRun(arms[r.arm_id], r.trace.trace if r.trace else None, r.outcome, r.diff) for r in new.runs]
        runs += finished_runs(task, random.sample(made, len(made)))  # the table does not say which ran first
    Run.objects.bulk_create(runs)
    seats.open_seats([task for task in tasks if task.station == Task.Station.RUNNING], SeatRole.OWNER)
    reviewed = [task for task in tasks if task.station == Task.Station.REVIEWING]
    seats.open_seats(reviewed, SeatRole.REVIEWER, count=round.study.reviewers, probability=1)
    return len(tasks)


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
