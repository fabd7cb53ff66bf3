import pytest

from core.outbox import run_due_jobs


@pytest.fixture
def letters(settings, mailoutbox):
    """With a mail server. Call it to deliver what is queued, and get the letters since the last call."""
    settings.HAS_MAIL_SERVER = True

    def deliver():
        run_due_jobs()
        sent, mailoutbox[:] = list(mailoutbox), []
        return sent

    return deliver
