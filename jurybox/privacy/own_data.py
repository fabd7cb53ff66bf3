"""An expert's copy of what is stored about them. It outlives their grants, so it holds nothing of any project."""

import re
from typing import Any

from django.db.models import Q
from django.utils import timezone

from compliance import audit
from compliance.access import visible_projects
from compliance.models import AuditEvent, NdaSignature, Project, Role, User
from experts.access import access_expert, own_expert
from jurybox.privacy.inventory import TABLE


def export_data(*, actor: User, expert_id: int | None = None) -> dict[str, Any]:
    """Their own or, for a manager, that of an expert who can no longer sign in.

    Managers share the workforce but not their projects, so a manager's copy has only the work done in their own.
    """
    expert = own_expert(actor) if expert_id is None else access_expert(actor, expert_id)
    audit.record("expert.data_exported", actor=actor, target=expert)
    data: dict[str, Any] = {"format": "jurybox-own-data/1", "exported_at": timezone.now()}
    projects = Project.objects.all()
    if expert.user_id != actor.pk:
        projects = projects.filter(Q(pk__in=visible_projects(actor, Role.MANAGER)) | Q(is_builtin=True))
        data["note"] = "It leaves out any work in projects that the manager who made it does not manage."
    for entry in TABLE:
        if columns := entry.exported.split():
            path = "nda__project" if entry.model is NdaSignature else entry.project
            within = {f"{path}__in": projects} if path else {}
            rows = entry.rows(**{entry.person: expert.user_id}, **within).order_by("pk").values_list(*columns)
            names = [re.sub("__(name|key)$", "", column).replace("__", "_") for column in columns]
            data[entry.label.lower()] = [dict(zip(names, row, strict=True)) for row in rows]
    data["stacks"] = [stack.name for stack in expert.stacks.all()]
    actions = AuditEvent.objects.filter(Q(project=None) | Q(project__in=projects), actor=expert.user_id)
    data["actions"] = list(actions.order_by("pk").values("at", "action"))
    return data
