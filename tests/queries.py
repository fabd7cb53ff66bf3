"""Counting queries, for the tests of query budgets."""

from contextlib import contextmanager

from django.db import connection
from django.test.utils import CaptureQueriesContext

TRANSACTION_STATEMENTS = ("BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE")


@contextmanager
def queries():
    """Yield a list that, after the block, holds its queries without the transaction statements."""
    found = []
    with CaptureQueriesContext(connection) as captured:
        yield found
    found += [query["sql"] for query in captured if not query["sql"].startswith(TRANSACTION_STATEMENTS)]


def count_for(browser, path):
    with queries() as found:
        assert browser.get(path).status_code == 200
    return len(found)
