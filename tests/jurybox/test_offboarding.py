import csv
import io

import pytest
from django.core.management import call_command
from django.http import Http404
from django.test import Client as Browser
from django.urls import reverse

from compliance import accounts, projects
from compliance.models import AuditEvent, Role, Sensitivity, Webhook
from core.errors import RuleError
from jurybox.access.offboarding import offboard
from tasks.services import arms
from tasks.services.claims import claim_seat
from tests import factories
from tests.factories import PASSWORD, api_for, browser_for, make_member, with_second_factor
from tests.queries import count_for
from tests.sign_in import give_password, is_signed_in

pytestmark = pytest.mark.slow


@pytest.fixture
def root(db):
    return factories.make_manager(is_superuser=True)


@pytest.fixture
def round(project):
    return factories.make_round(project, "gsb")


@pytest.fixture
def owner(round, manager):
    """Holds a seat, and has seen its two arms, of which one has a key."""
    arm = round.project.arms.earliest("pk")
    arms.update_arm(actor=manager, arm_id=arm.pk, key="first-key")
    factories.make_task(round, with_traces=False)
    assignment = claim_seat(actor=factories.make_expert(round).user)
    arms.reveal_arms(actor=assignment.expert.user, assignment_id=assignment.pk)
    assignment.keyed_arm = arm
    return assignment


def test_one_action_ends_everything_before_any_job_runs(owner, manager, round):
    user = owner.expert.user
    browser, script = browser_for(user), api_for(user)

    page = browser_for(manager).post(reverse("offboard", args=[user.pk]), follow=True)

    assert "API tokens: 1, grants: 1, leases: 1" in page.text
    assert [(key.arm, key.is_current) for key in page.context["keys"]] == [(owner.keyed_arm, True)]
    assert "first-key" not in page.text
    assert not is_signed_in(browser)
    assert not is_signed_in(give_password(user))
    assert script.get("/api/v1/assignments/").status_code == 401
    assert claim_seat(actor=factories.make_expert(round).user).seat == owner.seat
    assert AuditEvent.objects.get(action="account.offboarded").actor == manager


def test_opening_the_account_again_brings_nothing_back(project, root):
    user = make_member(project, Role.MANAGER)
    browser, script = browser_for(user), api_for(user)
    Webhook.objects.create(project=project, owner=user, events=[])
    offboard(actor=root, user_id=user.pk)

    accounts.administer_account(actor=root, user_id=user.pk, is_active=True, is_manager=False)

    assert not is_signed_in(browser)
    assert script.get("/api/v1/projects/").status_code == 401
    assert "no role on any project" in give_password(user).get("/").text
    assert not Webhook.objects.get().is_active


def test_the_review_names_a_seen_key_until_it_is_replaced(owner, manager, project):
    review, user = reverse("access_review", args=[project.pk]), owner.expert.user
    assert not browser_for(manager).get(review).context["exposed"]

    offboard(actor=manager, user_id=user.pk)

    assert [(key.arm, who) for key, who in browser_for(manager).get(review).context["exposed"]] == [
        (owner.keyed_arm, user)
    ]
    arms.update_arm(actor=manager, arm_id=owner.keyed_arm.pk, key="second-key")
    assert not browser_for(manager).get(review).context["exposed"]
    assert "Changed since" in browser_for(manager).get(reverse("offboard", args=[user.pk])).text


def test_another_projects_manager_learns_only_how_many_keys(owner):
    page = browser_for(factories.make_manager()).get(reverse("offboard", args=[owner.expert.user_id])).text

    assert "They saw 1 key still in use" in page
    assert owner.keyed_arm.name not in page


def test_the_command_lists_keys_that_a_manager_entered_and_projects_left_alone(project, manager):
    arm, out = factories.make_arm(project, key="typed"), io.StringIO()
    keyless = factories.make_arm(project)

    call_command("offboard", manager.email, stdout=out)

    assert f"{arm.name!r} in project {project.name!r}: still in use" in out.getvalue()
    assert keyless.name not in out.getvalue()
    assert f"Project {project.pk} has no manager left" in out.getvalue()


def test_links_that_they_sent_stop_working(project, manager, root):
    leaver = make_member(project, Role.MANAGER)
    invite = {"project_id": project.pk, "email": "new@example.com", "role": Role.CLIENT}
    invited = accounts.invite_to_project(actor=leaver, **invite).user
    link = accounts.invitation_path(invited.invitation)

    offboard(actor=root, user_id=leaver.pk)

    assert Browser().post(link, {"name": "Leaver", "password": PASSWORD}).status_code == 404
    assert not invited.grants.live().exists()
    assert accounts.invite_to_project(actor=manager, **invite).user.invitation.invited_by == manager


def test_a_manager_offboards_only_experts_and_nobody_themselves(project, manager, root):
    for role in (Role.MANAGER, Role.AUDITOR, Role.CLIENT):
        with pytest.raises(Http404):
            offboard(actor=manager, user_id=make_member(project, role).pk)
    with pytest.raises(RuleError, match="themselves"):
        offboard(actor=root, user_id=root.pk)


def test_the_review_says_who_sees_the_project_and_why_not(round, project, manager):
    def expert(name, **values):
        return factories.make_expert(round, name=name, **{"clearance": Sensitivity.CONFIDENTIAL} | values).user

    working, unsigned = expert("=Working"), expert("Unsigned")
    for user in (manager, working, unsigned, expert("Uncleared", clearance=1), expert("Paused", status="suspended")):
        with_second_factor(user)
    expert("One factor")
    accounts.invite_to_project(
        actor=manager, project_id=project.pk, email="a@example.com", name="New", role=Role.CLIENT
    )
    projects.publish_nda(actor=manager, project_id=project.pk, text="New terms.")
    for grant in project.grants.filter(role=Role.EXPERT).exclude(user=unsigned):
        projects.sign_nda(actor=grant.user, project_id=project.pk, version=2, signed_name="Signed")
    projects.update_project(actor=manager, project_id=project.pk, sensitivity=Sensitivity.CONFIDENTIAL)
    api_for(working)

    response = browser_for(manager).get(reverse("access_review_csv", args=[project.pk]))

    rows = {row["name"]: row for row in csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig")))}
    assert {name: (row["has_access"], row["held_back_by"]) for name, row in rows.items()} == {
        manager.name: ("True", ""),
        "'=Working": ("True", ""),
        "Unsigned": ("False", "Current NDA not signed"),
        "Uncleared": ("False", "Clearance too low"),
        "Paused": ("False", "Not working (suspended)"),
        "One factor": ("False", "No two-factor sign-in"),
        "New": ("False", "Invitation not accepted; No two-factor sign-in"),
    }
    why = [rows["'=Working"][name] for name in ("granted_by", "pools", "nda_version_signed", "api_tokens")]
    assert why == [manager.name, round.study.name, "2", "1"]
    assert AuditEvent.objects.filter(action="access.exported", project=project).exists()


def test_the_reviews_queries_do_not_grow(round, project, manager):
    browser, path = browser_for(manager), reverse("access_review", args=[project.pk])
    few = count_for(browser, path)
    for _ in range(4):
        factories.make_expert(round)

    assert count_for(browser, path) == few <= 14
