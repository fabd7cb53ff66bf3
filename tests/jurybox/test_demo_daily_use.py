from types import SimpleNamespace

import pytest
from django.urls import reverse

from analytics.improvement.boards import current_board
from analytics.improvement.question import Question
from jurybox.demo import daily_use
from tests.factories import browser_for


@pytest.mark.slow
def test_adjusting_changes_the_demos_order_to_the_one_that_the_draws_confirm(manager, project):
    daily_use.add_logs(SimpleNamespace(manager=manager, project=project))

    adjusted, randomised = (current_board(project, Question(method)).figures for method in ("adjusted", "randomised"))

    assert [arm["name"] for arm in adjusted["arms"]] == [" ".join(name) for name in daily_use.SKILLS]
    assert adjusted["arms"][0]["raw_improvement"]["estimate"] < 0 < adjusted["arms"][0]["improvement"]["low"]
    assert (randomised["logs"], randomised["arms"][0]["name"]) == (daily_use.DRAWN_LOGS, adjusted["arms"][0]["name"])
    listed = browser_for(manager).get(reverse("project_logs", args=[project.pk]), {"method": "randomised"})
    assert listed.context["page"].paginator.count == daily_use.DRAWN_LOGS
