"""A large round's pages show first, and fetch their slow parts afterwards."""

from django.core.cache import cache
from django.urls import reverse

from qa import gate
from tests import factories
from tests.qa.rounds import pool, reviewed_task


def test_slow_parts_arrive_by_themselves(page_for, manager, project, monkeypatch):
    monkeypatch.setattr("core.charts._render", lambda *_: "")
    monkeypatch.setattr("qa.views.quality.COMPARED_AT_ONCE", 1)
    monkeypatch.setattr("analytics.previews.LARGE_FROM_TASKS", 0)
    cache.clear()
    round = factories.make_round(project, "gsb")
    reviewed_task(round, pool(round, 3), [2, 2])
    gate.run_gate(actor=manager, round_id=round.pk)
    page = page_for(manager)

    page.goto(reverse("round_quality", args=[round.pk]))
    page.get_by_role("link", name="Waive checks").wait_for()
    assert page.locator("#gate").count() == 1
    assert not page.get_by_text("Checking whether").count()

    page.goto(reverse("round_results", args=[round.pk]))
    page.get_by_text("the figures at").wait_for(timeout=60_000)
