from types import SimpleNamespace

import pytest
from django.db import transaction

from analytics.exhibits.parts import Panel
from compliance.models import Role
from tests import factories
from tests.analytics.rounds import close, closed_round, dropping, next_round
from tests.qa.rounds import pool, review

CRITERIA = ["=Runs the tests", "=runs  tests!", "Asks Robin Vale first", "=Runs the tests", "Is short", "Is short"]


def _single(world):
    """Three anchored rounds: a harder one, a level one, and one with a drop in tool use."""
    first = factories.make_round(world.project, anchor=True, reviewers=1)
    world.experts = [factories.make_expert(first, name="Robin Vale"), *pool(first, 5)]
    world.harder = closed_round(first, world.experts, lambda place, is_anchor, key: 2 + (place == is_anchor))
    world.anchor = first.pinned_arms.get(is_anchor=True).arm
    world.level = closed_round(next_round(first, [factories.make_arm(world.project)]), world.experts[:2])
    world.arm = factories.make_arm(world.project, name='Elm <b>"3"</b>')
    world.dropped = closed_round(
        next_round(first, [world.arm]),
        world.experts,
        dropping,
        task=lambda place: {"title": f"Task at {place}", "difficulty": 1 + place // 3},
        labels=lambda run: {3: "missed_error"} if run.arm_id == world.arm.pk else {},
        reason="As Robin Vale, I saw <script>it fail</script> and carry on regardless of the test.",
        citations=[3],
    )
    world.alert = world.dropped.alerts.get()


def _gsb(world):
    """The first arm wins five tasks and ties one."""
    round = factories.make_round(world.project, "gsb", reviewers=1)
    world.first, world.second = (pin.arm for pin in round.pinned_arms.all())
    for place, expert in enumerate(world.experts):
        factories.join(expert, round)
        review(
            factories.make_task(round),
            expert,
            lambda run, key, place=place: 4 if run.arm_id == world.first.pk or place == 0 else 2,
            criteria=[{"text": CRITERIA[place], "met": dict.fromkeys("AB", place > 2)}],
        )
    world.gsb = close(round)


def _ranking(world):
    """One arm never loses, and the other two take turns."""
    round = factories.make_round(world.project, "ranking", reviewers=1)
    world.ranked = arms = [pin.arm_id for pin in round.pinned_arms.all()]
    for place, expert in enumerate(world.experts[:3]):
        factories.join(expert, round)
        order = [arms[0], *arms[1:][:: 1 if place else -1]]
        review(factories.make_task(round), expert, ranks=lambda run, order=order: order.index(run.arm_id))
    world.ranking = close(round)


@pytest.fixture(scope="package")
def _built(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic():
        world = SimpleNamespace(manager=factories.make_manager())
        world.project = factories.make_project(world.manager)
        world.client = factories.make_member(world.project, Role.CLIENT)
        for build in (_single, _gsb, _ranking):
            build(world)
        yield world
        transaction.set_rollback(True)


@pytest.fixture
def world(_built, db):
    return _built


@pytest.fixture
def no_charts(monkeypatch):
    """Drawing is slow, and test_charts.py covers it."""
    monkeypatch.setattr(Panel, "chart", "")
