"""A large, judged Good/Same/Bad round for `gate.py` and `page_speed.py`, on PostgreSQL. Its rows are inserted in bulk.

Each task has an owner and two reviewers out of 200 experts, who score both runs and prefer one. The tasks share 1,000
traces.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from uuid import UUID

import numpy as np
from django.core.management.color import no_style
from django.db import connection, transaction
from django.test import override_settings
from django.utils import timezone
from release_round import FIRST_ID, insert, text

from compliance.models import User
from experts.models import Expert
from jurybox.cli.installation import migrate
from jurybox.demo import line, simulation
from jurybox.demo.world import Demo, make_world
from qa.models import Verdict
from scoring.models import Judgment, Preference, RunAnswer, Score
from scoring.rubrics import rubric_of
from tasks.models import Assignment, PoolMember, Round, Run, Seat, Task

EXPERTS, JUDGES, TRACE_PAIRS = 200, 3, 500
PACE = timedelta(seconds=20)  # between tasks: 100,000 take three weeks


@contextmanager
def filling() -> Iterator[Demo]:
    migrate()
    with connection.cursor() as cursor:
        with transaction.atomic(), override_settings(PASSWORD_HASHERS=["jurybox.demo.world.QuickHasher"]):
            cursor.execute("SET LOCAL session_replication_role = replica")  # spares millions of foreign key checks
            yield make_world(0, text(20))
        cursor.execute("VACUUM ANALYZE")


def judged_round(demo: Demo, count: int) -> Round:
    study = line.add_study(demo, [], name="Large", mode="gsb")
    strengths = {line.add_arm(demo, name, "1"): simulation.strength(3) for name in ("First", "Second")}
    round, arms = line.open_round(demo, study, list(strengths), count), [arm.pk for arm in strengths]
    users = User.objects.bulk_create(User(email=f"{n}@example.com", name=f"Expert {n}") for n in range(EXPERTS))
    pool = Expert.objects.bulk_create(Expert(user=user, status="active") for user in users)
    PoolMember.objects.bulk_create(PoolMember(study=study, expert=expert) for expert in pool)
    scenarios = demo.chance.choices(demo.scenarios, k=min(TRACE_PAIRS, count))
    traces = [[trace.pk for trace in line.simulate_runs(demo, s, strengths).values()] for s in scenarios]
    version = rubric_of(round).version
    dimensions = list(version.dimensions.filter(owner_only=False).values_list("pk", flat=True))

    generator = np.random.default_rng(0)
    steps = generator.integers(1, EXPERTS // JUDGES, (count, JUDGES)).cumsum(axis=1)
    judges = (generator.integers(EXPERTS, size=(count, 1)) + steps) % EXPERTS
    quality = generator.normal(3, 0.8, (count, 1, 2, 1)) + generator.normal(0, 0.6, (count, 1, 2, len(dimensions)))
    seen = quality + generator.normal(0, 0.3, EXPERTS)[judges][:, :, None, None]
    scores = np.clip((seen + generator.normal(0, 0.4, seen.shape)).round(), 1, 5).astype(int)
    scores = scores.reshape(count * JUDGES, 2, -1)
    leads = np.sign(scores[:, 0].sum(axis=1) - scores[:, 1].sum(axis=1)).tolist()

    first = FIRST_ID
    tasks, sides = range(first, first + count), (0, 1)
    judged = [
        (first + n, first + n // JUDGES, pool[judge].pk, "reviewer" if n % JUDGES else "owner", UUID(int=n))
        for n, judge in enumerate(judges.ravel().tolist())
    ]
    now = timezone.now()
    described = line.description(demo, scenarios[0]) | {"project": round.project, "round": round, "difficulty": 2}
    described |= {"origin": "imported", "grade": "confirmed", "station": "settled", "review_probability": 1}
    insert(
        Task(**described),
        "id key title prompt settled_at",
        ((t, str(t), text(40), text(2000), now - (first + count - t) * PACE) for t in tasks),
    )
    runs = ((2 * t + s, t, arms[s], s + 1, traces[t % len(traces)][s]) for t in tasks for s in sides)
    insert(Run(is_counted=True, outcome="completed"), "id task_id arm_id position trace_id", runs)
    insert(Seat(state="done", probability=1), "id task_id role", ((j, t, role) for j, t, _, role, _ in judged))
    timed = [(*row, now - (first + count - row[1]) * PACE) for row in judged]
    insert(
        Assignment(status="counted", route="claimed", tier=3, lease_expires_at=now),
        "seat_id task_id expert_id role id claimed_at ended_at",
        ((*row, row[-1]) for row in timed),
    )
    insert(
        Judgment(rubric_version=version, is_blind=True, active_seconds=600),
        "id task_id expert_id role assignment_id submitted_at",
        timed,
    )
    answers = ((j, 2 * t + s, s + 1) for j, t, *_ in judged for s in sides)
    insert(RunAnswer(reason="It fixes the fault, but never runs the tests."), "judgment_id run_id side", answers)
    values = (
        (j, 2 * t + s, dimension, value)
        for (j, t, *_), given in zip(judged, scores, strict=True)
        for s in sides
        for dimension, value in zip(dimensions, given[s].tolist(), strict=True)
    )
    insert(Score(), "judgment_id run_id dimension_id value", values)
    preferences = (
        (j, dimension, json.dumps({2 * t: 1 + (lead < 0), 2 * t + 1: 1 + (lead > 0)}))
        for (j, t, *_), lead in zip(judged, leads, strict=True)
        for dimension in (None, *dimensions)
    )
    insert(Preference(), "judgment_id dimension_id ranks", preferences)
    keys = list(version.dimensions.filter(owner_only=False).values_list("key", flat=True))
    medians = np.median(scores.reshape(count, JUDGES, 2, -1), axis=1).tolist()
    verdicts = (
        (
            t,
            json.dumps([first + JUDGES * n + place for place in range(JUDGES)]),
            json.dumps({2 * t + s: dict(zip(keys, medians[n][s], strict=True)) for s in sides}),
            json.dumps({2 * t: 1 + (lead < 0), 2 * t + 1: 1 + (lead > 0)}),
        )
        for n, t in enumerate(tasks)
        for lead in [sorted(leads[JUDGES * n : JUDGES * (n + 1)])[1]]
    )
    insert(Verdict(method="consensus", is_reviewed=True), "task_id judgment_ids scores preference", verdicts)
    for statement in connection.ops.sequence_reset_sql(no_style(), [Task, Run, Seat, Judgment]):
        connection.cursor().execute(statement)
    return round
