"""Whether a project's text may be sent to the operator's outside model."""

from django.db import transaction

from compliance import audit
from compliance.access import access_project
from compliance.models import Project, Role, Sensitivity, User
from core.chat import ChatClient, configured_client
from core.errors import RuleError
from core.events import publish
from core.validation import save_valid


def model_client_for(project: Project) -> ChatClient | None:
    """None unless the operator has set a model up, a manager has allowed it, and the project is not restricted."""
    client = configured_client()
    # Read afresh: a long job may hold a row from before a manager withdrew the permission.
    allowed = Project.objects.filter(pk=project.pk, allows_outside_model=True, sensitivity__lt=Sensitivity.RESTRICTED)
    return client if client and allowed.exists() else None


@transaction.atomic
def allow_outside_model(*, actor: User, project_id: int, allowed: bool) -> Project:
    project = access_project(actor, project_id, Role.MANAGER)
    if allowed and configured_client() is None:
        raise RuleError("No outside model is set up. Ask the operator to set JURYBOX_MODEL_URL.")
    if save_valid(project, ["allows_outside_model"], allows_outside_model=allowed):
        audit.record("outside_model.allowed" if allowed else "outside_model.forbidden", actor=actor, target=project)
        publish("outside_model.changed", project_id=project.pk)
    return project
