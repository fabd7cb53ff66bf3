"""An open round that fills the review queue: flags, spot checks, an appeal, a pause and suspect gold."""

from compliance.models import Role, User
from core.outbox import run_due_jobs
from experts import services as experts
from experts.models import Expert
from jurybox.demo import line
from jurybox.demo.judging import judge
from jurybox.demo.simulation import Rater, level, strength
from jurybox.demo.world import ALWAYS_FIVE, SIMULATED, Demo, address_of
from qa import appeals, rules, spot_checks
from qa.exams.attempts import start_attempt
from qa.gold import authoring
from qa.models import CheckRates, Rule, SpotCheck
from qa.references import Expected
from scoring.form import form_of
from scoring.judgments import submit_judgment
from scoring.models import Judgment
from tasks.models import Round, Study, Task
from tasks.services import assignments, claims

Outcome = SpotCheck.Outcome
TASKS = 6


def run_checks(demo: Demo) -> None:
    # A second manager makes the spot checks, so that the visitor is free to deny the appeal.
    demo.add_member("Other manager", "Quinn Holly", "manager2@example.com", Role.MANAGER)
    checker, hasty = User.objects.get(email=demo.sign_ins["Other manager"]), demo.experts[ALWAYS_FIVE]
    careful = demo.honest[:6]
    study = line.add_study(
        demo,
        [*careful, hasty, demo.visitor],
        name="Nightly build",
        question="How good is the nightly build?",
        mode=Study.Mode.SINGLE,
    )
    arm = line.add_arm(demo, "Nightjar", "0.9")
    round = line.open_round(demo, study, [arm], TASKS + 4)
    demo.scenarios.sort(key=lambda scenario: scenario.stack == "Python")  # gold hides among tasks of its own kind
    first, second, *rest = [line.import_task(demo, round, {arm: strength(3.4)}, hardness=0.1) for _ in range(TASKS)]

    def review(task: Task, expert: Expert, seconds: int | None = None) -> Judgment:
        return judge(demo, assignments.assign_by_hand(actor=checker, task_id=task.pk, expert_id=expert.pk), seconds)

    def check(judgment: Judgment, outcome: Outcome, comment: str) -> SpotCheck:
        opened = spot_checks.open_spot_check(actor=checker, judgment_id=judgment.pk)
        return spot_checks.decide_spot_check(actor=checker, check_id=opened.pk, outcome=outcome, comment=comment)

    for task in (first, second):
        for expert in careful[:2]:
            review(task, expert)
    demo.raters[demo.visitor.pk] = Rater()
    check(review(rest[0], demo.visitor), Outcome.ACCEPTED, "Clear reasons, and the cited steps bear them out.")
    check(review(rest[1], demo.visitor), Outcome.REWORK, "Read the last test run again, and say whether it passed.")
    del demo.raters[demo.visitor.pk]

    pause = {"measure": Rule.Measure.REJECTED, "condition": Rule.Condition.ABOVE, "action": Rule.Action.PAUSE}
    rules.add_rule(actor=checker, project_id=demo.project.pk, limit=90, min_sample=2, **pause)
    rushed = [review(task, hasty, seconds) for task, seconds in zip(rest, [6, 4, 7], strict=False)]
    run_due_jobs()
    rejected = [
        check(judgment, Outcome.REJECTED, "It took seconds, and no reason is about this trace.")
        for judgment in rushed[:2]
    ]
    appeals.appeal_check(actor=hasty.user, check_id=rejected[0].pk, reason="I had read the trace in another tab.")
    spot_checks.draw_spot_checks(actor=checker, round_id=round.pk, count=2)
    _meet_wrong_gold(demo, round, first, careful[2:])
    authoring.make_gold(actor=checker, task_id=second.pk, scores=_true_scores(demo, second))
    _sit_exam(demo)


def _true_scores(demo: Demo, task: Task) -> list[Expected]:
    quality = demo.stories[task.runs.values_list("trace", flat=True).get()].quality
    return [
        Expected(1, dimension.key, level(quality[dimension.key])) for dimension in authoring.graded_dimensions(task)
    ]


def _meet_wrong_gold(demo: Demo, round: Round, task: Task, careful: list[Expert]) -> None:
    wrong = [Expected(1, score.dimension, 1 if score.value > 2 else 5) for score in _true_scores(demo, task)]
    authoring.make_gold(
        actor=demo.manager, task_id=task.pk, scores=wrong, explanation="Entered wrongly on purpose, for the demo."
    )
    rules.set_rates(actor=demo.manager, project_id=demo.project.pk, gold_percent=100)
    for expert in careful:
        run_due_jobs()
        if assignment := claims.claim_seat(actor=expert.user, round_id=round.pk):
            judge(demo, assignment)
    rules.set_rates(actor=demo.manager, project_id=demo.project.pk, gold_percent=CheckRates().gold_percent)


def _sit_exam(demo: Demo) -> None:
    """An applicant who gives everything a 4, and so does not pass."""
    name = "Nico Sorrel"
    applicant = experts.invite_expert(actor=demo.manager, email=address_of(name), name=name, status=Expert.Status.EXAM)
    user = demo.accept(applicant.user)
    for entry in start_attempt(actor=user).entries.all():
        scores = {dimension.key: {"value": 4} for dimension in form_of(entry.assignment).dimensions}
        answers = {"runs": {"A": {"scores": scores, "reason": f"The summary sounds right. {SIMULATED}"}}}
        submit_judgment(actor=user, assignment_id=entry.assignment_id, answers=answers)
