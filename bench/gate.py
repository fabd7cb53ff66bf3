"""Times the whole gate on a simulated Good/Same/Bad round, and exits with 1 if it misses 30 s or 1 GB.

    python -m bench.gate [--tasks 100000] [--database-url URL_OF_AN_EMPTY_DATABASE]

Each task has an owner and two reviewers out of 200 experts, who score both runs and prefer one. The rows are written
straight into the tables, and the tasks share 1,000 traces. The gate runs in a fresh process, imports included.
"""

import argparse
import json
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any
from uuid import UUID

from bench.throwaway import start_throwaway
from jurybox.cli.installation import migrate

TARGET_SECONDS, TARGET_MEGABYTES = 30, 1000
EXPERTS, JUDGES, TRACE_PAIRS = 200, 3, 500


def insert(model: Any, columns: str, rows: Iterable[tuple[Any, ...]], **same: Any) -> None:
    """`bulk_create` would take many minutes. Other columns get the values of `model(**same)`."""
    from django.db import connection

    sample, given = model(**same), [model._meta.get_field(name) for name in columns.split()]
    rest = [field for field in model._meta.concrete_fields if field not in given and not field.primary_key]
    constants = tuple(field.get_db_prep_save(field.pre_save(sample, True), connection) for field in rest)
    names = ", ".join(connection.ops.quote_name(field.column) for field in given + rest)
    statement = f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({', '.join(['%s'] * len(given + rest))})"
    whole = (row + constants for row in rows)
    with connection.cursor() as cursor:
        while chunk := list(islice(whole, 50_000)):
            cursor.executemany(statement, chunk)


def build(count: int) -> tuple[int, int]:
    import numpy as np
    from django.utils import timezone

    from compliance.models import User
    from experts.models import Expert
    from jurybox.demo import line, simulation, world
    from qa.models import Verdict
    from scoring.models import Judgment, Preference, RunAnswer, Score
    from scoring.rubrics import rubric_of
    from tasks.models import Assignment, PoolMember, Run, Seat, Task

    demo = world.make_world(0, "a password that nobody uses")
    study = line.add_study(demo, [], name="Large", mode="gsb")
    strengths = {line.add_arm(demo, name, "1"): simulation.strength(3) for name in ("First", "Second")}
    round, arms = line.open_round(demo, study, list(strengths), count), [arm.pk for arm in strengths]
    users = User.objects.bulk_create(User(email=f"{n}@example.com", name=f"Expert {n}") for n in range(EXPERTS))
    pool = Expert.objects.bulk_create(Expert(user=user, status="active") for user in users)
    PoolMember.objects.bulk_create(PoolMember(study=study, expert=expert) for expert in pool)
    scenarios = demo.chance.choices(demo.scenarios, k=min(TRACE_PAIRS, count))
    traces = [[trace.pk.hex for trace in line.simulate_runs(demo, s, strengths).values()] for s in scenarios]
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

    first = 1_000_000  # of the ids, clear of any that the set-up used
    tasks, sides = range(first, first + count), (0, 1)
    judged = [
        (first + n, first + n // JUDGES, pool[judge].pk, "reviewer" if n % JUDGES else "owner", UUID(int=n).hex)
        for n, judge in enumerate(judges.ravel().tolist())
    ]
    described = line.description(demo, scenarios[0]) | {"project": round.project, "round": round, "difficulty": 2}
    insert(Task, "id key", ((t, str(t)) for t in tasks), **described, station="settled", review_probability=1)
    runs = ((2 * t + s, t, arms[s], s + 1, traces[t % len(traces)][s]) for t in tasks for s in sides)
    insert(Run, "id task arm position trace", runs, is_counted=True, outcome="completed")
    insert(Seat, "id task role", ((j, t, role) for j, t, _, role, _ in judged), state="done", probability=1)
    insert(Assignment, "seat task expert role id", judged, status="counted", lease_expires_at=timezone.now())
    insert(Judgment, "id task expert role assignment", judged, rubric_version=version, is_blind=True)
    answers = ((j, 2 * t + s, s + 1) for j, t, *_ in judged for s in sides)
    insert(RunAnswer, "judgment run side", answers, reason="It fixes the fault, but never runs the tests.")
    values = (
        (j, 2 * t + s, dimension, value)
        for (j, t, *_), given in zip(judged, scores, strict=True)
        for s in sides
        for dimension, value in zip(dimensions, given[s].tolist(), strict=True)
    )
    insert(Score, "judgment run dimension value", values)
    preferences = (
        (j, dimension, json.dumps({2 * t: 1 + (lead < 0), 2 * t + 1: 1 + (lead > 0)}))
        for (j, t, *_), lead in zip(judged, leads, strict=True)
        for dimension in (None, *dimensions)
    )
    insert(Preference, "judgment dimension ranks", preferences)
    insert(Verdict, "task", ((t,) for t in tasks), method="consensus", is_reviewed=True, judgment_ids=[], scores={})
    return demo.manager.pk, round.pk


def prepare(folder: Path, database_url: str, count: int) -> tuple[int, int]:
    start_throwaway(folder, database_url)
    from django.db import connection, transaction
    from django.test import override_settings

    migrate()
    with transaction.atomic(), override_settings(PASSWORD_HASHERS=["jurybox.demo.world.QuickHasher"]):
        ids = build(count)
    connection.cursor().execute("ANALYZE")
    return ids


def measure(folder: Path, database_url: str, user_id: int, round_id: int) -> bool:
    start_throwaway(folder, database_url)
    from compliance.models import User
    from qa.gate import is_current, run_gate

    wall, cpu = time.perf_counter(), time.process_time()
    result = run_gate(actor=User.objects.get(pk=user_id), round_id=round_id)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    for check in result.checks:
        print(f"{check['outcome']:<13}{check['title']}. {check['summary']}")
    print(f"The gate: {wall:.1f} s, {cpu:.1f} s of CPU, {megabytes:.0f} MB at its peak")
    wall_again, cpu = time.perf_counter(), time.process_time()
    is_current(result)
    print(f"Its test for staleness: {time.perf_counter() - wall_again:.1f} s, {time.process_time() - cpu:.1f} s of CPU")
    return wall <= TARGET_SECONDS and megabytes <= TARGET_MEGABYTES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--database-url", default="")
    options = parser.parse_args()
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        place = Path(folder), options.database_url
        ids = fresh.submit(prepare, *place, options.tasks).result()
        return int(not fresh.submit(measure, *place, *ids).result())


if __name__ == "__main__":
    sys.exit(main())
