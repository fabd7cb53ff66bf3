"""Setting webhooks up. Each belongs to the person who added it, and hears only what that person may see."""

import base64
import secrets
from collections.abc import Collection
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from compliance import audit
from compliance.access import access_project, visible_projects
from compliance.models import Delivery, Role, User, Webhook
from compliance.webhooks import delivering
from core import outbound
from core.encryption import encrypt
from core.errors import RuleError
from core.validation import refuse_field, save_valid

ROLES = (Role.MANAGER, Role.CLIENT)
MOST_FOR_ONE_PERSON = 10  # on one project
TEST_EVENT = "webhook.test"


def visible_webhooks(user: User) -> QuerySet[Webhook]:
    """One's own. A project's managers see all of its webhooks, since they answer for what leaves it."""
    own = Q(owner=user, project__in=visible_projects(user, *ROLES))
    managed = Q(project__in=visible_projects(user, Role.MANAGER))
    return Webhook.objects.filter(own | managed).select_related("project", "owner")


def access_webhook(user: User, webhook_id: int) -> Webhook:
    return get_object_or_404(visible_webhooks(user), pk=webhook_id)


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def add_webhook(*, actor: User, project_id: int, url: str, events: Collection[str]) -> tuple[Webhook, str]:
    """Return it with its secret, which is shown this once. Its address never changes, so a secret never moves."""
    project = access_project(actor, project_id, *ROLES)
    if not events or not set(events) <= set(Webhook.Event):
        raise refuse_field("events", f"Choose from {', '.join(Webhook.Event)}.")
    if project.webhooks.filter(owner=actor).count() >= MOST_FOR_ONE_PERSON:
        raise RuleError(f"You have {MOST_FOR_ONE_PERSON} webhooks on this project, which is the limit. Remove one.")
    try:
        outbound.resolve(url)
    except RuleError as refusal:
        raise refuse_field("url", refusal.message) from None
    secret = _new_secret()
    webhook = Webhook(project=project, owner=actor, url=url, events=sorted(events), encrypted_secret=encrypt(secret))
    with transaction.atomic():
        save_valid(webhook)
        audit.record("webhook.added", actor=actor, target=webhook, events=webhook.events)
    return webhook, secret


@transaction.atomic
def replace_secret(*, actor: User, webhook_id: int) -> str:
    webhook, secret = access_webhook(actor, webhook_id), _new_secret()
    if webhook.owner != actor:
        raise RuleError("Only the person who added a webhook can replace its secret.")
    save_valid(webhook, ["encrypted_secret"], encrypted_secret=encrypt(secret))
    audit.record("webhook.secret_replaced", actor=actor, target=webhook)
    return secret


@transaction.atomic
def switch_webhook(*, actor: User, webhook_id: int, is_active: bool) -> None:
    webhook = access_webhook(actor, webhook_id)
    save_valid(webhook, ["is_active"], is_active=is_active)
    audit.record("webhook.resumed" if is_active else "webhook.paused", actor=actor, target=webhook)


@transaction.atomic
def remove_webhook(*, actor: User, webhook_id: int) -> None:
    webhook = access_webhook(actor, webhook_id)
    audit.record("webhook.removed", actor=actor, target=webhook)
    webhook.delete()


def _access_active(actor: User, webhook_id: int) -> Webhook:
    webhook = access_webhook(actor, webhook_id)
    if not webhook.is_active:
        raise RuleError("This webhook is paused. Resume it first.")
    return webhook


@transaction.atomic
def send_test(*, actor: User, webhook_id: int) -> None:
    webhook = _access_active(actor, webhook_id)
    if webhook.deliveries.filter(event=TEST_EVENT, status=Delivery.Status.PENDING).exists():
        raise RuleError("The last test is still on its way.")
    delivering.queue(webhook, TEST_EVENT, uuid4().hex, {"project_id": webhook.project_id}, is_retried=False)
    audit.record("webhook.tested", actor=actor, target=webhook)


@transaction.atomic
def send_again(*, actor: User, webhook_id: int, delivery_id: UUID) -> None:
    """At once, under the same message id."""
    webhook = _access_active(actor, webhook_id)
    delivering.schedule(get_object_or_404(webhook.deliveries.select_for_update(), pk=delivery_id))
    audit.record("webhook.sent_again", actor=actor, target=webhook, delivery=delivery_id)
