"""What each level of sensitivity adds, tried through pages, the API and jobs."""

from datetime import timedelta

import pytest
from allauth.mfa.models import Authenticator
from django.urls import reverse
from django.utils import timezone

from compliance import grants, projects
from compliance.access import project_members
from compliance.models import Grant, Role, Sensitivity
from compliance.sensitivity import lower_sensitivity
from core.errors import RuleError
from core.outbox import run_due_jobs
from qa.appeals import appeal_check, decide_appeal
from qa.feedback import recent_feedback
from qa.models import SpotCheck
from scoring.drafts import save_draft
from scoring.judgments import request_rework, submit_judgment
from tasks.models import Assignment
from tasks.services.assignments import expire_leases
from tasks.services.claims import claim_seat
from tasks.services.studies import add_to_pool
from tests import factories
from tests.factories import api_for, browser_for, make_member, with_second_factor
from tests.judging import answers_for, judge
from tests.queries import queries

pytestmark = pytest.mark.slow

SECRET = "Repair the hidden parser"
WATERMARK = 'class="watermark"'


@pytest.fixture
def manager(manager):
    return with_second_factor(manager)


@pytest.fixture
def round(project):
    return factories.make_round(project, max_share_percent=100)


def raise_to(project, level):
    projects.update_project(actor=factories.manager_of(project), project_id=project.pk, sensitivity=level)
    run_due_jobs()
    project.refresh_from_db()


def seat(round, **expert):
    factories.make_task(round, prompt=SECRET)
    expert = factories.make_expert(round, **{"clearance": Sensitivity.RESTRICTED} | expert)
    return claim_seat(actor=with_second_factor(expert.user))


@pytest.fixture
def restricted_seat(round, project):
    assignment = seat(round)
    raise_to(project, Sensitivity.RESTRICTED)
    return assignment


def statuses(assignment):
    """Of each way in which an expert reads a task."""
    user, key = assignment.expert.user, assignment.pk
    browser, script = browser_for(user), api_for(user)
    pages = [reverse("workbench", args=[key]), reverse("workbench_draft", args=[key])]
    calls = [
        reverse("api_judgment_form", args=[key]),
        *(reverse(n, args=[key, "A"]) for n in ("api_side", "api_steps")),
    ]
    pages.append(reverse("workbench_trace", args=[key, "A"]))
    return {browser.get(path).status_code for path in pages} | {script.get(path).status_code for path in calls}


@pytest.mark.parametrize("role", [Role.MANAGER, Role.AUDITOR, Role.CLIENT])
def test_confidential_needs_a_second_factor_in_every_role(role, project):
    user = make_member(project, role)
    browser, script = browser_for(user), api_for(user)
    page, call = reverse("portal_releases", args=[project.pk]), reverse("api_project", args=[project.pk])
    assert browser.get(page).status_code == script.get(call).status_code == 200

    raise_to(project, Sensitivity.CONFIDENTIAL)

    assert browser.get(page).status_code == script.get(call).status_code == 404
    assert user not in project_members(project.pk, role), "so no mail and no webhook either"
    for told in (browser.get("/", follow=True), browser.get(page), script.get(reverse("api_holds"))):
        assert "until you use two-factor sign-in" in told.text
        assert project.name not in told.text
    with_second_factor(user)
    assert browser.get(page).status_code == script.get(call).status_code == 200
    assert script.get(reverse("api_holds")).json() == []


def test_an_expert_who_removes_the_second_factor_loses_the_task(round, project):
    assignment = seat(round)
    raise_to(project, Sensitivity.CONFIDENTIAL)
    assert statuses(assignment) == {200}

    Authenticator.objects.filter(user=assignment.expert.user).delete()

    assert statuses(assignment) == {404}


def test_raising_takes_seats_from_the_uncleared_and_tells_them_why(round, project):
    assignment = seat(round, clearance=Sensitivity.INTERNAL)

    raise_to(project, Sensitivity.CONFIDENTIAL)
    projects.publish_nda(actor=factories.manager_of(project), project_id=project.pk, text="New terms.")

    assignment.refresh_from_db()
    browser = browser_for(assignment.expert.user)
    assert (assignment.status, assignment.seat.state) == ("expired", "open")
    assert "above your clearance" in (home := browser.get("/expert/").text)
    assert project.name not in home
    assert browser.get(reverse("nda", args=[project.pk])).status_code == 404


def test_a_manager_cannot_lock_themselves_out(db):
    manager = factories.make_manager()
    with pytest.raises(RuleError, match="two-factor"):
        factories.make_project(manager, sensitivity=Sensitivity.CONFIDENTIAL)
    with pytest.raises(RuleError, match="two-factor"):
        raise_to(factories.make_project(manager), Sensitivity.CONFIDENTIAL)


def test_lowering_takes_two_managers(project, manager):
    raise_to(project, Sensitivity.RESTRICTED)
    call = reverse("api_project", args=[project.pk])
    assert api_for(manager).patch(call, {"sensitivity": 1}, content_type="application/json").status_code == 400
    with pytest.raises(RuleError, match="second manager"):
        lower_sensitivity(actor=manager, project_id=project.pk, sensitivity=2)
    other = with_second_factor(make_member(project, Role.MANAGER))

    def choose(user, level):
        path = reverse("admin:compliance_project_decide", args=[project.pk, "lower_sensitivity"])
        browser_for(user).post(path, {"level": level, "confirm": "yes"})
        project.refresh_from_db()
        return project.sensitivity

    assert [choose(manager, 2), choose(manager, 2), choose(other, 1), choose(manager, 1)] == [3, 3, 3, 1]


def test_every_grant_on_a_restricted_project_expires(project, manager):
    soon, limit = timezone.now() + timedelta(days=3), timedelta(days=90)
    give = {"actor": manager, "project_id": project.pk, "role": Role.CLIENT}
    short = grants.grant_role(user=factories.make_user(), expires_at=soon, **give)
    grants.grant_role(user=factories.make_user(), expires_at=soon + 2 * limit, **give)

    raise_to(project, Sensitivity.RESTRICTED)
    add_to_pool(actor=manager, study_id=factories.make_round(project).study_id, expert_ids=[factories.make_expert().pk])
    factories.make_project(manager, sensitivity=Sensitivity.RESTRICTED)

    assert Grant.objects.filter(expires_at__lte=timezone.now() + limit).count() == Grant.objects.count() == 5
    assert Grant.objects.get(pk=short.pk).expires_at == soon
    with pytest.raises(RuleError, match="at most 90 days"):
        grants.grant_role(user=factories.make_user(), expires_at=soon + limit, **give)


def test_someone_is_told_before_and_after_their_grant_ends(project, manager):
    client = make_member(project, Role.CLIENT)
    browser, grant = browser_for(client), client.grants.get()
    client.grants.update(expires_at=timezone.now() + timedelta(days=2))
    assert "projects ends on" in browser.get("/", follow=True).text

    client.grants.update(expires_at=timezone.now())
    grants.end_expired_grants()
    assert "projects ended on" in browser.get("/", follow=True).text

    renewed = grants.renew_grant(actor=manager, grant_id=grant.pk)
    assert "Your access" not in (page := browser.get("/", follow=True).text)
    assert project.name in page
    grants.revoke_grant(actor=manager, grant_id=renewed.pk)
    with pytest.raises(RuleError, match="revoked"):
        grants.renew_grant(actor=manager, grant_id=renewed.pk)


def test_restricted_pages_carry_the_viewers_name(round, project, manager):
    assignment = seat(round, name="Ada <b>")
    client = with_second_factor(make_member(project, Role.CLIENT))
    trace = assignment.task.runs.get().trace_id
    views = {
        assignment.expert.user: ["/expert/", reverse("workbench", args=[assignment.pk])],
        manager: ["/admin/tasks/task/", reverse("round_board", args=[round.pk]), reverse("trace", args=[trace])],
        client: ["/portal/"],
    }

    def marks():
        pages = [(user, browser_for(user).get(path).text) for user, paths in views.items() for path in paths]
        return [(user, page.partition(WATERMARK)[2].partition("</svg>")[0]) for user, page in pages]

    raise_to(project, Sensitivity.CONFIDENTIAL)
    assert not any(mark for _, mark in marks())
    raise_to(project, Sensitivity.RESTRICTED)
    assert all(user.email in mark and "<b>" not in mark for user, mark in marks())


def test_a_confidential_task_stays_open_after_the_submit(round, project):
    assignment = seat(round)
    raise_to(project, Sensitivity.CONFIDENTIAL)

    judge(assignment)

    assert statuses(assignment) == {200}


def test_a_restricted_task_opens_only_during_the_assignment_or_a_rework(restricted_seat, manager):
    user = restricted_seat.expert.user
    assert statuses(restricted_seat) == {200}
    answers = answers_for(restricted_seat)

    judgment = submit_judgment(actor=user, assignment_id=restricted_seat.pk, answers=answers)

    assert statuses(restricted_seat) == {404}
    assert (
        "Your part in this one has ended" in browser_for(user).get(reverse("workbench", args=[restricted_seat.pk])).text
    )
    assert (
        api_for(user).get(reverse("api_judgment_form", args=[restricted_seat.pk])).json()["error"]["code"]
        == "held_back"
    )
    assert submit_judgment(actor=user, assignment_id=restricted_seat.pk, answers=answers) == judgment, "a retry"
    request_rework(actor=manager, judgment_id=judgment.pk, comment="Look again.")
    assert statuses(restricted_seat) == {200}
    judge(restricted_seat, 4)
    assert statuses(restricted_seat) == {404}


def test_a_restricted_task_opens_during_an_appeal(restricted_seat, manager, project):
    judgment, expert = judge(restricted_seat), restricted_seat.expert
    decided = {"outcome": "rejected", "comment": "Step 3 says otherwise.", "decided_by": manager}
    check, _ = SpotCheck.objects.update_or_create(
        project=project, judgment=judgment, defaults=decided | {"decided_at": timezone.now()}
    )
    assert [(item.title, item.comment) for item in recent_feedback(expert)] == [("", check.comment)]

    appeal = appeal_check(actor=expert.user, check_id=check.pk, reason="It does not.")

    assert statuses(restricted_seat) == {200}
    assert SECRET in recent_feedback(expert)[0].title
    other = with_second_factor(make_member(project, Role.MANAGER))
    decide_appeal(actor=other, appeal_id=appeal.pk, outcome="denied", reply="It does.")
    assert statuses(restricted_seat) == {404}
    type(appeal).objects.update(decided_at=timezone.now() - timedelta(days=15))
    assert [(item.title, item.comment, item.reply) for item in recent_feedback(expert)] == [("", "", "")]


def run_out():
    Assignment.objects.update(lease_expires_at=timezone.now())
    expire_leases()


def test_a_lapsed_lease_closes_the_task_until_the_seat_is_taken_back(restricted_seat):
    browser, resume = browser_for(restricted_seat.expert.user), reverse("resume_assignment", args=[restricted_seat.pk])

    run_out()

    assert statuses(restricted_seat) == {404}
    assert resume in (home := browser.get("/expert/").text)
    assert SECRET not in home
    browser.post(resume)
    assert statuses(restricted_seat) == {200}


def test_typed_work_is_still_taken_after_the_task_has_closed(restricted_seat, round):
    this = {"actor": restricted_seat.expert.user, "assignment_id": restricted_seat.pk}
    answers, rival = answers_for(restricted_seat), factories.make_expert(clearance=Sensitivity.RESTRICTED)
    with_second_factor(rival.user)
    factories.join(rival, round)
    run_out()
    type(restricted_seat.seat).objects.exclude(pk=restricted_seat.seat_id).update(state="cancelled")
    claim_seat(actor=rival.user)

    assert save_draft(revision=0, answers=answers, **this).revision == 1
    assert browser_for(this["actor"]).post(reverse("resume_assignment", args=[restricted_seat.pk])).status_code == 400
    assert not submit_judgment(answers=answers, **this).counts
    assert statuses(restricted_seat) == {404}


def test_restriction_adds_no_query_to_a_claim_or_a_submit(round, project):
    user = seat(round).expert.user

    def cycle():
        factories.make_task(round)
        with queries() as claiming:
            assignment = claim_seat(actor=user)
        answers = answers_for(assignment)
        with queries() as submitting:
            submit_judgment(actor=user, assignment_id=assignment.pk, answers=answers)
        return len(claiming), len(submitting)

    internal = cycle()
    raise_to(project, Sensitivity.RESTRICTED)

    assert cycle() == internal
