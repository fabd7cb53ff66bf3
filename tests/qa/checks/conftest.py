import pytest

from core.models import Job
from tests import factories


@pytest.fixture(autouse=True)
def _no_job_fails(request):
    """The outbox keeps a job's error to itself."""
    uses_database = "db" in request.fixturenames
    if uses_database:
        request.getfixturevalue("db")
    yield
    if uses_database:
        assert not list(Job.objects.exclude(error="").values_list("error", flat=True))


@pytest.fixture
def round(project):
    return factories.make_round(project, reviewers=2, max_share_percent=100)
