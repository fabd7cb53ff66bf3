import pytest

from core.errors import RuleError
from scoring.judgments import request_rework, submit_judgment
from scoring.models import Judgment
from tasks.models import Task
from tests.judging import answers_for, judge


def submit(assignment, answers):
    return submit_judgment(actor=assignment.expert.user, assignment_id=assignment.pk, answers=answers)


@pytest.mark.parametrize(("mode", "runs", "preferences"), [("single", 1, 0), ("gsb", 2, 6), ("ranking", 3, 1)])
def test_an_owners_judgment_starts_the_review(seat, mode, runs, preferences):
    judgment = judge(seat(mode, with_traces=False), 5)

    assert (judgment.scores.count(), judgment.preferences.count()) == (5 * runs, preferences)
    assert judgment.counts and not judgment.is_blind
    assert Task.objects.get().station == Task.Station.REVIEWING


def test_a_repeated_submit_makes_one_judgment_and_a_different_one_is_a_conflict(seat):
    assignment = seat()
    criteria = [{"text": "Keeps the API", "met": {"A": True, "B": False}}]
    answers = answers_for(assignment, 1, citations=[3, 2], labels=lambda run: {2: "good"}, criteria=criteria)

    assert submit(assignment, answers) == submit(assignment, answers)
    with pytest.raises(RuleError) as refusal:
        submit(assignment, answers | {"comment": "Second thoughts."})
    assert refusal.value.code == "conflict"
    assert Judgment.objects.count() == 1


def test_rework_is_a_new_revision_that_supersedes_the_old(seat, manager):
    assignment = seat()
    first = judge(assignment, 2)
    request_rework(actor=manager, judgment_id=first.pk, comment="Look at step 4.")

    second = judge(assignment, 4)

    assert (second.revision, second.supersedes) == (2, first)
    assert list(Judgment.objects.counted()) == [second]
    assert list(Judgment.objects.independent()) == [first]
