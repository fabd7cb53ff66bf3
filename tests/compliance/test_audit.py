import pytest
from django.db import IntegrityError, connection, transaction

from compliance import audit, holds, projects
from compliance.models import AuditEvent, AuditHead, Nda, Tombstone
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


@pytest.mark.parametrize("statement", ["UPDATE {} SET action = 'other'", "DELETE FROM {}", "UPDATE {} SET digest = ''"])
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


def test_an_earlier_head_shows_a_cut_end_and_a_rewritten_chain(sealed, manager, project):
    head = audit.seal()
    known = [audit.KnownHead("release 1", head.sequence, head.digest)]
    assert audit.verify_chain(known).problem is None
    connection.check_constraints()
    frozen.drop_triggers(using="default")

    sealed.last().delete()
    AuditHead.objects.update(sequence=sealed.last().sequence, digest=sealed.last().digest)
    assert audit.verify_chain().problem is None
    assert "cut off" in audit.verify_chain(known).problem

    projects.update_project(actor=manager, project_id=project.pk, name="another")
    audit.seal()
    assert "rewritten: release 1" in audit.verify_chain(known).problem


def test_a_head_that_was_moved_back_hides_no_event(sealed):
    AuditHead.objects.update(sequence=2, digest=sealed.get(sequence=2).digest)

    assert "should end at" in audit.verify_chain().problem


def test_blanking_opens_only_the_declared_fields_and_only_for_its_transaction(sealed, manager, project):
    def is_refused(change):
        try:
            with transaction.atomic():
                change()
        except IntegrityError:
            return True
        return False

    nda = Nda.objects.filter(project=project)
    with holds.blanking(Tombstone.Cause.PURGE, under=project, project_id=project.pk, actor=manager):
        assert not is_refused(lambda: nda.update(text="Blank"))
        assert is_refused(lambda: nda.update(version=9))
        assert is_refused(nda.delete)
        assert is_refused(lambda: sealed.update(details={}))

    assert is_refused(lambda: nda.update(text="Other"))
