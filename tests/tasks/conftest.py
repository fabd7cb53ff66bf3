from datetime import timedelta

import pytest
from django.utils import timezone

from tasks.models import Assignment
from tasks.services.assignments import expire_leases
from tests import factories


@pytest.fixture
def round(project):
    """An open round of a single-arm study, with one reviewer on each task."""
    return factories.make_round(project, reviewers=1)


@pytest.fixture
def expert(round):
    return factories.make_expert(round)


@pytest.fixture
def colleague(round):
    return factories.make_expert(round)


@pytest.fixture
def expire():
    def let_lapse(assignment):
        Assignment.objects.filter(pk=assignment.pk).update(lease_expires_at=timezone.now() - timedelta(seconds=1))
        expire_leases()
        assignment.refresh_from_db()

    return let_lapse
