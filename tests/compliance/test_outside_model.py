import pytest
from django.db import IntegrityError
from django.http import Http404
from django.urls import reverse

from compliance.models import AuditEvent, Project, Role, Sensitivity
from compliance.outside_model import allow_outside_model, model_client_for
from compliance.projects import update_project
from core.errors import RuleError
from tests.factories import make_manager, make_member, make_project, manager_of, with_second_factor


@pytest.fixture
def project(db, settings):
    settings.OUTSIDE_MODEL = {"url": "https://receiver.test/v1", "name": "test-model", "key": "test-key"}
    return make_project(make_manager())


def allow(project, actor=None):
    return allow_outside_model(actor=actor or manager_of(project), project_id=project.pk, allowed=True)


def test_a_manager_allows_and_stops_the_model_from_the_project_page(project, client):
    client.force_login(manager_of(project))
    page = reverse("admin:compliance_project_change", args=[project.pk])

    def press(label):
        return client.post(dict(client.get(page).context["buttons"])[label], {"confirm": "1"}, follow=True).text

    assert model_client_for(project) is None
    shown = press("Allow the outside model")
    assert "Allowed: redacted text" in shown and "test-key" not in shown
    assert model_client_for(project).name == "test-model"
    assert model_client_for(make_project(manager_of(project))) is None

    assert "Not allowed" in press("Stop using the outside model")
    assert model_client_for(project) is None
    assert AuditEvent.objects.filter(project=project, action__startswith="outside_model.").count() == 2


def test_it_takes_both_the_operator_and_a_manager(project, settings):
    with pytest.raises(Http404):
        allow(project, make_member(project, Role.AUDITOR))
    allow(project)

    settings.OUTSIDE_MODEL = None
    assert model_client_for(project) is None
    with pytest.raises(RuleError, match="operator"):
        allow(project)


def test_a_restricted_project_never_gets_the_model(project):
    stale = allow(project)

    update_project(
        actor=with_second_factor(manager_of(project)), project_id=project.pk, sensitivity=Sensitivity.RESTRICTED
    )

    assert model_client_for(stale) is None
    with pytest.raises(RuleError, match="restricted"):
        allow(project)
    with pytest.raises(IntegrityError):
        Project.objects.filter(pk=project.pk).update(allows_outside_model=True)
