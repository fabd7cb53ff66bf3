from types import SimpleNamespace

import pytest
from django.urls import reverse

from analytics.improvement.boards import current_board
from analytics.improvement.question import Question
from core.outbox import run_due_jobs
from jurybox.demo import daily_use, readable_logs
from tests.factories import browser_for


@pytest.mark.slow
def test_adjusting_changes_the_demos_order_to_the_one_that_the_draws_confirm(manager, project):
    demo = SimpleNamespace(manager=manager, project=project, sign_ins={"Client": manager.email})
    daily_use.add_logs(demo)
    readable_logs.add_logs(demo)
    run_due_jobs()

    adjusted, randomised = (current_board(project, Question(method)).figures for method in ("adjusted", "randomised"))

    assert [arm["name"] for arm in adjusted["arms"]] == [" ".join(name) for name in daily_use.SKILLS]
    assert adjusted["arms"][0]["raw_improvement"]["estimate"] < 0 < adjusted["arms"][0]["improvement"]["low"]
    assert (randomised["logs"], randomised["arms"][0]["name"]) == (daily_use.DRAWN_LOGS, adjusted["arms"][0]["name"])
    listed = browser_for(manager).get(reverse("project_logs", args=[project.pk]), {"method": "randomised"})
    assert listed.context["page"].paginator.count == daily_use.DRAWN_LOGS
