import pytest

from compliance.models import Project
from core.errors import RuleError
from core.outbox import run_due_jobs
from qa import exclusion
from qa.models import Flag, Verdict
from scoring.models import Judgment
from tasks.services.closing import close_round
from tasks.services.rounds import mark_released, reopen_round
from tests import factories
from tests.judging import judge
from tests.qa.checks.steps import claim, spot_check
from tests.qa.rounds import owned_task, pool, review


@pytest.fixture
def careless(round):
    return factories.make_expert(round)


@pytest.fixture
def task(round, careless):
    task = factories.make_task(round)
    review(task, factories.make_expert(round), 3)
    review(task, careless, 4, active_seconds=1)
    assert task.station == "settled"
    return task


def exclude(manager, expert, **where):
    made = exclusion.exclude_work(actor=manager, expert_id=expert.pk, reason="Clicks at random.", **where)
    run_due_jobs()
    return made


def verdict_values(task):
    verdict = Verdict.objects.current().filter(task=task).first()
    return verdict and {value for scores in verdict.scores.values() for value in scores.values()}


def release(round, manager):
    mark_released(close_round(actor=manager, round_id=round.pk))
    run_due_jobs()


def corrections():
    return exclusion.corrections_due(Project.objects.all()).count()


def test_exclusion_reopens_the_seat_and_the_verdict_is_made_again(round, task, careless, manager):
    assert verdict_values(task) == {3.5}
    close_round(actor=manager, round_id=round.pk)

    exclude(manager, careless, round_id=round.pk)

    round.refresh_from_db()
    assert round.status == "open" and verdict_values(task) is None
    assert Flag.objects.get().status == "confirmed"
    assert careless.earnings.count() == 1 and Judgment.objects.filter(expert=careless).exists()
    assert claim(careless) is None
    judge(claim(factories.make_expert(round)), 3)
    assert verdict_values(task) == {3}
    with pytest.raises(RuleError, match="no counted work"):
        exclude(manager, careless, round_id=round.pk)


def test_excluded_owner_leaves_the_runs_and_a_reviewer_takes_the_place(round, careless, manager):
    task = owned_task(round, careless, 5)
    exclude(manager, careless, round_id=round.pk)

    for expert in pool(round, 3):
        judge(claim(expert), 2)

    assert task.runs.filter(is_counted=True).count() == 1 and verdict_values(task) == {2}


def test_exclusion_covers_the_projects_rounds_and_no_others(round, task, careless, project, manager):
    second, elsewhere = factories.make_round(project), factories.make_round(factories.make_project(manager))
    for other in (second, elsewhere):
        factories.join(careless, other)
        review(factories.make_task(other), careless)

    made = exclude(manager, careless, project_id=project.pk)

    assert [row.round for row in made] == [round, second]
    assert Judgment.objects.counted().get(expert=careless).task.round == elsewhere


@pytest.mark.parametrize("way", ["exclusion", "rejection"])
def test_released_round_is_only_marked_until_it_is_reopened(round, task, careless, manager, way):
    release(round, manager)
    if way == "exclusion":
        exclude(manager, careless, round_id=round.pk)
    else:
        spot_check(Judgment.objects.get(expert=careless), "rejected")
    round.refresh_from_db()
    assert round.status == "released" and verdict_values(task) == {3.5} and Judgment.objects.counted().count() == 2
    assert corrections() == 1

    reopen_round(actor=manager, round_id=round.pk, reason="To correct the release.")
    run_due_jobs()
    assert verdict_values(task) is None and corrections() == 1

    judge(claim(factories.make_expert(round)), 3)
    release(round, manager)
    assert corrections() == 0
