from celery import shared_task

import compliance.webhooks.delivering  # noqa: F401 (registers its jobs and subscribers)
from compliance import audit, grants, read_flags, retries
from core.outbox import every


@every(minutes=1)
@shared_task
def seal_audit_log() -> None:
    audit.seal()


@every(minutes=5)
@shared_task
def end_expired_grants() -> None:
    grants.end_expired_grants()


@every(hours=1)
@shared_task
def forget_idempotency_keys() -> None:
    retries.forget_old_keys()


@every(minutes=10)
@shared_task
def flag_heavy_readers() -> None:
    read_flags.raise_flags()
