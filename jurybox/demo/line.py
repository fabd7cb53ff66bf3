"""Drives the production line through its real services."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone

from compliance import projects
from core.outbox import run_due_jobs
from experts.models import Expert
from jurybox.demo import simulation, stories
from jurybox.demo.judging import judge
from jurybox.demo.scenarios import Scenario
from jurybox.demo.world import Demo
from tasks.models import Arm, Assignment, Round, Seat, Study, Task
from tasks.services import arms, claims, intake, proposals, rounds, runs, studies
from traces.models import Trace
from traces.services import store_traces

Strengths = Mapping[Arm, Mapping[str, float]]
LUCK = 0.6


def add_arm(demo: Demo, name: str, version: str, replaces: Arm | None = None) -> Arm:
    return arms.create_arm(
        actor=demo.manager,
        project_id=demo.project.pk,
        name=f"{name} {version}",
        model=f"{name.lower()}-{version}",
        version=version,
        harness="Simulator",
        replaces=replaces,
        allows_training=True,
        instructions="This arm is simulated, so there is nothing to reach. Upload any agent's trace to try the page.",
        endpoint="https://agents.example.com/v1",
        model_alias="under-test",
        key="simulated-key",
    )


def add_study(demo: Demo, pool: Sequence[Expert], **values: Any) -> Study:
    study = studies.create_study(actor=demo.manager, project_id=demo.project.pk, **values)
    join(demo, study, pool)
    return study


def join(demo: Demo, study: Study, experts: Sequence[Expert]) -> None:
    studies.add_to_pool(actor=demo.manager, study_id=study.pk, expert_ids=[expert.pk for expert in experts])
    for expert in experts:
        projects.sign_nda(actor=expert.user, project_id=study.project_id, version=1, signed_name=expert.user.name)


def open_round(demo: Demo, study: Study, candidates: Sequence[Arm], tasks: int, anchor: Arm | None = None) -> Round:
    deadline = timezone.now().replace(minute=0, second=0, microsecond=0) + timedelta(days=14)
    draft = rounds.create_round(
        actor=demo.manager,
        study_id=study.pk,
        candidates=candidates,
        anchor=anchor,
        deadline=deadline,
        target_tasks=tasks,
    )
    return rounds.open_round(actor=demo.manager, round_id=draft.pk)


def description(demo: Demo, scenario: Scenario) -> dict[str, Any]:
    return {
        "title": scenario.title,
        "prompt": stories.prompt_of(scenario),
        "acceptance_criteria": scenario.criteria,
        "repository": f"https://git.example.com/{scenario.stack.lower()}-{demo.chance.randint(1, 6)}",
        "revision": f"{demo.chance.getrandbits(48):012x}",
        "stack": demo.stacks[scenario.stack],
        "category": scenario.category,
        "code_source": "Simulated for the demo",
        "rights": Task.Rights.TRAINING,
        "test_command": scenario.check,
    }


def simulate_runs(
    demo: Demo, scenario: Scenario, strengths: Strengths, hardness: float = 0, luck: float = LUCK
) -> dict[Arm, Trace]:
    task = simulation.draw_task(demo.chance, hardness)
    told = {
        arm: stories.tell(demo.chance, scenario, simulation.draw_run(demo.chance, task, strength, luck))
        for arm, strength in strengths.items()
    }
    traces = store_traces(demo.project, [story.trace(arm.model) for arm, story in told.items()])
    demo.stories |= {trace.pk: story for trace, story in zip(traces, told.values(), strict=True)}
    return dict(zip(told, traces, strict=True))


def import_task(demo: Demo, round: Round, strengths: Strengths, hardness: float = 0, luck: float = LUCK) -> Task:
    """A task with its traces or, given no arms, a prompt that waits for an owner."""
    scenario = demo.scenarios.pop()
    finished = [
        intake.FinishedRun(arm, trace, diff=demo.stories[trace.pk].diff, test_output=demo.stories[trace.pk].test_output)
        for arm, trace in simulate_runs(demo, scenario, strengths, hardness, luck).items()
    ]
    demo.chance.shuffle(finished)
    difficulty = 3 if hardness else demo.chance.randint(1, 3)
    return intake.add_task(
        actor=demo.manager, round_id=round.pk, runs=finished, difficulty=difficulty, **description(demo, scenario)
    )


def propose_and_run(demo: Demo, round: Round, expert: Expert, strengths: Strengths) -> Assignment:
    """The expert brings a task and runs each arm. It then waits for their judgment and for its grade."""
    scenario = demo.scenarios.pop()
    checklist = {
        "files": 0,
        "ambiguity": demo.chance.randint(0, 2),
        "knowledge": 1,
        "length": demo.chance.randint(0, 1),
    }
    task = proposals.propose_task(
        actor=expert.user, round_id=round.pk, checklist=checklist, is_fresh=True, **description(demo, scenario)
    )
    assignment, traces = task.assignments.get(), simulate_runs(demo, scenario, strengths)
    for run in assignment.runs.select_related("arm").order_by("position"):
        story = demo.stories[traces[run.arm].pk]
        runs.use_trace(run, traces[run.arm], expert.user)
        runs.end_run(
            actor=expert.user,
            assignment_id=assignment.pk,
            position=run.position,
            outcome="completed",
            diff=story.diff,
            test_output=story.test_output,
        )
    return assignment


def work_through(demo: Demo, round: Round, experts: Sequence[Expert], role: str | None = None) -> None:
    """The experts take turns to claim and judge, until none of them is offered anything."""
    run_due_jobs()
    open_seats = Seat.objects.filter(task__round=round, state=Seat.State.OPEN)
    busy = True
    while busy:
        busy = False
        for expert in demo.chance.sample(experts, len(experts)):
            if not open_seats.exists():  # far cheaper than a claim that finds nothing
                break
            if assignment := claims.claim_seat(actor=expert.user, round_id=round.pk, role=role):
                judge(demo, assignment)
                busy = True
        run_due_jobs()
