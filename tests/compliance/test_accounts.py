import pytest
from django.test import Client as Browser
from django.urls import reverse
from django.utils import timezone

from compliance import accounts
from compliance.models import AuditEvent, Invitation, Role, User
from core.errors import RuleError
from tests import factories
from tests.factories import PASSWORD

pytestmark = pytest.mark.django_db
NEW = {"name": "New Person", "password": PASSWORD}


def test_the_first_link_makes_one_account_and_then_stops_working():
    path = accounts.first_account_path()

    assert Browser().post(path, NEW | {"email": "First@Example.com"}).status_code == 302
    again = Browser().post(path, NEW | {"email": "second@example.com"})

    assert "already has an account" in again.text
    assert list(User.objects.values_list("email", "is_manager")) == [("first@example.com", True)]
    assert accounts.first_account_path() is None


def test_a_made_up_first_link_makes_no_account():
    Browser().post(reverse("first_account", args=["first:1:guess"]), NEW | {"email": "first@example.com"})

    assert not User.objects.exists()


def test_an_invited_manager_is_no_superuser_and_signs_in_by_e_mail_in_any_case(manager, project):
    grant = accounts.invite_to_project(actor=manager, project_id=project.pk, email="new@example.com", role=Role.MANAGER)
    path = accounts.invitation_path(Invitation.objects.get())
    assert "too short" in Browser().post(path, NEW | {"password": "short"}).text
    Browser().post(path, NEW)
    assert "has been used" in Browser().post(path, NEW | {"password": "another long password"}).text

    browser = Browser()
    browser.post(reverse("account_login"), {"login": "NEW@example.com", "password": PASSWORD})

    assert project.name in browser.get(reverse("admin:compliance_project_changelist")).text
    assert not User.objects.get(pk=grant.user_id).is_superuser
    assert AuditEvent.objects.filter(action="account.signed_in", actor=grant.user).count() == 2


def test_an_invitation_expires_and_a_renewal_replaces_its_link(manager):
    invitation = accounts.invite(actor=manager, email="late@example.com").invitation
    old = accounts.invitation_path(invitation)
    Invitation.objects.update(expires_at=timezone.now())
    assert "has expired" in Browser().get(old).text

    renewed = accounts.renew_invitation(actor=manager, invitation_id=invitation.pk)

    assert Browser().get(old).status_code == 404
    assert Browser().post(accounts.invitation_path(renewed), NEW).status_code == 302


def test_an_open_invitation_never_leads_its_sender_into_another_project(manager, project):
    accounts.invite(actor=factories.make_manager(), email="shared@example.com")

    with pytest.raises(RuleError, match="once they have accepted"):
        accounts.invite_to_project(actor=manager, project_id=project.pk, email="shared@example.com", role=Role.CLIENT)


def test_the_admin_has_no_sign_in_of_its_own(manager):
    browser = Browser()

    response = browser.post(reverse("admin:login"), {"username": manager.email, "password": PASSWORD})

    assert response.url.startswith(reverse("account_login"))
    assert "_auth_user_id" not in browser.session
