from core.outbox import run_due_jobs
from qa import appeals, flags, rules, spot_checks
from qa.exams import attempts, items
from qa.gate import run_gate
from qa.gold.authoring import promote_task
from qa.models import Appeal, CheckRates, ExamAttempt, ExamItem, Exclusion, Firing, Flag, Gold, Rule, SpotCheck
from tests import factories
from tests.qa.rounds import review
from tests.routes.entries import EXPERTS, MANAGERS, MARKER, Route, Row
from tests.routes.tables.experts import shared


def build(world):
    build_checks(world)
    world.gate_result = run_gate(actor=world.users["manager"], round_id=world.gold.source.round_id)
    items.exam_round()
    world.exam_item = ExamItem.objects.filter(task__purpose="practice").earliest("pk")
    world.attempt = attempts.start_attempt(actor=factories.make_expert(status="exam").user)


def build_checks(world):
    """A round of its own, with gold, a flag, a rejection that the expert appeals, and a rule that fired."""
    actor, project_id = world.users["manager"], world.project.pk
    round = factories.make_round(world.project, name=f"Checked {MARKER}")
    factories.join(world.expert, round)
    settled = factories.make_task(round, prompt=f"Gold {MARKER}")
    for _ in range(2):
        review(settled, factories.make_expert(round))
    world.gold = promote_task(actor=actor, task_id=settled.pk)
    world.rates = rules.set_rates(actor=actor, project_id=project_id, gold_percent=0)

    judgment = review(factories.make_task(round, prompt=f"Rejected {MARKER}"), world.expert)
    flags.raise_flag(round=round, expert_id=world.expert.pk, kind=Flag.Kind.CONSTANT, evidence=MARKER)
    rule = {"measure": "rejected", "condition": "above", "limit": 0, "min_sample": 1, "action": "raise_gold"}
    world.rule = rules.add_rule(actor=actor, project_id=project_id, **rule)
    world.check = spot_checks.open_spot_check(actor=actor, judgment_id=judgment.pk)
    spot_checks.decide_spot_check(actor=actor, check_id=world.check.pk, outcome="rejected", comment=MARKER)
    appeals.appeal_check(actor=world.expert.user, check_id=world.check.pk, reason=MARKER)
    run_due_jobs()


def first(model):
    return Row(lambda w: model.objects.filter(project=w.project).earliest("pk"))


ROUTES = {
    "round_quality": Route({"manager", "auditor"}, lambda w: [w.gate_result.round_id]),
    "run_gate": Route({"manager"}, lambda w: [w.gate_result.round_id], "post"),
    "open_gate_seats": Route({"manager"}, lambda w: [w.gate_result.pk], "post"),
    "waive_checks": Route({"manager"}, lambda w: [w.gate_result.pk]),
    "rule_on_task": Route({"manager", "auditor"}, lambda w: [w.gold.source_id]),
    "gate_policy": Route({"manager", "auditor"}, lambda w: [w.project.pk]),
    "review_queue": Route(MANAGERS),
    "draw_spot_checks": Route(MANAGERS),
    # Managers share the workforce, but each sees the record only in their own projects.
    "scorecard": Route(MANAGERS, lambda w: [w.expert.pk]),
    "exclude_work": Route(MANAGERS, lambda w: [w.expert.pk]),
    "check_judgment": Route({"manager"}, lambda w: [w.check.judgment_id]),
    "gold_candidates": Route(MANAGERS),
    "write_gold": Route(MANAGERS),
    "gold_answer": Route({"manager"}, lambda w: [w.gold.source_id]),
    "add_exam_item": Route(MANAGERS),
    "exam_item_answer": Route(MANAGERS, lambda w: [w.exam_item.pk]),
    "exam_item_trace": Route(MANAGERS, lambda w: [w.exam_item.pk]),
    "exam": Route(EXPERTS),
    "start_exam": Route(EXPERTS, method="post"),
    "practise": Route(EXPERTS, lambda w: [w.exam_item.task_id], "post"),
    "feedback": Route(EXPERTS),
    "appeal_check": Route({"expert"}, lambda w: [w.check.pk]),
}
ROWS = {
    Appeal: Row(lambda w: w.check.appeal),
    CheckRates: Row(lambda w: w.rates),
    ExamAttempt: shared(lambda w: w.attempt),
    ExamItem: shared(lambda w: w.exam_item),
    Exclusion: first(Exclusion),
    Firing: Row(lambda w: w.rule.firings.get()),
    Flag: first(Flag),
    Gold: Row(lambda w: w.gold),
    Rule: Row(lambda w: w.rule),
    SpotCheck: Row(lambda w: w.check),
}
