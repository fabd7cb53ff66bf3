"""A large open round for `claims.py`, in a throw-away database. Its rows are inserted in bulk."""

from dataclasses import dataclass
from itertools import product

from django.core.management.color import no_style
from django.db import connection, transaction
from django.utils import timezone
from release_round import FIRST_ID, insert, steps, text

from compliance.models import Scope
from compliance.tokens import create_token
from core.outbox import run_due_jobs
from experts.models import Expert, Stack
from jurybox.demo import line
from jurybox.demo.world import make_world
from scoring.rubrics import rubric_of
from tasks.models import Assignment, Lane, Round, Run, Seat, Task
from tasks.services.rounds import prepare_routing
from traces.formats.model import Trace
from traces.services import store_traces

SEATS = 3
BATCH = 20_000
RARE_EVERY = 100  # one task in this many is in the only stack that the narrow expert knows


@dataclass(frozen=True)
class Crowd:
    """API tokens, and what the form asks."""

    tokens: list[str]
    ahead: str  # has judged the first half of the unfinished tasks, and nobody else has
    narrow: str
    dimensions: list[str]


def open_round(tasks: int, experts: int, finished: float) -> Crowd:
    demo = make_world(1, text(20))
    common, rare = list(demo.stacks.values())[:3], Stack.objects.create(name="Rare")
    demo.stacks["Rare"] = rare
    crowd = [
        demo.add_expert(f"Simulated {number}", 5, 5, f"simulated{number}@example.com") for number in range(experts)
    ]
    ahead = demo.add_expert("Simulated Ahead", 5, 5, "ahead@example.com")
    narrow = demo.move(demo.admit("Simulated Narrow", {rare: 5}, "narrow@example.com"), Expert.Status.ACTIVE)
    pool = [*crowd, ahead, narrow]
    study = line.add_study(demo, pool, name="Benchmark", mode="single", reviewers=SEATS, max_share_percent=100)
    round = line.open_round(demo, study, [line.add_arm(demo, "Orchard", "1.0")], tasks)
    lanes = [_lane(round, stack, difficulty) for stack, difficulty in product(common, range(1, 6))]
    filler = _Filler(round, lanes, _lane(round, rare, 3), [expert.pk for expert in crowd], ahead.pk)
    done = FIRST_ID + int(tasks * finished)
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL session_replication_role = replica")  # spares millions of foreign key checks
        for start in range(FIRST_ID, FIRST_ID + tasks, BATCH):
            filler.add(range(start, min(start + BATCH, FIRST_ID + tasks)), done, (done + FIRST_ID + tasks) // 2)
        for statement in connection.ops.sequence_reset_sql(no_style(), [Task, Run, Seat]):
            cursor.execute(statement)
        prepare_routing(round)
    run_due_jobs()
    connection.cursor().execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "ANALYZE")
    *tokens, ahead_token, narrow_token = (create_token(actor=e.user, name="Bench", scopes=[Scope.WORK]) for e in pool)
    asked = rubric_of(round).version.dimensions.filter(owner_only=False)
    return Crowd(tokens, ahead_token, narrow_token, [dimension.key for dimension in asked])


def _lane(round: Round, stack: Stack, difficulty: int) -> Lane:
    return round.lanes.create(role="reviewer", stack=stack, difficulty=difficulty, tier=difficulty, priority=0)


class _Filler:
    def __init__(self, round: Round, lanes: list[Lane], rare: Lane, crowd: list[int], ahead: int) -> None:
        self.round, self.lanes, self.rare, self.crowd, self.ahead = round, lanes, rare, crowd, ahead
        made = [Trace("atif", steps(text(400))) for _ in range(20)]
        self.traces = [trace.pk.hex for trace in store_traces(round.project, made)]

    def add(self, ids: range, done_before: int, ahead_before: int) -> None:
        """A task and its run share their number. Finished work has no judgments, since no claim reads any."""
        lanes = {pk: self.lanes[pk % len(self.lanes)] if pk % RARE_EVERY else self.rare for pk in ids}
        facts = {"origin": "with_traces", "grade": "confirmed", "rights": "training", "review_probability": 1}
        insert(
            Task(project=self.round.project, round=self.round, **facts),
            "id key title prompt stack_id difficulty station",
            (
                (
                    pk,
                    str(pk),
                    text(40),
                    text(400),
                    lane.stack_id,
                    lane.difficulty,
                    "settled" if pk < done_before else "reviewing",
                )
                for pk, lane in lanes.items()
            ),
        )
        run = Run(arm_id=self.round.pinned_arms.get().arm_id, position=1, is_counted=True, outcome="completed")
        insert(run, "id task_id trace_id", ((pk, pk, self.traces[pk % len(self.traces)]) for pk in ids))

        def sitter(task: int, place: int) -> int | None:
            if task < done_before:
                return self.crowd[(task + place) % len(self.crowd)] if place < len(self.crowd) else None
            return self.ahead if task < ahead_before and place == 0 else None

        seats = [(SEATS * pk + place, pk, lanes[pk].pk, pk, sitter(pk, place)) for pk in ids for place in range(SEATS)]
        insert(
            Seat(role="reviewer", probability=1),
            "id task_id lane_id position state",
            ((*seat[:4], "done" if seat[4] else "open") for seat in seats),
        )
        insert(
            Assignment(role="reviewer", status="counted", route="claimed", tier=5, lease_expires_at=timezone.now()),
            "id seat_id task_id lane_id position expert_id",
            ((f"{seat[0]:032x}", *seat) for seat in seats if seat[4]),
        )
