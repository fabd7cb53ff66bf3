import random
import shutil

import pytest
from django.core.cache import cache
from hypothesis import HealthCheck, settings

from tests import factories

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        uses_database = {"db", "transactional_db"} & {*item.fixturenames} or item.get_closest_marker("django_db")
        if not uses_database and "django_db_setup" not in item.fixturenames and "conformance" not in item.path.parts:
            item.add_marker("standalone")


@pytest.fixture(autouse=True)
def _fresh_start():
    random.seed(0)
    cache.clear()


@pytest.fixture
def without_bubblewrap(monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **options: None if name == "bwrap" else which(name, **options))


@pytest.fixture
def manager(db):
    return factories.make_manager()


@pytest.fixture
def project(manager):
    return factories.make_project(manager)
