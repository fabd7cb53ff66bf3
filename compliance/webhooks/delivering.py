"""From an event to signed messages, with retries. A message holds ids only: the receiver reads the rest by the API."""

import json
from datetime import timedelta
from typing import Any

import standardwebhooks
from celery import shared_task
from django.db import transaction
from django.utils import timezone

from compliance import audit
from compliance.access import project_members
from compliance.models import Delivery, Role, Webhook
from core import outbound
from core.encryption import decrypt
from core.errors import RuleError
from core.events import subscribe
from core.outbox import enqueue, every

# The specification's schedule: ten tries over about three days.
WAITS = [timedelta(seconds=5), *(timedelta(minutes=m) for m in (5, 30, 120, 300, 600, 840, 1200, 1440))]
LOG_KEPT_FOR = timedelta(days=90)
GONE = 410
Status = Delivery.Status


@subscribe("release.published")
def announce_release(**ids: int) -> None:
    _announce(Webhook.Event.RELEASE_PUBLISHED, ids["release_id"], ids, Role.MANAGER, Role.CLIENT)


@subscribe("alert.raised")
def announce_alert_to_managers(**ids: int) -> None:
    _announce(Webhook.Event.ALERT_RAISED, ids["alert_id"], ids, Role.MANAGER)


@subscribe("alert.shared")
def announce_alert_to_clients(**ids: int) -> None:
    """For a client, an alert is raised when they can first see it."""
    _announce(Webhook.Event.ALERT_RAISED, ids["alert_id"], ids, Role.CLIENT)


@transaction.atomic
def _announce(event: str, subject_id: int, ids: dict[str, int], *roles: Role) -> None:
    for role in roles:
        listeners = project_members(ids["project_id"], role)
        for webhook in Webhook.objects.filter(project=ids["project_id"], is_active=True, owner__in=listeners):
            if event in webhook.events:
                queue(webhook, event, str(subject_id), ids)


def queue(webhook: Webhook, event: str, subject: str, data: dict[str, Any], *, is_retried: bool = True) -> None:
    """Events arrive at least once, so a subject that the webhook has heard of adds nothing."""
    body = json.dumps({"type": event, "timestamp": timezone.now().isoformat(), "data": data}, sort_keys=True)
    values = {"body": body, "is_retried": is_retried}
    delivery, is_new = webhook.deliveries.get_or_create(event=event, subject=subject, defaults=values)
    if is_new:
        schedule(delivery)


def schedule(delivery: Delivery, wait: timedelta | None = None) -> None:
    delivery.status, delivery.next_try_at = Status.PENDING, timezone.now() + (wait or timedelta())
    delivery.save()
    run_at = delivery.next_try_at if wait else None
    enqueue(deliver_message, run_at=run_at, delivery_id=str(delivery.pk), tried=len(delivery.tries))


def _obstacle(webhook: Webhook) -> str:
    if not webhook.is_active:
        return "Not sent: the webhook is paused."
    roles = (Role.MANAGER, Role.CLIENT)
    if not any(project_members(webhook.project_id, role).filter(pk=webhook.owner_id).exists() for role in roles):
        return "Not sent: the person who added the webhook no longer has access to the project."
    return ""


def _send(delivery: Delivery) -> int:
    now, message_id = timezone.now(), str(delivery.pk)
    signer = standardwebhooks.Webhook(decrypt(delivery.webhook.encrypted_secret))
    headers = {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": signer.sign(message_id, now, delivery.body),
    }
    return outbound.post(delivery.webhook.url, delivery.body.encode(), headers)


@shared_task
def deliver_message(delivery_id: str, tried: int) -> None:
    """`tried` is how many tries the log held when this one was planned. If it holds more, another job came first."""
    pending = Delivery.objects.filter(pk=delivery_id, status=Status.PENDING).select_related("webhook")
    delivery = pending.first()
    if delivery is None or len(delivery.tries) != tried:
        return
    status, problem = None, (obstacle := _obstacle(delivery.webhook))
    if not obstacle:
        try:
            status = _send(delivery)
        except RuleError as refusal:
            problem = refusal.message
    with transaction.atomic():
        delivery = pending.select_for_update(of=["self"]).first()
        if delivery and len(delivery.tries) == tried:
            _log(delivery, status, problem, may_retry=delivery.is_retried and not obstacle)


def _log(delivery: Delivery, status: int | None, problem: str, *, may_retry: bool) -> None:
    is_delivered = status is not None and 200 <= status < 300
    if status and 300 <= status < 400:
        problem = "Redirects are not followed."
    if status == GONE:
        problem = "The receiver wants no more messages, so the webhook was paused."
        Webhook.objects.filter(pk=delivery.webhook_id).update(is_active=False)
        audit.record("webhook.paused", actor=None, target=delivery.webhook)
    delivery.tries.append({"at": timezone.now().isoformat(), "status": status, "problem": problem})
    if not is_delivered and may_retry and status != GONE and len(delivery.tries) <= len(WAITS):
        schedule(delivery, WAITS[len(delivery.tries) - 1])
    else:
        delivery.status, delivery.next_try_at = Status.DELIVERED if is_delivered else Status.FAILED, None
        delivery.save()


@every(hours=24)
@shared_task
def forget_old_deliveries() -> None:
    Delivery.objects.filter(created_at__lt=timezone.now() - LOG_KEPT_FOR).delete()
