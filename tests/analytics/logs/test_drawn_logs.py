from datetime import timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from analytics.improvement.boards import current_board
from analytics.improvement.draws import draw_arm, set_allocation
from analytics.improvement.question import Question
from analytics.models import MinedTrace
from tests.conversations import talk, upload
from tests.factories import make_arm, make_project

pytestmark = pytest.mark.slow


@pytest.fixture
def draw(manager, project, arms):
    set_allocation(actor=manager, project_id=project.pk, weights={arm.pk: 1 for arm in arms})
    return draw_arm(actor=manager, project_id=project.pk, user="Ann")


@pytest.fixture
def began():
    return timezone.now()


def problems(log_upload):
    return " ".join(problem["message"] for problem in log_upload.problems)


def test_a_log_with_a_draw_takes_its_arm_and_user_and_counts_as_randomised(project, draw):
    upload(project, talk("praise"), draw=str(draw.pk).upper())

    log = MinedTrace.objects.get()
    assert (log.draw, log.arm, log.user) == (draw, draw.arm, draw.user)
    boards = [current_board(project, Question(method)).figures for method in ("randomised", "adjusted")]
    assert [board["logs"] for board in boards] == [1, 0]


def test_a_log_that_is_not_the_drawn_conversation_is_refused(manager, project, arms, draw, began):
    other, elsewhere = next(arm for arm in arms if arm != draw.arm), make_project(manager)
    make_arm(elsewhere)
    cited = {"draw": str(draw.pk)}

    assert "of another arm" in problems(upload(project, talk(), arm=other.name, **cited))
    assert "of another arm" in problems(upload(project, talk(models=[other.model]), **cited))
    assert "another user" in problems(upload(project, talk(), user="Bob", **cited))
    assert "before its draw" in problems(upload(project, talk(began=began - timedelta(days=3)), **cited))
    assert "no such draw" in problems(upload(elsewhere, talk(), **cited))
    assert all("no such draw" in problems(upload(project, talk(), draw=text)) for text in ("7", str(uuid4())))
    assert not MinedTrace.objects.exists()


def test_a_draw_serves_one_conversation_within_an_upload_and_across_them(project, draw):
    first = upload(project, {"a.json": talk("praise"), "b.json": talk("complaint")}, draw=str(draw.pk), user=" ann")
    second = upload(project, talk("neutral"), draw=str(draw.pk))

    assert [(each.added, each.duplicates, each.problem_count) for each in (first, second)] == [(1, 0, 1), (0, 0, 1)]
    assert first.problems[0]["file"] == "b.json"
    assert "already has its draw" in problems(second)


def test_a_conversation_may_be_sent_again_or_grow_under_its_draw(project, draw, began):
    sent = [
        upload(project, talk(*reactions, began=began), draw=str(draw.pk))
        for reactions in (["complaint"], ["complaint"], ["complaint", "praise"])
    ]

    assert [(each.added, each.duplicates, each.continued) for each in sent] == [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
    assert MinedTrace.objects.values_list("draw", "reaction_count").get() == (draw.pk, 2)


def test_a_stored_log_cannot_gain_a_draw_afterwards(project, draw, began):
    upload(project, talk(began=began), arm=draw.arm.name)

    assert "without this draw" in problems(upload(project, talk("praise", began=began), draw=str(draw.pk)))
    assert MinedTrace.objects.get().draw is None
