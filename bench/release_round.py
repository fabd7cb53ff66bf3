"""A large, settled round for `release.py`. Its rows are inserted in bulk, since the services would take hours."""

from random import Random

from django.db import connection, transaction
from django.utils import timezone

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
ROLES = ("owner", "reviewer", "reviewer")

chance = Random(1)
WORDS = ["".join(chance.choices("etaoinshrdlucm", k=chance.randint(2, 9))) for _ in range(3000)]


def text(characters: int) -> str:
    return " ".join(chance.choices(WORDS, k=characters // 5))[:characters]


def signed_round(tasks: int) -> None:
    migrate()
    demo = make_world(1, text(20))
    study = line.add_study(demo, demo.honest, name="Benchmark", mode="single")
    round = line.open_round(demo, study, [line.add_arm(demo, "Orchard", "1.0")], tasks)
    for start in range(0, tasks, BATCH):
        add_tasks(demo, round, range(start, min(start + BATCH, tasks)))
    connection.cursor().execute("ANALYZE")
    close_round(actor=demo.manager, round_id=round.pk)
    run_due_jobs()
    result = gate.run_gate(actor=demo.manager, round_id=round.pk)
    gate.waive(actor=demo.manager, result_id=result.pk, reason="Simulated for a benchmark.")
    run_due_jobs()
    request_release(actor=demo.manager, round_id=round.pk)


@transaction.atomic
def add_tasks(demo: Demo, round: Round, numbers: range) -> None:
    stack, arm_id = next(iter(demo.stacks.values())), round.pinned_arms.get().arm_id
    fixed = {"project": demo.project, "round": round, "stack": stack, "station": "settled", "grade": "confirmed"}
    tasks = Task.objects.bulk_create(
        Task(
            **fixed,
            key=str(number),
            origin="imported",
            title=text(40),
            prompt=text(400),
            repository=f"repository-{number % 200}",
            difficulty=number % 5 + 1,
            rights="training",
            review_probability=1,
        )
        for number in numbers
    )
    runs = Run.objects.bulk_create(
        Run(task=task, arm_id=arm_id, position=1, is_counted=True, outcome="completed", trace=trace)
        for task, trace in zip(tasks, add_traces(tasks), strict=True)
    )
    add_judgments(demo, round, runs)


def add_traces(tasks: list[Task]) -> list[stored.Trace]:
    traces, bundles = [], []
    for task in tasks:
        call = ToolCall("shell", ToolKind.SHELL, arguments={"cmd": text(40)}, output=text(700), status=Status.OK)
        steps = [
            Step(1, 1, StepKind.USER, task.prompt, Origin.HUMAN),
            Step(2, 1, StepKind.TOOL, tool=call),
            Step(3, 1, StepKind.AGENT, text(460)),
        ]
        facts = {"format": "atif", "step_count": 3, "turn_count": 1, "characters": 1600}
        traces.append(stored.Trace(project=task.project, header=header_of(Trace("atif", steps)), **facts))
        bundles += [stored.StepBundle(trace=traces[-1], first=a, last=b, data=data) for a, b, data in pack(steps)]
    stored.Trace.objects.bulk_create(traces)
    stored.StepBundle.objects.bulk_create(bundles)
    return traces


def add_judgments(demo: Demo, round: Round, runs: list[Run]) -> None:
    rubric, experts = rubric_of(round).version, demo.honest
    dimensions = list(rubric.dimensions.all())
    seats = Seat.objects.bulk_create(Seat(task=run.task, role=role, state="done") for run in runs for role in ROLES)
    done = {"status": "counted", "route": "claimed", "tier": 3, "lease_expires_at": timezone.now()}
    seated = [expert for _ in runs for expert in chance.sample(experts, len(ROLES))]
    assignments = Assignment.objects.bulk_create(
        Assignment(seat=seat, task=seat.task, expert=expert, role=seat.role, **done)
        for seat, expert in zip(seats, seated, strict=True)
    )
    judgments = iter(
        Judgment.objects.bulk_create(
            Judgment(
                assignment=held,
                **{name: getattr(held, name) for name in ("task", "expert", "role")},
                rubric_version=rubric,
                is_blind=held.role != "owner",
                comment=text(100),
            )
            for held in assignments
        )
    )
    answers, scores, verdicts = [], [], []
    for run in runs:
        own, quality = [next(judgments) for _ in ROLES], chance.randint(2, 4)
        answers += [RunAnswer(judgment=judgment, run=run, side=1) for judgment in own]
        medians = {}
        for dimension in dimensions:
            values = [quality + chance.choice((-1, 0, 0, 0, 1)) for _ in own]
            medians[dimension.key] = sorted(values)[1]
            scores += [
                Score(judgment_id=judgment.pk, run_id=run.pk, dimension_id=dimension.pk, value=value)
                for judgment, value in zip(own, values, strict=True)
            ]
        settled = {"judgment_ids": [judgment.pk for judgment in own], "scores": {str(run.pk): medians}}
        verdicts.append(Verdict(task=run.task, method="consensus", is_reviewed=True, **settled))
    RunAnswer.objects.bulk_create(answers)
    Score.objects.bulk_create(scores)
    Verdict.objects.bulk_create(verdicts)
