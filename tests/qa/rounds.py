"""Small rounds, judged through the real services."""

from core.outbox import run_due_jobs
from tasks.models import Assignment, Seat
from tasks.services.seats import fill_seat
from tests import factories
from tests.judging import judge


def take_seat(task, expert):
    seat = task.seats.filter(state=Seat.State.OPEN).earliest("pk")
    return fill_seat(seat, expert, actor=expert.user, route=Assignment.Route.CLAIMED)


def review(task, expert, scores=3, **more):
    judgment = judge(take_seat(task, expert), scores, **more)
    task.refresh_from_db()
    return judgment


def reviewed_task(round, experts, scores, **more):
    """A task that came with its traces, with one judgment for each of `scores`."""
    task = factories.make_task(round)
    run_due_jobs()
    for expert, score in zip(experts, scores, strict=False):
        review(task, expert, score, **more)
    return task


def owned_task(round, owner, scores=3, **more):
    task = factories.make_task(round, with_traces=False)
    review(task, owner, scores, **more)
    return task


def pool(round, size, **values):
    return [factories.make_expert(round, **values) for _ in range(size)]
