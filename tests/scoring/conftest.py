import pytest

from tasks.services.claims import claim_seat
from tests.factories import make_expert, make_round, make_task


@pytest.fixture
def seat(project):
    """Seat a new expert on a new task: as a reviewer, or without traces as its owner."""

    def seat(mode="gsb", *, round=None, **task_values):
        round = round or make_round(project, mode)
        make_task(round, **task_values)
        return claim_seat(actor=make_expert(round).user, round_id=round.pk)

    return seat
