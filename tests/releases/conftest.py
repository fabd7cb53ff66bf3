import copy
from types import SimpleNamespace
from unittest import mock

import pytest
from django.db import transaction

from compliance.models import Role
from tests import factories
from tests.releases.rounds import files_of, pass_gate, released, small_round


@pytest.fixture(scope="module")
def shared_data(_plain_charts, django_db_setup, django_db_blocker):
    """Rows made under it last for the module. Each test's own changes are undone by its `db` fixture."""
    with django_db_blocker.unblock(), transaction.atomic():
        yield
        transaction.set_rollback(True)


@pytest.fixture(scope="module")
def _world(shared_data):
    project = factories.make_project(factories.make_manager())
    client = factories.make_member(project, Role.CLIENT)
    unsigned = small_round(project)
    pass_gate(unsigned)
    release = released(small_round(project))
    return SimpleNamespace(project=project, client=client, unsigned=unsigned, release=release, files=files_of(release))


@pytest.fixture
def world(_world, db):
    """A project with a client, one round that is released, and one that is `unsigned` but through its gate."""
    world = copy.deepcopy(_world)
    world.manager = factories.manager_of(world.project)
    return world


@pytest.fixture(scope="module", autouse=True)
def _plain_charts():
    """Drawing takes most of a small build's time. The browser test reads a report with its charts."""
    with mock.patch("core.charts._render", return_value=""):
        yield
