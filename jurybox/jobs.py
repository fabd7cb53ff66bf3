from typing import Any

from celery import shared_task

from core.events import subscribe
from core.outbox import every
from jurybox.privacy import erasure, purging, retention


@every(hours=6)
@shared_task
def apply_retention_rules() -> None:
    retention.apply_rules()


@every(hours=1)
@shared_task
def forget_undecided_purges() -> None:
    purging.forget_undecided()


@subscribe("legal_hold.lifted")
def resume_erasures(**_: Any) -> None:
    erasure.resume_erasures()
