import pytest
from django.db import IntegrityError, connection, transaction

from compliance import audit, projects
from compliance.models import AuditEvent
from core import frozen
from core.errors import RuleError


@pytest.fixture
def sealed(manager, project):
    for name in "abc":
        projects.update_project(actor=manager, project_id=project.pk, name=name)
    audit.seal()
    return AuditEvent.objects.order_by("sequence")


def test_the_chain_covers_sealed_events_and_counts_the_rest(sealed, manager, project):
    count = sealed.count()
    projects.update_project(actor=manager, project_id=project.pk, name="d")

    chain = audit.verify_chain()

    assert (chain.problem, chain.sealed, chain.unsealed) == (None, count, 1)


@pytest.mark.parametrize("statement", ["UPDATE {} SET action = 'other'", "DELETE FROM {}"])
def test_the_database_refuses_to_change_an_event(statement, sealed):
    with pytest.raises(IntegrityError, match="never change"), transaction.atomic():
        connection.cursor().execute(statement.format(AuditEvent._meta.db_table))


def swap(events):
    for old, new in [(2, 999), (3, 2), (999, 3)]:
        events.filter(sequence=old).update(sequence=new)


TAMPERING = {
    "Event 2 was edited": lambda events: events.filter(sequence=2).update(actor=None),
    "Event 2 was removed": lambda events: events.filter(sequence=2).delete(),
    "Event 2 was edited or moved": swap,
    "should end at": lambda events: events.last().delete(),
}


@pytest.mark.parametrize("problem", TAMPERING)
def test_the_chain_finds_what_was_done_behind_the_triggers(problem, sealed):
    connection.check_constraints()  # PostgreSQL alters no table that has checks pending
    frozen.drop_triggers(using="default")

    TAMPERING[problem](sealed)

    assert problem in audit.verify_chain().problem


def test_a_refused_change_leaves_no_event(manager, project):
    before = AuditEvent.objects.count()

    with pytest.raises(RuleError):
        projects.update_project(actor=manager, project_id=project.pk, name="")

    assert AuditEvent.objects.count() == before
