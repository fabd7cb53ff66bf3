"""A small team gets from an empty installation to settled tasks, with no tier, grade or reviewer."""

import pytest
from django.urls import reverse

from compliance import projects
from compliance.models import Project
from core.errors import RuleError
from experts.models import Expert
from experts.services import admission
from tasks import attention
from tasks.models import Round, Task
from tasks.services import claims, grading, proposals, studies
from tests.factories import (
    EASY,
    browser_for,
    join,
    make_expert,
    make_round,
    make_task,
    propose,
    stack,
    with_second_factor,
)
from tests.judging import end_runs, judge

pytestmark = pytest.mark.slow

PAGE = "/admin/set-up/shadow-test/"
HARDEST = dict.fromkeys(EASY, 2)


@pytest.fixture
def manager(manager):
    return with_second_factor(manager)  # the project is confidential


def post(manager, **changes):
    values = {
        "client": "Acme",
        "project": "Billing",
        "sensitivity": 2,
        "name": "Which agent",
        "agent1-name": "Atlas",
        "agent2-name": "Birch",
        "team": "ann@example.com",
        "target_tasks": 5,
        "deadline": "2099-01-01T12:00",
    }
    return browser_for(manager).post(PAGE, values | changes, follow=True)


def sign_in(round, email):
    user = with_second_factor(Expert.objects.get(user__email=email).user)
    admission.sign_admission_nda(actor=user, version=1, signed_name="Signed")
    projects.sign_nda(actor=user, project_id=round.project_id, version=1, signed_name="Signed")
    return Expert.objects.get(user=user)


def finish(assignment):
    end_runs(assignment)
    judge(assignment)


def test_one_newcomer_settles_every_task_with_no_manager_in_between(manager):
    board = post(manager).text
    round = Round.objects.get(study__is_shadow_test=True)
    assert "/invit" in board and "ann@example.com" in board
    ann = sign_in(round, "ann@example.com")

    for _ in range(4):
        task = propose(ann, round, checklist=HARDEST)
        assert not any(line.number for line in attention.waiting_counts(manager))
        finish(task.assignments.get())
    make_task(round, with_traces=False, difficulty=5)
    claimed = claims.claim_seat(actor=ann.user)
    finish(claimed)

    assert [task.station for task in round.tasks.all()] == [Task.Station.SETTLED] * 5
    assert {run.arm.codename for run in claimed.runs.all()} == {"Atlas", "Birch"}
    assert not ann.tiers.exists() and {a.tier for a in ann.assignments.all()} == {None}
    assert "All settled: close it".lower() in browser_for(manager).get(reverse("round_board", args=[round.pk])).text


def test_a_colleague_without_a_tier_reviews_three_agents(manager):
    team = '"Lee, Ann" <Ann@example.com>; Bo Ray <bo@example.com>\r\nbo@example.com'
    post(manager, team=team, is_reviewed="on", **{"agent3-name": "Cedar"})
    round = Round.objects.get(study__is_shadow_test=True)
    ann, bo = sign_in(round, "ann@example.com"), sign_in(round, "bo@example.com")
    task = propose(ann, round)
    finish(task.assignments.get())

    judge(claims.claim_seat(actor=bo.user))

    assert (round.study.mode, round.study.pool.count()) == ("ranking", 2)
    assert task.verdicts.get().is_reviewed


def test_a_task_that_was_sent_back_settles_once_it_is_revised(manager):
    post(manager)
    round = Round.objects.get(study__is_shadow_test=True)
    ann = sign_in(round, "ann@example.com")
    task = propose(ann, round)
    grading.send_back(actor=manager, task_id=task.pk, reason="Add criteria.")
    finish(task.assignments.get())
    assert Task.objects.get(pk=task.pk).station == Task.Station.GRADING

    values = {"prompt": task.prompt, "stack": stack(), "code_source": "Ours", "rights": "evaluation"}
    proposals.revise_task(actor=ann.user, task_id=task.pk, checklist=EASY, **values)

    assert Task.objects.get(pk=task.pk).station == Task.Station.REVIEWING


def test_the_waiver_of_tiers_ends_at_the_shadow_test(project):
    shadow, usual = make_round(project, "gsb", is_shadow_test=True), make_round(project)
    member = make_expert(shadow, tier=None)
    join(member, usual)
    make_task(usual, difficulty=1)

    assert claims.claim_seat(actor=member.user) is None
    with pytest.raises(RuleError, match="below tier"):
        propose(member, usual)
    with pytest.raises(RuleError, match="cannot change"):
        studies.update_study(actor=project.grants.first().user, study_id=usual.study_id, is_shadow_test=True)
    with pytest.raises(RuleError, match="two or three arms"):
        make_round(project, "single", is_shadow_test=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"team": "ann"}, "is not an e-mail address"),
        ({"team": ", ;"}, "Name at least one person"),
        ({"is_reviewed": "on"}, "takes a second person"),
        ({"agent2-name": "ATLAS"}, "a name of its own"),
        ({"agent3-model": "m"}, "missing or not valid"),
        ({"deadline": "2001-01-01T12:00"}, "deadline has passed"),
        ({"team": "{me}"}, "holds no other role"),
        ({"client_email": "ann@example.com"}, "holds no other role"),
        ({"team": "{suspended}"}, "status: suspended"),
        ({"team": "{uncleared}"}, "lacks the clearance"),
    ],
)
def test_a_set_up_that_could_not_work_is_refused_whole(manager, changes, message):
    people = {"me": manager, "suspended": make_expert(status="suspended").user, "uncleared": make_expert().user}
    emails = {name: user.email for name, user in people.items()}

    page = post(manager, **{name: value.format(**emails) for name, value in changes.items()})

    assert message in page.text
    assert not Project.objects.filter(name="Billing").exists() and Expert.objects.count() == 2
