"""Rounds that are left open, so that the visitor finds something to do in each role and mode."""

from core.outbox import run_due_jobs
from jurybox.demo import line
from jurybox.demo.judging import judge
from jurybox.demo.simulation import Rater, strength
from jurybox.demo.world import Demo
from tasks.models import Category, Round, SeatRole, Study
from tasks.services import claims, rounds


def _dispute(demo: Demo, round: Round, strengths: line.Strengths) -> None:
    """Reviewers who cannot agree, so that the task goes to an adjudicator."""
    task = line.import_task(demo, round, strengths)
    pool = [member.expert for member in round.study.pool.exclude(expert=demo.visitor).order_by("-pk")]
    usual = dict(demo.raters)
    for expert, severity in zip(pool, [2, -2, 2, -2], strict=False):
        demo.raters[expert.pk] = Rater(severity)
        if assignment := claims.claim_seat(actor=expert.user, round_id=task.round_id, role=SeatRole.REVIEWER):
            judge(demo, assignment)
        run_due_jobs()
    demo.raters = usual


def open_comparison(demo: Demo, study: Study, strengths: line.Strengths) -> Round:
    line.join(demo, study, [demo.visitor])
    round = line.open_round(demo, study, list(strengths), 12)
    rounds.set_target(actor=demo.manager, round_id=round.pk, count=4, stack=demo.stacks["Go"])
    rounds.set_target(actor=demo.manager, round_id=round.pk, count=3, category=Category.REFACTOR)
    for _ in range(3):
        line.import_task(demo, round, strengths)
    line.import_task(demo, round, {})
    for expert in demo.honest[:2]:
        judge(demo, line.propose_and_run(demo, round, expert, strengths))
    line.propose_and_run(demo, round, demo.visitor, strengths)
    return round


def open_ranking(demo: Demo) -> Round:
    pool = demo.honest[2:8]
    study = line.add_study(
        demo,
        [*pool, demo.visitor],
        name="Three-way ranking",
        question="Which of three agents do engineers prefer?",
        mode=Study.Mode.RANKING,
    )
    merits = {"Beacon": 3.9, "Harbour": 3.4, "Meadow": 2.9}
    strengths = {line.add_arm(demo, name, "1"): strength(merit) for name, merit in merits.items()}
    round = line.open_round(demo, study, list(strengths), 10)
    for _ in range(6):
        line.import_task(demo, round, strengths)
    line.work_through(demo, round, pool)
    _dispute(demo, round, strengths)
    for _ in range(2):
        line.import_task(demo, round, strengths)
    return round


def open_single(demo: Demo, last: Round) -> Round:
    line.join(demo, last.study, [demo.visitor])
    candidate, anchor = (pin.arm for pin in last.pinned_arms.all())
    round = line.open_round(demo, last.study, [candidate], 10, anchor)
    for _ in range(2):
        line.import_task(demo, round, {candidate: strength(3.5)})
    line.import_task(demo, round, {})
    return round
