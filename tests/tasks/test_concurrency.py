from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection

from core.errors import RuleError
from scoring.judgments import submit_judgment
from scoring.models import Judgment
from tasks.models import Assignment, Task
from tasks.services.claims import claim_seat
from tests import factories
from tests.judging import answers_for

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(action, arguments):
    """Each call has a thread and a connection of its own. A refusal gives None."""
    start = Barrier(len(arguments))

    def call(argument):
        try:
            connection.ensure_connection()
            start.wait()
            return action(argument)
        except RuleError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(len(arguments)) as threads:
        return list(threads.map(call, arguments))


def test_twenty_claims_on_five_tasks_of_two_seats_give_ten_leases(project):
    round = factories.make_round(project, reviewers=2)
    tasks = [factories.make_task(round) for _ in range(5)]
    experts = [factories.make_expert(round) for _ in range(20)]

    leases = [lease for lease in at_once(lambda expert: claim_seat(actor=expert.user), experts) if lease]

    assert len(leases) == Assignment.objects.count() == 10
    assert Counter(lease.task_id for lease in leases) == {task.pk: 2 for task in tasks}


def test_one_expert_in_many_tabs_stays_within_their_capacity(round, expert):
    for _ in range(6):
        factories.make_task(round)

    at_once(lambda user: claim_seat(actor=user), [expert.user] * 6)

    assert Assignment.objects.count() == expert.capacity == 3


def test_a_double_click_stores_one_proposal_and_one_judgment(round, expert):
    at_once(lambda key: factories.propose(expert, round, key=key, prompt="Fix the build."), ["one form"] * 3)
    assert Task.objects.count() == 1

    factories.make_task(round)
    review = claim_seat(actor=expert.user)
    answers = answers_for(review)
    at_once(lambda user: submit_judgment(actor=user, assignment_id=review.pk, answers=answers), [expert.user] * 3)
    assert Judgment.objects.count() == 1
