from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from compliance import grants, projects
from compliance.models import Sensitivity
from core.errors import RuleError
from core.outbox import run_due_jobs
from experts.models import Expert, Tier
from experts.services import profiles
from tasks.eligibility import standing_of
from tasks.models import Assignment, SeatRole, SkipReason
from tasks.queue import Empty, why_nothing
from tasks.services import rounds, studies
from tasks.services.assignments import assign_by_hand, skip_assignment
from tasks.services.claims import claim_seat
from tests import factories
from tests.factories import make_expert, make_round, make_task, with_second_factor
from tests.judging import judge
from tests.queries import queries


def claimed_task(expert):
    assignment = claim_seat(actor=expert.user)
    return assignment and assignment.task


def test_a_claim_leases_a_seat_and_records_why(round, expert):
    task = make_task(round)

    assignment = claim_seat(actor=expert.user)

    assert (assignment.task, assignment.role, assignment.route, assignment.tier) == (task, "reviewer", "claimed", 3)
    assert abs(assignment.lease_expires_at - timezone.now() - timedelta(hours=2)) < timedelta(minutes=1)


def test_a_prompt_without_traces_goes_to_an_owner_with_a_run_for_each_arm(project):
    round = make_round(project, "ranking")
    make_task(round, with_traces=False)

    assignment = claim_seat(actor=make_expert(round).user)

    assert assignment.role == SeatRole.OWNER
    assert {run.arm_id for run in assignment.runs.all()} == {pin.arm_id for pin in round.pinned_arms.all()}


def test_the_order_of_arms_and_of_sides_is_drawn(project):
    round = make_round(project, "gsb", reviewers=1, max_share_percent=100)
    expert = make_expert(round, capacity=40)
    for _ in range(10):
        make_task(round, with_traces=False)
        make_task(round)

    owned = [claim_seat(actor=expert.user, role="owner") for _ in range(10)]
    reviews = [claim_seat(actor=expert.user, role="reviewer") for _ in range(10)]

    assert len({assignment.runs.get(position=1).arm_id for assignment in owned}) == 2
    assert {a.side_order.index(1) < a.side_order.index(2) for a in reviews} == {True, False}


def _set(expert, **values):
    Expert.objects.filter(pk=expert.pk).update(**values)


OBSTACLES = {
    "is below tier 2": lambda expert, round, manager: expert.tiers.update(level=1),
    "is below tier 2 in Python": lambda expert, round, manager: expert.tiers.update(stack=factories.stack("Go")),
    "is not working": lambda expert, round, manager: _set(expert, status="suspended"),
    "has no grant": lambda expert, round, manager: grants.revoke_grant(
        actor=manager, grant_id=expert.user.grants.get().pk
    ),
    "lacks the clearance": lambda expert, round, manager: projects.update_project(
        actor=with_second_factor(manager), project_id=round.project_id, sensitivity=Sensitivity.CONFIDENTIAL
    ),
    "has not set up two-factor": lambda expert, round, manager: (
        profiles.update_expert(actor=manager, expert_id=expert.pk, clearance=Sensitivity.CONFIDENTIAL),
        OBSTACLES["lacks the clearance"](expert, round, manager),
    ),
    "has declared a conflict": lambda expert, round, manager: expert.conflicts.add(round.project.client),
    "has not signed": lambda expert, round, manager: projects.publish_nda(
        actor=manager, project_id=round.project_id, text="New terms."
    ),
    "has reached the quota": lambda expert, round, manager: studies.add_to_pool(
        actor=manager, study_id=round.study_id, expert_ids=[expert.pk], quota=0
    ),
    "is not in the study's pool": lambda expert, round, manager: expert.pools.all().delete(),
}


@pytest.mark.parametrize("reason", OBSTACLES)
def test_a_claim_and_a_manager_obey_the_same_rules(reason, manager, round, expert):
    task = make_task(round)
    OBSTACLES[reason](expert, round, manager)

    assert claim_seat(actor=expert.user) is None
    with pytest.raises(RuleError, match=reason):
        assign_by_hand(actor=manager, task_id=task.pk, expert_id=expert.pk)


def test_an_expired_tier_qualifies_for_nothing(round, expert):
    make_task(round)
    Tier.objects.update(expires_at=timezone.now())

    assert claim_seat(actor=expert.user) is None


@pytest.mark.parametrize(
    ("values", "message"), [({"capacity": 1}, "capacity"), ({"away_until": "2999-01-01"}, "away")], ids=str
)
def test_someone_full_or_away_is_refused(values, message, manager, round, expert):
    make_task(round)
    second = make_task(round)
    claim_seat(actor=expert.user)
    _set(expert, **values)

    with pytest.raises(RuleError, match=message):
        claim_seat(actor=expert.user)
    with pytest.raises(RuleError, match=message):
        assign_by_hand(actor=manager, task_id=second.pk, expert_id=expert.pk)


def test_nobody_takes_more_than_their_share_of_a_round(project):
    round = make_round(project, reviewers=1, max_share_percent=25, target_tasks=4)  # of 8 seats
    expert = make_expert(round)
    for _ in range(4):
        make_task(round)

    assert [claim_seat(actor=expert.user) is not None for _ in range(3)] == [True, True, False]
    assert why_nothing(expert) == Empty.CAP_REACHED


def test_priority_comes_first_then_the_deadline_then_started_tasks(manager, project, round, expert):
    _set(expert, capacity=9)
    sooner = make_round(project)
    rounds.update_round(actor=manager, round_id=sooner.pk, deadline=timezone.now() + timedelta(days=1))
    factories.join(expert, sooner)
    unstarted, started = make_task(round, with_traces=False), make_task(round)
    due_soon, urgent = make_task(sooner, with_traces=False), make_task(round, with_traces=False, priority=1)

    assert [claimed_task(expert) for _ in range(5)] == [urgent, due_soon, started, unstarted, None]


def test_nobody_gets_two_seats_on_a_task_or_reviews_their_own(manager, project):
    round = make_round(project, reviewers=2)
    owner, reviewer = make_expert(round), make_expert(round)
    task = make_task(round, with_traces=False)
    judge(claim_seat(actor=owner.user))

    assert claimed_task(owner) is None
    assert [claimed_task(reviewer), claimed_task(reviewer)] == [task, None]
    for expert in (owner, reviewer):
        with pytest.raises(RuleError, match="already had a part"):
            assign_by_hand(actor=manager, task_id=task.pk, expert_id=expert.pk)


def test_a_returned_seat_reaches_an_expert_who_had_passed_it(round, expert, colleague):
    first, second = make_task(round), make_task(round)
    skipped = claim_seat(actor=colleague.user)
    assert claimed_task(expert) == second

    skip_assignment(actor=colleague.user, assignment_id=skipped.pk, reason=SkipReason.UNFAMILIAR)

    assert claimed_task(colleague) is None
    assert claimed_task(expert) == first
    assert standing_of(round, colleague).seats_taken == 0


def test_assigning_by_hand_names_the_manager_and_writes_to_the_expert(manager, round, expert, settings, mailoutbox):
    task = make_task(round)
    settings.HAS_MAIL_SERVER = True

    assignment = assign_by_hand(actor=manager, task_id=task.pk, expert_id=expert.pk)
    run_due_jobs()

    assert (assignment.route, assignment.assigned_by) == (Assignment.Route.BY_HAND, manager)
    assert [letter.to for letter in mailoutbox] == [[expert.user.email]]
    assert str(assignment.pk) in mailoutbox[0].body


def test_an_empty_queue_says_which_kind_it_is(round, expert, colleague):
    assert why_nothing(expert) == Empty.FINISHED
    make_task(round)
    claim_seat(actor=colleague.user)
    assert why_nothing(expert) == Empty.HELD_BY_OTHERS
    make_task(round, difficulty=5)
    assert why_nothing(expert) == Empty.NOT_QUALIFIED


@pytest.mark.parametrize("with_traces", [True, False], ids=["review", "ownership"])
def test_a_claim_over_the_api_takes_at_most_twelve_queries(with_traces, project):
    round = make_round(project, "ranking")
    script = factories.api_for(make_expert(round).user)
    for difficulty in (1, 2, 3):
        make_task(round, with_traces=with_traces, difficulty=difficulty)

    for _ in range(2):
        with queries() as found:
            assert script.post(reverse("api_claim"), {}, "application/json").status_code == 201
        assert len(found) <= 12, found
