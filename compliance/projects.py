"""Clients, projects and their NDAs."""

from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404

from compliance import audit
from compliance.access import access_project, require_manager, visible_clients
from compliance.grants import store_grant
from compliance.models import Client, Nda, NdaSignature, Project, Role, Sensitivity, User
from compliance.sensitivity import raise_sensitivity, require_second_factor_for
from core.errors import RuleError
from core.events import publish
from core.validation import refuse_field, save_valid

DEFAULT_NDA = """\
I will keep confidential everything that I see in this work: tasks, code, traces, the agents under test and the results.
I will use the agents' endpoints and keys for my assignments only, and delete my copies when an assignment ends.
I will submit only code that I have the right to share, and I will tell a manager at once about any leak or conflict."""


@transaction.atomic
def create_client(*, actor: User, name: str) -> Client:
    require_manager(actor)
    client = Client(name=name, created_by=actor)
    save_valid(client)
    audit.record("client.created", actor=actor, target=client)
    return client


@transaction.atomic
def rename_client(*, actor: User, client_id: int, name: str) -> Client:
    client = get_object_or_404(visible_clients(actor, Role.MANAGER), pk=client_id)
    save_valid(client, ["name"], name=name)
    audit.record("client.renamed", actor=actor, target=client)
    return client


@transaction.atomic
def create_project(
    *, actor: User, client_id: int, name: str, sensitivity: int = Sensitivity.INTERNAL, nda_text: str = DEFAULT_NDA
) -> Project:
    """Whoever starts a project is its first manager."""
    require_manager(actor)
    client = get_object_or_404(visible_clients(actor, Role.MANAGER), pk=client_id)
    require_second_factor_for(actor, sensitivity)
    project = Project(client=client, name=name, sensitivity=sensitivity)
    save_valid(project)
    save_valid(Nda(project=project, version=1, text=nda_text))
    audit.record("project.created", actor=actor, target=project, sensitivity=sensitivity)
    store_grant(actor=actor, project=project, user=actor, role=Role.MANAGER)
    return project


@transaction.atomic
def update_project(*, actor: User, project_id: int, **changes: Any) -> Project:
    if "sensitivity" in changes:
        raise_sensitivity(actor=actor, project_id=project_id, sensitivity=changes.pop("sensitivity"))
    project = access_project(actor, project_id, Role.MANAGER)
    if changed := save_valid(project, ["name"], **changes):
        audit.record("project.updated", actor=actor, target=project, fields=changed)
    return project


@transaction.atomic
def builtin_project() -> Project:
    project, created = Project.objects.get_or_create(is_builtin=True, defaults={"name": "Admission"})
    if created:
        Nda.objects.create(project=project, version=1, text=DEFAULT_NDA)
    return project


def current_nda(project: Project) -> Nda:
    return project.ndas.get(version=project.nda_version)


@transaction.atomic
def publish_nda(*, actor: User, project_id: int, text: str) -> Nda:
    """New terms are a new version, which every expert must sign before they go on."""
    project = get_object_or_404(Project.objects.select_for_update(), pk=project_id)
    if project.is_builtin:
        require_manager(actor)
    else:
        access_project(actor, project_id, Role.MANAGER)
    nda = current_nda(project)
    if text.split() != nda.text.split():
        nda = Nda(project=project, version=nda.version + 1, text=text)
        save_valid(nda)
        save_valid(project, ["nda_version"], nda_version=nda.version)
        audit.record("nda.published", actor=actor, target=nda, version=nda.version)
    return nda


def access_nda(user: User, project_id: int) -> Nda:
    """The terms that this user is asked to sign."""
    builtin = Project.objects.filter(pk=project_id, is_builtin=True).first()
    return current_nda(builtin or access_project(user, project_id, Role.EXPERT))


@transaction.atomic
def sign_nda(*, actor: User, project_id: int, version: int, signed_name: str) -> None:
    nda = access_nda(actor, project_id)
    if nda.version != version:
        raise RuleError("The terms changed while this page was open. Read the new version, then sign it.")
    if not signed_name.strip():
        raise refuse_field("signed_name", "Type your full name to sign.")
    _, created = NdaSignature.objects.get_or_create(nda=nda, user=actor, defaults={"signed_name": signed_name})
    if created:
        audit.record("nda.signed", actor=actor, target=nda, version=version)
        publish("nda.signed", user_id=actor.pk, project_id=project_id)
