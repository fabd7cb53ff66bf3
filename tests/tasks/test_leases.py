import pytest
from django.db import IntegrityError, transaction

from compliance import grants
from core.errors import RuleError
from core.outbox import run_due_jobs
from experts.models import Expert
from scoring.models import Judgment
from tasks.models import Assignment, Seat, SkipReason, Task
from tasks.services import closing, studies
from tasks.services.assignments import skip_assignment, take_back
from tasks.services.claims import claim_seat
from tests import factories
from tests.judging import judge

Status = Assignment.Status


@pytest.fixture
def held(round, expert):
    factories.make_task(round)
    return claim_seat(actor=expert.user)


def test_an_expired_lease_returns_its_seat(held, colleague, expire):
    assert claim_seat(actor=colleague.user) is None

    expire(held)

    assert held.status == Status.EXPIRED
    assert claim_seat(actor=colleague.user).seat == held.seat


def test_a_late_submit_counts_while_its_seat_is_free(held, expire):
    expire(held)

    judge(held)

    assert held.status == Status.COUNTED
    assert Seat.objects.get(pk=held.seat_id).state == Seat.State.DONE


@pytest.mark.parametrize("change", ["seat taken", "round closed", "tier lost"])
def test_a_late_submit_is_otherwise_stored_but_not_counted(change, manager, round, held, colleague, expire):
    expire(held)
    if change == "seat taken":
        claim_seat(actor=colleague.user)
    elif change == "round closed":
        closing.close_round(actor=manager, round_id=round.pk, unfinished="drop")
    else:
        held.expert.tiers.update(level=1)

    judge(held)

    assert held.status == Status.LATE
    assert Judgment.objects.filter(assignment=held).count() == 1


def test_an_author_keeps_their_seat_until_the_deadline_and_it_passes_to_nobody(round, expert, colleague, expire):
    assignment = factories.propose(expert, round).assignments.get()
    assert assignment.lease_expires_at == round.deadline

    expire(assignment)

    assert claim_seat(actor=colleague.user) is None


def test_an_author_who_gives_up_drops_the_task(manager, round, expert):
    assignment = factories.propose(expert, round).assignments.get()
    with pytest.raises(RuleError, match="passes to nobody"):
        take_back(actor=manager, assignment_id=assignment.pk, reason="Too slow.")

    skip_assignment(actor=expert.user, assignment_id=assignment.pk, reason=SkipReason.NO_TIME)

    assert Task.objects.get().station == Task.Station.DROPPED


def test_skipping_takes_a_reason_and_happens_once(held, expert):
    with pytest.raises(RuleError, match="Say why"):
        skip_assignment(actor=expert.user, assignment_id=held.pk, reason="")

    skip_assignment(actor=expert.user, assignment_id=held.pk, reason=SkipReason.BROKEN, note="The trace is empty.")

    held.refresh_from_db()
    assert (held.status, held.skip_reason, held.note) == (Status.SKIPPED, "broken", "The trace is empty.")
    assert factories.browser_for(expert.user).get(f"/expert/assignments/{held.pk}/skip/").status_code == 404


@pytest.mark.parametrize("how", ["taken back", "out of the pool", "grant revoked"])
def test_a_manager_can_get_a_seat_back(how, manager, round, held, expert, colleague):
    if how == "taken back":
        take_back(actor=manager, assignment_id=held.pk, reason="It is urgent.")
    elif how == "out of the pool":
        studies.remove_from_pool(actor=manager, study_id=round.study_id, expert_id=expert.pk)
    else:
        grants.revoke_grant(actor=manager, grant_id=expert.user.grants.get().pk)
    run_due_jobs()

    assert claim_seat(actor=colleague.user).seat == held.seat


def test_the_database_refuses_two_experts_in_a_seat_and_two_seats_for_an_expert(held, colleague):
    spare = Seat.objects.create(task=held.task, role=held.role)
    for seat, expert in [(held.seat, colleague), (spare, Expert.objects.get(pk=held.expert_id))]:
        with pytest.raises(IntegrityError), transaction.atomic():
            Assignment.objects.create(seat=seat, task=held.task, expert=expert, lease_expires_at=held.lease_expires_at)
