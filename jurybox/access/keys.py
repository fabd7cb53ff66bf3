"""Which arm keys a person knows, read from the audit log."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from compliance.models import AuditEvent, Project, User
from tasks.models import Arm


@dataclass(frozen=True)
class SeenKey:
    arm: Arm
    user_id: int
    seen_at: datetime  # the last time
    is_current: bool  # the arm's key has not changed since


def _sets_key(event: AuditEvent) -> bool:
    return event.action == "arm.updated" and "encrypted_key" in event.details["fields"]


def seen_keys(users: QuerySet[User], project: Project | None = None) -> list[SeenKey]:
    """Those shown to them as owners, and those that they entered as managers. Keys still in use come first."""
    events = AuditEvent.objects.filter(target_type="tasks.arm", **{"project": project} if project else {})
    seen = {
        (event.target_id, event.actor_id): event
        for event in events.filter(actor__in=users).order_by("pk")
        if event.details.get("key") or _sets_key(event)
    }
    arm_ids = {arm_id for arm_id, _ in seen}
    updates = events.filter(target_id__in=arm_ids, action="arm.updated").order_by("pk")
    changed = {event.target_id: event.pk for event in updates if _sets_key(event)}
    arms = {str(arm.pk): arm for arm in Arm.objects.filter(pk__in=arm_ids).select_related("project")}
    keys = [
        SeenKey(arms[arm], user or 0, event.at, bool(arms[arm].encrypted_key) and changed.get(arm, 0) <= event.pk)
        for (arm, user), event in seen.items()
    ]
    return sorted(keys, key=lambda key: (not key.is_current, key.arm.project_id, key.arm.name))
