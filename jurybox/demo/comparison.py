"""A Good/Same/Bad round whose pool holds a random clicker, an always-five rater and a harsh one."""

from core.outbox import run_due_jobs
from jurybox.demo import line
from jurybox.demo.judging import judge
from jurybox.demo.simulation import strength
from jurybox.demo.world import ALWAYS_FIVE, CLICKER, Demo
from tasks.models import Round, Study
from tasks.services import closing, grading

TASKS = 30
PROPOSED = 6


def run_comparison(demo: Demo) -> tuple[Round, line.Strengths]:
    careful = demo.honest[:2] + demo.honest[-4:]
    pool = careful + demo.named(CLICKER, ALWAYS_FIVE)
    study = line.add_study(
        demo, pool, name="Head to head", question="Is the new agent better than its rival?", mode=Study.Mode.GSB
    )
    strengths = {
        line.add_arm(demo, "Quarry", "2.0"): strength(3.7, tool_use=3.2),
        line.add_arm(demo, "Lantern", "4"): strength(3.1, tool_use=3.5),
    }
    round = line.open_round(demo, study, list(strengths), TASKS)
    for expert in careful[:PROPOSED]:
        assignment = line.propose_and_run(demo, round, expert, strengths)
        judge(demo, assignment)
        grading.confirm_grade(actor=demo.manager, task_id=assignment.task_id)
    for _ in range(TASKS - PROPOSED):
        line.import_task(demo, round, strengths)
    line.work_through(demo, round, pool)
    round = closing.close_round(actor=demo.manager, round_id=round.pk, unfinished="drop")
    run_due_jobs()
    return round, strengths
