import re
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import transaction
from django.http import Http404
from django.test import Client as Browser
from django.urls import reverse
from django.utils import timezone

from compliance import accounts
from compliance.models import AuditEvent, Role, Sensitivity, User
from compliance.projects import builtin_project, sign_nda
from core.errors import RuleError
from core.outbox import run_due_jobs
from experts import evidence
from experts.models import Expert
from experts.queue import waiting_counts
from experts.services import admission, appeals, invite_expert, move_expert, profiles, set_tier
from experts.services.policy import update_policy
from tasks.services.claims import claim_seat
from tests.factories import (
    PASSWORD,
    api_for,
    browser_for,
    make_expert,
    make_manager,
    make_member,
    make_project,
    make_round,
    make_task,
    stack,
)

Status = Expert.Status
ALLOWED = {
    "screening": "exam nda probation active rejected retired",
    "exam": "exam nda probation active rejected retired",
    "nda": "probation active rejected retired",
    "probation": "active suspended rejected retired",
    "active": "probation suspended retired",
    "suspended": "probation active retired",
    "rejected": "screening retired",
    "retired": "screening probation active",
    "imported": "",
}


def move(manager, expert, status, reason="Because."):
    return move_expert(actor=manager, expert_id=expert.pk, status=status, reason=reason)


def status_of(expert):
    return Expert.objects.get(pk=expert.pk).status


def waiting(manager):
    return {entry.label: entry.number for entry in waiting_counts(manager) if entry.number}


def application(**values):
    usual = {"name": "Ada", "email": "Ada@Example.org", "password": PASSWORD, "time_zone": "Asia/Shanghai"}
    return usual | {"stacks": [stack().pk], "years_of_experience": 6} | values


@pytest.mark.parametrize("before", Status.values)
def test_each_move_is_made_with_its_reason_and_event_or_refused(manager, before):
    expert, made = make_expert(status=before), set()
    sign_nda(actor=expert.user, project_id=builtin_project().pk, version=1, signed_name="Signed")
    for after in Status.values:
        with transaction.atomic():
            try:
                move(manager, expert, after, "The stated reason.")
            except RuleError as refusal:
                assert ("can move only to" if ALLOWED[before] else "imported ratings") in refusal.message
                assert (status_of(expert), expert.moves.count()) == (before, 0)
            else:
                made.add(after)
                row = expert.moves.earliest("pk")
                assert (row.before, row.after, row.reason, row.made_by) == (
                    before,
                    after,
                    "The stated reason.",
                    manager,
                )
                event = AuditEvent.objects.filter(action="expert.moved").earliest("pk")
                assert (event.actor, event.details) == (manager, {"before": before, "status": after, "move": row.pk})
                assert status_of(expert) == ("probation" if after == "nda" else after)  # they had signed already
            transaction.set_rollback(True)
    assert made == set(ALLOWED[before].split())


@pytest.mark.parametrize("before", ["screening", "exam", "nda", "retired"])
def test_nobody_starts_work_without_the_nda(manager, before):
    expert = make_expert(status=before)
    for after in Expert.WORKING:
        with pytest.raises(RuleError, match="not signed"):
            move(manager, expert, after)


def test_a_move_needs_a_reason_and_a_manager(manager):
    expert = make_expert()
    with pytest.raises(RuleError, match="Give a reason"):
        move(manager, expert, "suspended", " \n")
    with pytest.raises(Http404):
        move(make_expert().user, expert, "suspended")
    assert status_of(expert) == "active"


def test_a_manager_decides_nothing_about_themselves(manager):
    with pytest.raises(RuleError, match="nobody decides their own"):
        invite_expert(actor=manager, email=manager.email, status="nda")
    own = invite_expert(actor=manager, email=manager.email)
    mine = {"actor": manager, "expert_id": own.pk}
    for decide in (
        lambda: move(manager, own, "exam"),
        lambda: set_tier(stack=stack(), level=5, reason="I am good.", **mine),
        lambda: profiles.update_expert(clearance=Sensitivity.RESTRICTED, **mine),
        lambda: profiles.set_conflicts(clients=[], **mine),
    ):
        with pytest.raises(RuleError, match="Nobody decides their own"):
            decide()
    with pytest.raises(TypeError):
        profiles.update_own_profile(actor=manager, clearance=Sensitivity.RESTRICTED)


def test_the_public_form_is_off_until_a_manager_opens_it(manager, client):
    assert client.post("/apply/", application()).status_code == 404
    assert "/apply/" not in client.get(reverse("account_login")).text

    update_policy(actor=manager, takes_applications=True)

    assert "/apply/" in client.get(reverse("account_login")).text
    page = client.post("/apply/", application(), follow=True)
    assert "Your application is being screened" in page.text
    expert = Expert.objects.get()
    assert (expert.user.email, expert.user.time_zone, [*expert.stacks.all()]) == (
        "ada@example.org",
        "Asia/Shanghai",
        [stack()],
    )
    assert waiting(manager) == {"Applicants to screen": 1}


@pytest.mark.parametrize(
    ("change", "problem"),
    [({"password": "short"}, "too short"), ({"stacks": []}, "required"), ({"years_of_experience": 99}, "60")],
)
def test_a_bad_application_keeps_what_was_typed_and_stores_nothing(manager, client, change, problem):
    update_policy(actor=manager, takes_applications=True)
    page = client.post("/apply/", application(background="I built a <b>compiler</b>.", **change))
    assert problem in page.text
    assert "I built a &lt;b&gt;compiler" in page.text
    assert User.objects.count() == 1


def test_an_application_cannot_take_over_an_address(manager, project, client, letters):
    update_policy(actor=manager, takes_applications=True)
    assert "cannot be used to apply" in client.post("/apply/", application(email=manager.email.upper())).text
    client.post("/apply/", application())
    grant = {"actor": manager, "project_id": project.pk, "email": "ada@example.org", "role": Role.CLIENT}
    with pytest.raises(RuleError, match="has not proved"):
        accounts.invite_to_project(**grant)

    (letter,) = letters()
    with patch("django.utils.timezone.now", return_value=timezone.now() + timedelta(hours=1)):
        for _ in range(2):
            client.post(reverse("resend_address_proof"))
        assert [again.body for again in letters()] == [letter.body]
    path = re.search(r"/apply/confirm/\S+", letter.body).group()
    assert "belongs to another account" in browser_for(manager).get(path).text
    client.get(path)
    assert accounts.invite_to_project(**grant).user.email_is_trusted


def test_from_invitation_to_active_work_with_a_letter_at_each_step(manager, letters):
    expert = invite_expert(actor=manager, email="ada@example.org", stacks=[stack()])
    browser = Browser()
    path = re.search(r"/accounts/invitation/\S+", letters()[0].body).group()
    assert "Start with your profile" in browser.post(path, {"name": "Ada", "password": PASSWORD}, follow=True).text
    assert waiting(manager) == {}
    browser.post(reverse("expert_profile"), application())
    assert waiting(manager) == {"Applicants to screen": 1}

    move(manager, expert, "exam", "A private remark.")
    evidence.report_exam(expert_id=expert.pk, key="first", right=7, total=10, pass_mark=70)
    assert "sign the NDA" in browser.get(reverse("standing")).text
    browser.post(reverse("standing"), {"version": 1, "signed_name": "Ada"})
    assert waiting(manager) == {"Tier proposals": 1}
    evidence.report_quality(expert_id=expert.pk, stack_id=stack().pk, accepted=5, right=1, checked=1)
    assert waiting(manager)["Experts ready to leave probation"] == 1
    move(manager, expert, "active")

    steps = list(expert.moves.order_by("pk").values_list("after", flat=True))
    assert steps == ["screening", "exam", "nda", "probation", "active"]
    sent = letters()
    assert [letter.subject for letter in sent] == [f"[Jurybox] {admission.NEWS[step]}" for step in steps[1:]]
    assert all(letter.to == ["ada@example.org"] and "private" not in letter.body for letter in sent)


def test_without_mail_only_the_sender_can_copy_an_invitation(manager):
    expert = invite_expert(actor=manager, email="ada@example.org", name="=1+1")
    link = accounts.invitation_link(accounts.sent_invitations(manager).get())
    sender, other = browser_for(manager), browser_for(make_manager())
    for path in (reverse("admin:experts_expert_change", args=[expert.pk]), reverse("invitation_links")):
        assert link in sender.get(path).getvalue().decode()
        assert link not in other.get(path).getvalue().decode()
    assert b",'=1+1," in sender.get(reverse("invitation_links")).getvalue()


def test_failed_exams_count_once_and_end_with_a_manager(manager):
    expert = make_expert(status="exam", tier=None)
    for key in ("a", "a", "b"):
        evidence.report_exam(expert_id=expert.pk, key=key, right=69, total=100, pass_mark=70)
    assert (status_of(expert), waiting(manager)) == ("exam", {})
    evidence.report_exam(expert_id=expert.pk, key="c", right=0, total=100, pass_mark=70)
    assert waiting(manager) == {"Applicants with no exam attempt left": 1}
    assert "no attempt left" in browser_for(expert.user).get(reverse("standing")).text
    assert move(manager, expert, "exam").failed_exams == 0


def test_a_pass_does_not_undo_a_rejection(manager):
    expert = move(manager, make_expert(status="exam"), "rejected")
    evidence.report_exam(expert_id=expert.pk, key="late", right=9, total=9, pass_mark=70)
    assert status_of(expert) == "rejected"


@pytest.mark.parametrize("status", [*Expert.APPLYING, "rejected"])
def test_an_applicant_sees_no_client_data_even_from_a_pool(manager, status):
    round = make_round(make_project(manager, name="Hushed project"), name="Hushed study")
    make_task(round, prompt="Hushed prompt")
    expert = make_expert(round, status=status)
    browser = browser_for(expert.user)
    for name in ("expert_home", "standing", "expert_profile", "expert_tiers", "earnings"):
        page = browser.get(reverse(name), follow=True)
        assert page.status_code == 200
        assert "Hushed" not in page.text
        assert round.project.client.name not in page.text
    assert browser.get(reverse("nda", args=[round.project_id])).status_code == 404
    assert browser.get(reverse("propose", args=[round.pk])).status_code == 404
    assert browser.get(reverse("admin:experts_expert_changelist"), follow=True).status_code == 404
    claim = api_for(expert.user).post(reverse("api_claim"), {}, content_type="application/json")
    assert claim.json()["assignment"] is None
    assert claim_seat(actor=expert.user) is None


def test_suspension_returns_their_seats_and_an_upheld_appeal_reinstates(project, manager):
    round = make_round(project, reviewers=1)
    make_task(round)
    expert, colleague = make_expert(round), make_expert(round)
    held = claim_seat(actor=expert.user)
    assert claim_seat(actor=colleague.user) is None

    move(manager, expert, "suspended")
    assert browser_for(expert.user).get(reverse("workbench", args=[held.pk])).status_code == 404
    run_due_jobs()
    assert claim_seat(actor=colleague.user).seat == held.seat

    appeal = appeals.appeal_status(actor=expert.user, reason="It was not me.")
    appeals.uphold_appeal(actor=manager, appeal_id=appeal.pk, reason="True.")
    make_task(round)
    assert claim_seat(actor=expert.user)


def test_a_declared_conflict_bars_the_client_until_its_manager_lifts_it(project, manager):
    round = make_round(project)
    make_task(round)
    expert = make_expert(round)
    name = project.client.name
    profiles.update_own_profile(actor=expert.user, declared_conflicts=f"{name}0 Ltd")
    assert not expert.conflicts.exists()
    profiles.update_own_profile(actor=expert.user, declared_conflicts=f"I advise {name.upper()}.")
    profiles.update_own_profile(actor=expert.user, declared_conflicts="")
    assert claim_seat(actor=expert.user) is None
    assert waiting(manager) == {"Declared conflicts to check": 1}

    outsider = make_manager()
    profiles.set_conflicts(actor=outsider, expert_id=expert.pk, clients=[])
    assert claim_seat(actor=expert.user) is None
    assert name not in browser_for(outsider).get(reverse("admin:experts_expert_change", args=[expert.pk])).text
    profiles.set_conflicts(actor=make_member(project, Role.MANAGER), expert_id=expert.pk, clients=[])
    assert claim_seat(actor=expert.user)


def test_a_mistyped_year_of_return_is_refused(db):
    browser, day = browser_for(make_expert().user), timezone.now().date() + timedelta(days=3650)
    assert "Check the year" in browser.post(reverse("expert_profile"), application(away_until=day)).text
