from celery import shared_task
from django.conf import settings
from django.core.mail import send_mail

from core.outbox import enqueue


def send(*, to: str, subject: str, body: str, path: str = "", key: str | None = None) -> None:
    """Queue a plain-text message that ends in a link to `path`. Without a mail server this does nothing.

    Mail leaves our control, so it never holds a prompt, a trace or an arm's name. A repeated `key` sends nothing.
    """
    if settings.HAS_MAIL_SERVER:
        link = f"\n\n{settings.BASE_URL}{path}" if path else ""
        enqueue(deliver_mail, key=key, to=to, subject=" ".join(subject.split()), body=f"{body}{link}\n")


@shared_task
def deliver_mail(to: str, subject: str, body: str) -> None:
    send_mail(f"[Jurybox] {subject}", body, None, [to])
