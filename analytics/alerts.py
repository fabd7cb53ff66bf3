"""Raising, sharing and acknowledging regression alerts."""

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from analytics.conclusions import alert_sentence
from analytics.design import Data
from analytics.models import Alert, Look
from compliance import audit
from compliance.access import project_members, visible_projects
from compliance.models import Role, User
from core import mail
from core.errors import RuleError
from core.events import publish
from core.validation import require_reason
from core.waiting import Waiting
from tasks.models import Round


def _notify(alert: Alert, role: Role) -> None:
    finding = "a regression against the anchor" if alert.is_anchored else "a fall in scores"
    for user in project_members(alert.project_id, role):
        body = f"The test of {alert.round} found {finding}. See its size, and the tasks and reasons behind it:"
        mail.send(to=user.email, subject=f"Alert on {alert.round}", body=body, path=alert.get_absolute_url())


def raise_alerts(look: Look, design: Data) -> None:
    for test in look.data["tests"]:
        if test["outcome"] == "alert":
            alert = Alert.objects.create(
                project_id=look.round.project_id,
                round=look.round,
                look=look,
                arm_id=test["arm"],
                dimension=test["dimension"],
                is_anchored=look.data["is_anchored"],
                drop=-test["change"]["estimate"],
                summary=alert_sentence(design, look.data, [test]),
            )
            audit.record("alert.raised", actor=None, target=alert, round=look.round_id, level=look.data["level"])
            publish("alert.raised", alert_id=alert.pk, round_id=alert.round_id, project_id=alert.project_id)
            _notify(alert, Role.MANAGER)


@transaction.atomic
def share_alerts(round: Round, *, actor: User | None) -> None:
    """Those of the round's latest closing. The caller has made its results visible to clients."""
    look = round.looks.order_by("pk").last() if round.closed_at else None
    for alert in round.alerts.filter(look=look, shared_at=None).select_for_update(no_key=True) if look else []:
        alert.shared_at = timezone.now()
        alert.save(update_fields=["shared_at"])
        audit.record("alert.shared", actor=actor, target=alert)
        publish("alert.shared", alert_id=alert.pk, round_id=alert.round_id, project_id=alert.project_id)
        _notify(alert, Role.CLIENT)


@transaction.atomic
def acknowledge_alert(*, actor: User, alert_id: int, note: str = "") -> Alert:
    managed = Alert.objects.filter(project__in=visible_projects(actor, Role.MANAGER))
    alert = get_object_or_404(managed.select_for_update(no_key=True), pk=alert_id)
    if alert.acknowledged_at:
        raise RuleError("This alert has already been acknowledged.", code="conflict")
    alert.acknowledged_at, alert.acknowledged_by = timezone.now(), actor
    alert.note = note.strip() and require_reason(note)
    alert.save(update_fields=["acknowledged_at", "acknowledged_by", "note"])
    audit.record("alert.acknowledged", actor=actor, target=alert)
    return alert


def waiting_counts(user: User) -> list[Waiting]:
    waiting = Alert.objects.filter(project__in=visible_projects(user, Role.MANAGER), acknowledged_at=None)
    page = f"{reverse('admin:analytics_alert_changelist')}?acknowledged_at__isempty=1"
    return [Waiting("Alerts to acknowledge", waiting.count(), page)]
