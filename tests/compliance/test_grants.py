from datetime import timedelta

import pytest
from django.http import Http404
from django.utils import timezone

from compliance import grants, projects
from compliance.access import visible_projects
from compliance.models import Grant, Role, User
from core.errors import RuleError
from experts.access import workable_projects
from tests import factories


def sees(user):
    return visible_projects(user, *Role).exists()


@pytest.mark.parametrize("role", Role)
def test_a_grant_gives_its_role_and_no_other_until_it_is_revoked(role, manager, project):
    user = factories.make_member(project, role)
    assert [other for other in Role if visible_projects(user, other).exists()] == [role]
    assert User.objects.get(pk=user.pk).has_perm(f"compliance.{role}", project)

    grants.revoke_grant(actor=manager, grant_id=user.grants.get().pk)

    assert not sees(user)
    assert not User.objects.get(pk=user.pk).has_perm(f"compliance.{role}", project)


def test_access_stops_at_the_expiry_before_any_job_runs(manager, project):
    user, tomorrow = factories.make_user(), timezone.now() + timedelta(days=1)
    grants.grant_role(actor=manager, project_id=project.pk, user=user, role=Role.CLIENT, expires_at=tomorrow)
    assert sees(user)

    Grant.objects.filter(user=user).update(expires_at=timezone.now())

    assert not sees(user)
    grants.end_expired_grants()
    assert not User.objects.get(pk=user.pk).has_perm("compliance.client", project)


def test_a_superuser_sees_no_project_and_cannot_let_themselves_in(project):
    superuser = factories.make_manager(is_superuser=True)

    assert not sees(superuser)
    with pytest.raises(Http404):
        grants.grant_role(actor=superuser, project_id=project.pk, user=factories.make_user(), role=Role.MANAGER)


def test_nobody_changes_their_own_role(manager, project):
    with pytest.raises(RuleError, match="their own role"):
        grants.grant_role(actor=manager, project_id=project.pk, user=manager, role=Role.CLIENT)
    with pytest.raises(RuleError, match="their own role"):
        grants.revoke_grant(actor=manager, grant_id=manager.grants.get().pk)


@pytest.mark.parametrize(("first", "second"), [(Role.EXPERT, Role.CLIENT), (Role.AUDITOR, Role.EXPERT)])
def test_an_expert_holds_no_role_that_would_unblind_them(first, second, manager, project):
    with pytest.raises(RuleError, match="must stay blind"):
        grants.grant_role(actor=manager, project_id=project.pk, user=factories.make_member(project, first), role=second)


def test_new_terms_must_be_signed_again(manager, project):
    user = factories.make_expert(factories.make_round(project)).user

    projects.publish_nda(actor=manager, project_id=project.pk, text="Stricter terms.")

    assert not workable_projects(user).exists()
    with pytest.raises(RuleError, match="terms changed"):
        projects.sign_nda(actor=user, project_id=project.pk, version=1, signed_name="Signed")
    projects.sign_nda(actor=user, project_id=project.pk, version=2, signed_name="Signed")
    assert workable_projects(user).get() == project
