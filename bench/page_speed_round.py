"""What a large round leaves around its judgments, for `page_speed.py`, with some work that still waits."""

from collections.abc import Iterable
from itertools import product
from typing import Any

from release_round import insert, text

from compliance.models import AuditEvent
from core.models import Job
from experts.models import Earning
from jurybox.demo import line
from jurybox.demo.world import Demo
from qa.models import Flag, SpotCheck
from scoring.models import Judgment
from tasks.models import Round, Run, SeatRole, Task
from tasks.services.rounds import prepare_routing
from tasks.services.seats import open_seats
from traces.models import Trace

WAITING_SHARE = 0.05
FLAG_EVERY, SPOT_CHECK_EVERY = 100, 20


def add_records(demo: Demo, round: Round) -> None:
    """For each judgment: a line of pay, two audit events and a job. For each task: a further trace."""
    judged = Judgment.objects.filter(task__round=round).order_by("pk")
    rows = list(judged.values_list("pk", "expert", "expert__user", "assignment", "submitted_at"))
    project = {"project": round.project}
    lines = ((f"judgment:{pk}", expert, at) for pk, expert, _, _, at in rows)
    insert(Earning(work="reviewer", difficulty=2, amount=5, **project), "key expert_id made_at", lines)
    events: Iterable[tuple[Any, ...]] = (
        (user, at, *event)
        for pk, _, user, assignment, at in rows
        for event in [
            ("assignment.claimed", "tasks.assignment", str(assignment)),
            ("judgment.submitted", "scoring.judgment", pk),
        ]
    )
    insert(AuditEvent(**project), "actor_id at action target_type target_id", events)
    jobs = ((f'{{"judgment_id": {row[0]}}}',) for row in rows)
    insert(Job(name="qa.check_jobs.check_judgment", status="done", attempts=1), "arguments", jobs)
    flags = (row[:2] for row in rows[::FLAG_EVERY])
    insert(Flag(kind="too_fast", evidence="Simulated.", **project), "judgment_id expert_id", flags)
    checks = ((row[0], "accepted" if n % 10 else "") for n, row in enumerate(rows[::SPOT_CHECK_EVERY]))
    insert(SpotCheck(is_drawn=True, **project), "judgment_id outcome", checks)
    trace = Trace.objects.filter(runs__in=Run.objects.filter(task__round=round)[:1]).get()
    trace.upload = None
    insert(trace, "id created_at", ((row[3], row[4]) for row in rows[::3]))


def add_waiting_work(demo: Demo, round: Round) -> None:
    """The demo's own experts join the pool, so that their home offers it."""
    line.join(demo, round.study, demo.honest)
    kinds = list(product([stack.pk for stack in demo.stacks.values()], range(1, 6)))
    facts = {"project": round.project, "round": round, "origin": "imported", "grade": "confirmed", "station": "running"}
    numbers = range(int(round.target_tasks * WAITING_SHARE))
    waiting = ((f"waiting-{n}", text(40), text(2000), *kinds[n % len(kinds)]) for n in numbers)
    insert(Task(**facts), "key title prompt stack_id difficulty", waiting)
    open_seats(round.tasks.filter(station="running").light(), SeatRole.OWNER)
    prepare_routing(round)
