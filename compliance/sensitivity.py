"""Changing a project's sensitivity. One manager raises it, for all that exists. It takes two to lower it."""

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse

from compliance import audit
from compliance.access import has_second_factor, project_members, second_factors, visible_projects
from compliance.grants import latest_restricted_expiry
from compliance.models import Project, Role, Sensitivity, User
from compliance.outside_model import allow_outside_model
from core import mail
from core.events import publish
from core.validation import refuse_field, save_valid


def require_second_factor_for(actor: User, sensitivity: int) -> None:
    if sensitivity > Sensitivity.INTERNAL and not has_second_factor(actor):
        problem = (
            "This level needs two-factor sign-in, so it would lock you out. First set that up on your account page."
        )
        raise refuse_field("sensitivity", problem)


def _lock(actor: User, project_id: int) -> Project:
    return get_object_or_404(visible_projects(actor, Role.MANAGER).select_for_update(no_key=True), pk=project_id)


def _save(project: Project, **changes: object) -> None:
    save_valid(project, ["sensitivity", "lowering_to", "lowering_asked_by"], **changes)


@transaction.atomic
def raise_sensitivity(*, actor: User, project_id: int, sensitivity: int) -> None:
    project = _lock(actor, project_id)
    before = project.sensitivity
    if sensitivity == before:
        return
    if sensitivity < before:
        raise refuse_field("sensitivity", 'It takes two managers: use "Lower the sensitivity" on the project\'s page.')
    require_second_factor_for(actor, sensitivity)
    if sensitivity == Sensitivity.RESTRICTED and project.allows_outside_model:
        project = allow_outside_model(actor=actor, project_id=project_id, allowed=False)
    _save(project, sensitivity=sensitivity, lowering_to=None, lowering_asked_by=None)
    audit.record("sensitivity.raised", actor=actor, target=project, before=before, sensitivity=sensitivity)
    if project.is_restricted:
        _limit_grants(project, actor)
    if before == Sensitivity.INTERNAL:
        _ask_for_second_factors(project)
    publish("sensitivity.raised", project_id=project.pk)


def _limit_grants(project: Project, actor: User) -> None:
    latest = latest_restricted_expiry()
    too_long = project.grants.live().exclude(expires_at__lte=latest)
    for grant in too_long:
        audit.record("grant.shortened", actor=actor, target=grant, user=grant.user_id, expires_at=latest)
    too_long.update(expires_at=latest)


def _ask_for_second_factors(project: Project) -> None:
    members = User.objects.filter(pk__in=project.grants.live().values("user"), is_active=True)
    for user in members.exclude(pk__in=second_factors().values("user")):
        if user.has_joined:
            body = "One of your projects now needs it, and is closed to you until you set it up:"
            mail.send(to=user.email, subject="Set up two-factor sign-in", body=body, path=reverse("mfa_index"))


@transaction.atomic
def lower_sensitivity(*, actor: User, project_id: int, sensitivity: int) -> bool:
    """Ask for it, or agree with the other manager who did. True once it is lowered."""
    project = _lock(actor, project_id)
    before = project.sensitivity
    if sensitivity not in Sensitivity.values or sensitivity >= before:
        raise refuse_field("sensitivity", f"Choose a level below {project.get_sensitivity_display().lower()}.")
    others = list(project_members(project.pk, Role.MANAGER).exclude(pk=actor.pk))
    if project.lowering_to == sensitivity and project.lowering_asked_by in others:
        details = {"before": before, "sensitivity": sensitivity, "asked_by": project.lowering_asked_by_id}
        _save(project, sensitivity=sensitivity, lowering_to=None, lowering_asked_by=None)
        audit.record("sensitivity.lowered", actor=actor, target=project, **details)
        return True
    if not others:
        raise refuse_field("sensitivity", "It takes a second manager with two-factor sign-in. Add one first.")
    _save(project, lowering_to=sensitivity, lowering_asked_by=actor)
    audit.record("sensitivity.lowering_asked", actor=actor, target=project, sensitivity=sensitivity)
    path = reverse("admin:compliance_project_change", args=[project.pk])
    for other in others:
        body = f"{actor} asks to lower a project's sensitivity. It stays as it is unless a second manager agrees."
        mail.send(to=other.email, subject="A project's sensitivity waits for you", body=body, path=path)
    return False
