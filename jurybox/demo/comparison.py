"""A Good/Same/Bad round whose pool holds a random clicker, an always-five rater and a harsh one.

It fails its gate. The manager excludes the work of whoever was flagged, others redo it, and the gate passes.
"""

from typing import Any

from django.db.models import Count

from core.outbox import run_due_jobs
from experts.models import Expert
from jurybox.demo import line
from jurybox.demo.judging import judge
from jurybox.demo.simulation import level, strength
from jurybox.demo.world import ALWAYS_FIVE, CLICKER, Demo
from qa import exclusion, flags, gate, rules
from qa.gold import authoring
from qa.models import CheckRates, Flag, GateResult
from qa.references import Expected
from tasks.models import Round, Study
from tasks.services import closing, grading, intake, studies

ARMS = {("Quarry", "2.0"): strength(3.7, tool_use=3.2), ("Lantern", "4"): strength(3.1, tool_use=3.5)}
TASKS = 30
PROPOSED = 10  # the fewest on which the gate compares owners with reviewers
MOST_TOP_UPS = 3
GOLD_TASKS = 2
GOLD_PERCENT = 50  # far above the usual rate, since so small a round would meet too little gold


def run_comparison(demo: Demo) -> tuple[Round, line.Strengths]:
    round, strengths = judge_comparison(demo)
    put_right(demo, gate.run_gate(actor=demo.manager, round_id=round.pk))
    round.refresh_from_db()
    return round, strengths


def judge_comparison(demo: Demo) -> tuple[Round, line.Strengths]:
    careful = demo.honest[:2] + demo.honest[-4:]
    pool = careful + demo.named(CLICKER, ALWAYS_FIVE)
    study = line.add_study(
        demo, pool, name="Head to head", question="Is the new agent better than its rival?", mode=Study.Mode.GSB
    )
    strengths = {line.add_arm(demo, name, version): merits for (name, version), merits in ARMS.items()}
    round = line.open_round(demo, study, list(strengths), TASKS)
    for number in range(PROPOSED):
        assignment = line.propose_and_run(demo, round, careful[number % len(careful)], strengths)
        judge(demo, assignment)
        grading.confirm_grade(actor=demo.manager, task_id=assignment.task_id)
    for _ in range(TASKS - PROPOSED):
        line.import_task(demo, round, strengths)
    _write_gold(demo, round, strengths)
    _work_through(demo, round, pool)
    return round, strengths


def put_right(demo: Demo, refused: GateResult) -> GateResult:
    """The manager acts on what the gate found, not on what the simulation knows."""
    actor, round = demo.manager, refused.round
    for expert_id in (rater["expert"] for rater in refused.raters if rater["flags"]):
        reason = "Read their judgments: the scores have nothing to do with the traces."
        exclusion.exclude_work(actor=actor, expert_id=expert_id, round_id=round.pk, reason=reason)
        studies.remove_from_pool(actor=actor, study_id=round.study_id, expert_id=expert_id)
    result = _finish(demo, round)
    for _ in range(MOST_TOP_UPS):
        asking = [check for check in result.blocking_checks() if check["more_seats"]]
        if asking:
            most = max(asking, key=lambda check: check["more_seats"])
            gate.open_more_seats(actor=actor, result_id=result.pk, check_key=most["key"])
            result = _finish(demo, round)
    return result


def _finish(demo: Demo, round: Round) -> GateResult:
    actor = demo.manager
    _work_through(demo, round, [member.expert for member in round.study.pool.select_related("expert__user")])
    for flag in flags.open_flags(round):
        note = "Read the judgment. It fits the trace."
        flags.decide_flag(actor=actor, flag_id=flag.pk, status=Flag.Status.DISMISSED, note=note)
    closing.close_round(actor=actor, round_id=round.pk, unfinished="drop")
    run_due_jobs()
    return gate.run_gate(actor=actor, round_id=round.pk)


def _write_gold(demo: Demo, round: Round, strengths: line.Strengths) -> None:
    """Gold stands in for a review of its own stack and difficulty, so it takes the round's commonest."""
    kinds = round.tasks.values_list("stack__name", "difficulty").annotate(tasks=Count("pk"))
    for stack, difficulty, _ in kinds.order_by("-tasks", "stack__name", "difficulty")[:GOLD_TASKS]:
        scenario = next(scenario for scenario in demo.scenarios if scenario.stack == stack)
        demo.scenarios.remove(scenario)
        traces = line.simulate_runs(demo, scenario, strengths)
        stories = [demo.stories[trace.pk] for trace in traces.values()]
        task = authoring.write_gold_task(
            actor=demo.manager,
            round_id=round.pk,
            runs=[
                intake.FinishedRun(arm, trace, diff=story.diff, test_output=story.test_output)
                for (arm, trace), story in zip(traces.items(), stories, strict=True)
            ],
            difficulty=difficulty,
            **line.description(demo, scenario),
        )
        answer = [
            Expected(position, dimension.key, level(story.quality[dimension.key]), 1)
            for dimension in authoring.graded_dimensions(task)
            for position, story in enumerate(stories, 1)
        ]
        authoring.make_gold(actor=demo.manager, task_id=task.pk, scores=answer)


def _work_through(demo: Demo, round: Round, pool: list[Expert]) -> None:
    project: dict[str, Any] = {"actor": demo.manager, "project_id": round.project_id}
    rules.set_rates(**project, gold_percent=GOLD_PERCENT)
    line.work_through(demo, round, pool)
    rules.set_rates(**project, gold_percent=CheckRates().gold_percent)
