"""A large, settled round for `release.py`. Its rows are inserted in bulk, since the services would take hours."""

import json
from collections.abc import Iterable
from random import Random
from typing import Any
from unittest.mock import patch

from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from core import bulk
from core.outbox import run_due_jobs
from jurybox.cli.installation import migrate
from jurybox.demo import line
from jurybox.demo.world import Demo, make_world
from qa import gate
from qa.models import Verdict
from releases.services.signoff import request_release
from scoring.models import Judgment, RunAnswer, Score
from scoring.rubrics import rubric_of
from tasks.models import Assignment, Round, Run, Seat, Task
from tasks.services.closing import close_round
from traces import models as stored
from traces.bundles import header_of, pack
from traces.formats.model import Origin, Status, Step, StepKind, ToolCall, ToolKind, Trace

BATCH = 2000
FIRST_ID = 1000  # above the exam tasks that an installation starts with
ROLES = ("owner", "reviewer", "reviewer")

chance = Random(1)
WORDS = ["".join(chance.choices("etaoinshrdlucm", k=chance.randint(2, 9))) for _ in range(3000)]
PROSE = " ".join(chance.choices(WORDS, k=1_000_000))


def text(characters: int) -> str:
    start = chance.randrange(len(PROSE) - characters)
    return PROSE[start : start + characters]


def sign_rounds(*sizes: int) -> None:
    """One round of each size, with its build waiting in the outbox."""
    migrate()
    demo = make_world(1, text(20))
    rounds = [settled_round(demo, FIRST_ID + sum(sizes[:place]), size) for place, size in enumerate(sizes)]
    for round in rounds:
        request_release(actor=demo.manager, round_id=round.pk)


def settled_round(demo: Demo, first_id: int, tasks: int) -> Round:
    study = line.add_study(demo, demo.honest, name=f"Benchmark {first_id}", mode="single")
    round = line.open_round(demo, study, [line.add_arm(demo, "Orchard", str(first_id))], tasks)
    for start in range(first_id, first_id + tasks, BATCH):
        ids = range(start, min(start + BATCH, first_id + tasks))
        with transaction.atomic():
            add_tasks(demo, round, ids)
            add_judgments(demo, round, ids)
    connection.cursor().execute("ANALYZE")
    close_round(actor=demo.manager, round_id=round.pk)
    with patch("analytics.logs.runs.mine_runs"):  # signals are no part of a release, and would double the wait
        run_due_jobs()
    result = gate.run_gate(actor=demo.manager, round_id=round.pk)
    gate.waive(actor=demo.manager, result_id=result.pk, reason="Simulated for a benchmark.")
    run_due_jobs()
    return round


def insert(sample: Model, columns: str, rows: Iterable[tuple[Any, ...]]) -> None:
    bulk.insert(sample, columns.split(), rows)


def add_tasks(demo: Demo, round: Round, ids: range) -> None:
    """A task, its run and its trace share their number."""
    prompts = {pk: text(400) for pk in ids}
    facts = {"origin": "imported", "station": "settled", "grade": "confirmed", "rights": "training"}
    insert(
        Task(project=demo.project, round=round, stack=next(iter(demo.stacks.values())), review_probability=1, **facts),
        "id key title prompt repository difficulty",
        ((pk, str(pk), text(40), prompts[pk], f"repository-{pk % 200}", pk % 5 + 1) for pk in ids),
    )
    sizes = {"step_count": 3, "turn_count": 1, "characters": 1600}
    trace = stored.Trace(project=demo.project, format="atif", header=header_of(Trace("atif", [])), **sizes)
    insert(trace, "id", ((f"{pk:032x}",) for pk in ids))
    bundles = ((f"{pk:032x}", *bundle) for pk in ids for bundle in pack(steps(prompts[pk])))
    insert(stored.StepBundle(), "trace_id first last data", bundles)
    run = Run(arm_id=round.pinned_arms.get().arm_id, position=1, is_counted=True, outcome="completed")
    insert(run, "id task_id trace_id", ((pk, pk, f"{pk:032x}") for pk in ids))


def steps(prompt: str) -> list[Step]:
    call = ToolCall("shell", ToolKind.SHELL, arguments={"cmd": text(40)}, output=text(700), status=Status.OK)
    return [
        Step(1, 1, StepKind.USER, prompt, Origin.HUMAN),
        Step(2, 1, StepKind.TOOL, tool=call),
        Step(3, 1, StepKind.AGENT, text(460)),
    ]


def add_judgments(demo: Demo, round: Round, ids: range) -> None:
    """A seat, its assignment and its judgment share their number."""
    rubric, experts = rubric_of(round).version, [expert.pk for expert in demo.honest]
    seated = [
        (3 * task + place, task, role, expert)
        for task in ids
        for place, (role, expert) in enumerate(zip(ROLES, chance.sample(experts, len(ROLES)), strict=True))
    ]
    insert(Seat(state="done"), "id task_id role", (seat[:3] for seat in seated))
    insert(
        Assignment(status="counted", route="claimed", tier=3, lease_expires_at=timezone.now()),
        "id seat_id task_id role expert_id",
        ((f"{seat[0]:032x}", *seat) for seat in seated),
    )
    insert(
        Judgment(rubric_version=rubric),
        "assignment_id id task_id role expert_id is_blind comment",
        ((f"{seat[0]:032x}", *seat, seat[2] != "owner", text(100)) for seat in seated),
    )
    insert(RunAnswer(side=1), "judgment_id run_id", (seat[:2] for seat in seated))

    dimensions, scores, verdicts = list(rubric.dimensions.all()), [], []
    for task in ids:
        judgments, quality, medians = range(3 * task, 3 * task + 3), chance.randint(2, 4), {}
        for dimension in dimensions:
            values = {pk: quality + chance.choice((-1, 0, 0, 0, 1)) for pk in judgments}
            scores += [(pk, task, dimension.pk, value) for pk, value in values.items()]
            medians[dimension.key] = sorted(values.values())[1]
        verdicts.append((task, json.dumps(list(judgments)), json.dumps({task: medians})))
    insert(Score(), "judgment_id run_id dimension_id value", sorted(scores))
    insert(Verdict(method="consensus", is_reviewed=True), "task_id judgment_ids scores", verdicts)
