"""An expert's copy of what is stored about them. It outlives their grants, so it holds nothing of any project."""

import re
from typing import Any

from django.utils import timezone

from compliance import audit
from compliance.models import AuditEvent, User
from experts.access import access_expert, own_expert
from jurybox.privacy.inventory import TABLE


def export_data(*, actor: User, expert_id: int | None = None) -> dict[str, Any]:
    """Their own or, for a manager, that of an expert who can no longer sign in."""
    expert = own_expert(actor) if expert_id is None else access_expert(actor, expert_id)
    audit.record("expert.data_exported", actor=actor, target=expert)
    data: dict[str, Any] = {"format": "jurybox-own-data/1", "exported_at": timezone.now()}
    for entry in TABLE:
        if columns := entry.exported.split():
            rows = entry.rows(**{entry.person: expert.user_id}).order_by("pk").values_list(*columns)
            names = [re.sub("__(name|key)$", "", column).replace("__", "_") for column in columns]
            data[entry.label.lower()] = [dict(zip(names, row, strict=True)) for row in rows]
    data["stacks"] = [stack.name for stack in expert.stacks.all()]
    data["actions"] = list(AuditEvent.objects.filter(actor=expert.user_id).order_by("pk").values("at", "action"))
    return data
