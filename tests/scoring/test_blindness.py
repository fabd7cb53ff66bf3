"""Nothing sent to a reviewer holds an arm's identity, another judgment, the owner's name or a sign of gold."""

import re

from django.urls import reverse

from core.outbox import run_due_jobs
from qa.gold.authoring import make_gold
from qa.references import Expected
from scoring.judgments import request_rework
from tasks.models import Task
from tasks.services import runs, seats
from tasks.services.claims import claim_seat
from tests.factories import api_for, browser_for, make_expert, make_round, make_task, make_trace
from tests.judging import judge

PARTS = ["steps", "outline", "files", "diff", "page", "body&step=6", "search&text=done"]


def everything_sent(assignment, sides):
    browser, script = browser_for(assignment.expert.user), api_for(assignment.expert.user)
    pages = [reverse(name, args=[assignment.pk]) for name in ("workbench", "workbench_draft")]
    pages += [f"{reverse('workbench_trace', args=[assignment.pk, s])}?part={part}" for s in sides for part in PARTS]
    responses = [browser.get(path) for path in pages]
    responses += [script.get(reverse(name, args=[assignment.pk])) for name in ("api_judgment_form", "api_draft")]
    assert {response.status_code for response in responses} == {200}
    return "\n".join(response.text for response in responses)


def test_a_reviewer_of_an_anchored_task_learns_of_no_arm_owner_or_other_judgment(project, manager):
    round = make_round(project, anchor=True, anchor_percent=100, reviewers=2)
    owner, arms = make_expert(round, name="Zebedee Quill"), list(project.arms.all())
    names = [owner.user.name, *(name for a in arms for name in (a.name, a.model, a.codename))]
    telling = f"Done by {', '.join(names)}."
    make_task(round, with_traces=False, prompt=telling, acceptance_criteria=telling)
    ownership = claim_seat(actor=owner.user)
    for run in ownership.runs.all():
        runs.use_trace(run, make_trace(project, answer=telling, models=[run.arm.model]), owner.user)
        ending = {"outcome": "completed", "note": telling, "diff": f"+{telling}", "test_output": telling}
        runs.end_run(actor=owner.user, assignment_id=ownership.pk, position=run.position, **ending)
    sent_to_owner = everything_sent(ownership, "AB")
    judge(ownership, reason="EARLIER-ANSWER", comment="EARLIER-ANSWER")
    first, second = (claim_seat(actor=make_expert(round).user) for _ in range(2))
    judge(first, reason="EARLIER-ANSWER")

    sent = everything_sent(second, "AB")
    judgment = judge(second)
    sent += everything_sent(second, "AB")
    request_rework(actor=manager, judgment_id=judgment.pk, comment=telling)
    sent += everything_sent(second, "AB")

    assert all(name in sent_to_owner for name in names)
    assert "Done by" in sent and "Both good" in sent
    assert [word for word in [*names, "EARLIER-ANSWER", "anchor", "fluidity"] if word.lower() in sent.lower()] == []
    assert judgment.is_blind and judgment.run_answers.count() == 2


def test_gold_is_sent_exactly_as_ordinary_work_is(project, manager):
    round = make_round(project, reviewers=1)
    source = make_task(round, prompt="Fix the sum.")
    ordinary = claim_seat(actor=make_expert(round).user)

    def without_ids_and_times(assignment):
        sent = everything_sent(assignment, "A").replace(str(assignment.pk), "ID")
        return re.sub(r'"(\w{64}|[0-9a-f]{12}|\d{4}-\d\d-\d\dT[^"]+)"|Submitted [^<]+', "", sent)

    as_work = [without_ids_and_times(ordinary)]
    judge(ordinary, reason="The same reason.")
    as_work.append(without_ids_and_times(ordinary))
    make_gold(actor=manager, task_id=source.pk, scores=[Expected(1, "context", 5)], explanation="The answer.")
    run_due_jobs()
    expert = make_expert(round)
    gold = seats.seat_directly(round.tasks.get(purpose=Task.Purpose.GOLD), expert, actor=expert.user)

    as_gold = [without_ids_and_times(gold)]
    judge(gold, reason="The same reason.")
    as_gold.append(without_ids_and_times(gold))

    assert as_gold == as_work
