"""Steps that several tests of the quality checks share."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from core.outbox import run_due_jobs
from qa import rules, spot_checks
from qa.gold import authoring
from qa.references import Expected
from tasks.services import intake
from tasks.services.claims import claim_seat
from tests import factories


def write_gold(round, value=5, **values):
    """Gold that expects this completeness, give or take 1."""
    actor = factories.manager_of(round.project)
    runs = [intake.FinishedRun(pin.arm, factories.make_trace(round.project)) for pin in round.pinned_arms.all()]
    values = {"prompt": "Fix the sum.", "stack": factories.stack(), "difficulty": 2} | values
    task = authoring.write_gold_task(actor=actor, round_id=round.pk, runs=runs, **values)
    scores = [Expected(1, "completeness", value)]
    gold = authoring.make_gold(actor=actor, task_id=task.pk, scores=scores, explanation="The secret answer.")
    run_due_jobs()
    return gold


def set_rates(project, **rates):
    rules.set_rates(actor=factories.manager_of(project), project_id=project.pk, **rates)


def claim(expert):
    return claim_seat(actor=expert.user)


def spot_check(judgment, outcome, comment="Look at step 3.", actor=None):
    actor = actor or factories.manager_of(judgment.task.project)
    check = spot_checks.open_spot_check(actor=actor, judgment_id=judgment.pk)
    check = spot_checks.decide_spot_check(actor=actor, check_id=check.pk, outcome=outcome, comment=comment)
    run_due_jobs()
    return check


def count_queries(request):
    with CaptureQueriesContext(connection) as queries:
        response = request()
    assert response.status_code in (200, 201)
    return sum("SAVEPOINT" not in query["sql"] for query in queries)
