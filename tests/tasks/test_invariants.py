"""Any sequence of claims, skips, expiries, suspensions and submits keeps access, seats and independence."""

from collections import Counter
from contextlib import suppress

import pytest
from django.db import transaction
from django.http import Http404
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from core.errors import RuleError
from core.outbox import run_due_jobs
from experts.models import Expert
from experts.services import admission
from tasks.access import visible_assignments
from tasks.models import Assignment, Seat, SkipReason, Task, Workload
from tasks.services import assignments, grading
from tasks.services.claims import claim_seat
from tests import factories
from tests.judging import judge

REFUSALS = (RuleError, Http404)
someone, something = st.integers(0, 4), st.integers(0, 50)


class Line(RuleBasedStateMachine):
    manager = round = None
    experts = ()  # the last has no part in the project
    reached = Counter()

    def __init__(self):
        super().__init__()
        self.savepoint, self.suspended, self.made = transaction.savepoint(), set(), list(Assignment.objects.all())

    def teardown(self):
        self.reached.update(Assignment.objects.values_list("status", flat=True))
        transaction.savepoint_rollback(self.savepoint)

    def pick(self, number):
        return Assignment.objects.get(pk=self.made[-1 - number % len(self.made)].pk)

    @rule(who=someone)
    def claim(self, who):
        with suppress(RuleError):
            if assignment := claim_seat(actor=self.experts[who].user):
                assert who != 4 and who not in self.suspended
                self.made.append(assignment)

    @rule(who=someone, task=something)
    def assign(self, who, task):
        tasks = list(Task.objects.order_by("pk").values_list("pk", flat=True))
        with suppress(RuleError):
            values = {"task_id": tasks[task % len(tasks)], "expert_id": self.experts[who].pk}
            self.made.append(assignments.assign_by_hand(actor=self.manager, **values))
            assert who != 4 and who not in self.suspended

    @rule(which=something)
    def skip(self, which):
        held = self.pick(which)
        with suppress(*REFUSALS):
            assignments.skip_assignment(actor=held.expert.user, assignment_id=held.pk, reason=SkipReason.NO_TIME)

    @rule(which=something)
    def expire(self, which):
        Assignment.objects.filter(pk=self.pick(which).pk).update(lease_expires_at=timezone.now())
        assignments.expire_leases()

    @rule(which=something, score=st.sampled_from([2, 5]))
    def submit(self, which, score):
        with suppress(*REFUSALS):
            judge(self.pick(which), score)

    @precondition(lambda self: len(self.suspended) < 2)
    @rule(who=st.integers(0, 3))
    def suspend(self, who):
        if who not in self.suspended:
            self.move(who, Expert.Status.SUSPENDED)
            self.suspended.add(who)

    @precondition(lambda self: self.suspended)
    @rule()
    def reinstate(self):
        self.move(self.suspended.pop(), Expert.Status.ACTIVE)

    def move(self, who, status):
        admission.move_expert(actor=self.manager, expert_id=self.experts[who].pk, status=status, reason="A test.")
        run_due_jobs()

    @invariant()
    def the_barred_see_and_hold_nothing(self):
        for expert in (self.experts[who] for who in [*self.suspended, 4]):
            assert not visible_assignments(expert.user).exists()
            assert not expert.assignments.filter(status="held").exists()

    @invariant()
    def seats_are_never_overfilled(self):
        filling = list(Assignment.objects.filter(status__in=Assignment.FILLING))
        assert len({(a.task_id, a.expert_id) for a in filling}) == len(filling)
        states = {a.seat_id: "taken" if a.status == "held" else "done" for a in filling}
        assert len(states) == len(filling)
        assert dict(Seat.objects.filter(state__in=["taken", "done"]).values_list("pk", "state")) == states
        counters = Workload.objects.filter(seats__gt=0).values_list("expert", "seats")
        assert dict(counters) == Counter(a.expert_id for a in filling)

    @invariant()
    def nobody_checks_their_own_work(self):
        roles = set(Assignment.objects.values_list("task", "expert", "role"))
        assert len({(task, expert) for task, expert, _ in roles}) == len(roles)


@pytest.mark.slow
@pytest.mark.django_db
def test_no_sequence_of_events_breaks_the_line(manager, project):
    round = factories.make_round(project, reviewers=1, max_share_percent=100)
    experts = [*(factories.make_expert(round, tier=tier) for tier in (2, 3, 3, 5)), factories.make_expert()]
    factories.make_task(round)
    factories.make_task(round, with_traces=False)
    grading.confirm_grade(actor=manager, task_id=factories.propose(experts[0], round).pk)
    Line.manager, Line.round, Line.experts = manager, round, experts

    run_state_machine_as_test(Line, settings=settings(max_examples=15, stateful_step_count=25))

    assert set(Line.reached) >= {"held", "counted", "skipped", "expired"}
