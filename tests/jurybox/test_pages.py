"""The pages that span apps, and the admin's lists."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from compliance import accounts
from compliance.models import Client, Project, Role
from tasks.models import Round, Study, Task
from tasks.services.claims import claim_seat
from tests import factories
from tests.factories import browser_for, make_expert, make_round, make_task, propose
from tests.queries import count_for

pytestmark = pytest.mark.slow

LISTS = [
    *(f"admin:tasks_{model}_changelist" for model in ("arm", "study", "poolmember", "round", "task", "assignment")),
    *(f"admin:compliance_{model}_changelist" for model in ("client", "project", "grant", "invitation", "auditevent")),
    "admin:index",
]


def set_up_form(**more):
    return {
        "client": "Example Labs",
        "project": "Agent",
        "sensitivity": 1,
        "study-name": "New against old",
        "study-mode": "gsb",
        "study-reviewers": 2,
        "study-review_percent": 100,
        "arm1-name": "New",
        "arm2-name": "Old",
        "target_tasks": 5,
        "deadline": f"{timezone.now() + timedelta(days=3):%Y-%m-%dT%H:%M}",
    } | more


def test_the_guided_set_up_leads_from_a_client_to_a_round_and_warns_of_a_small_pool(manager):
    form = set_up_form(client_email="client@example.com", experts=[make_expert().pk])

    board = browser_for(manager).post(reverse("set_up"), form, follow=True)

    round = Round.objects.get()
    assert [pin.arm.name for pin in round.pinned_arms.all()] == ["New", "Old"]
    assert round.project.grants.get(role=Role.CLIENT).user.email == "client@example.com"
    assert "Each task needs 3 different experts, and the pool has 1." in board.text


def test_the_board_says_when_invitation_links_must_be_sent_by_hand(manager, settings):
    browser = browser_for(manager)
    board = browser.post(reverse("set_up"), set_up_form(client_email="client@example.com")).url

    settings.HAS_MAIL_SERVER = False
    assert "1 person has not joined" in browser.get(board).text
    settings.HAS_MAIL_SERVER = True
    assert "not joined" not in browser.get(board).text


def test_the_first_steps_stay_on_the_home_page_until_a_release(manager, project):
    round, browser = make_round(project), browser_for(manager)
    assert "Your first round" in browser.get("/admin/").text

    Round.objects.filter(pk=round.pk).update(status=Round.Status.RELEASED)
    assert "Your first round" not in browser.get("/admin/").text


@pytest.mark.parametrize("origin", ["/admin/", "//example.com/", "https://example.com/", "logout"])
def test_a_decision_returns_to_where_it_was_asked_for_but_never_to_another_site(origin, manager, project):
    study = make_round(project).study
    path = reverse("admin:tasks_study_decide", args=[study.pk, "add_experts"], query={"next": origin})

    answer = browser_for(manager).post(path, {"experts": [make_expert().pk], "confirm": "yes"})

    assert answer.url == (origin if origin == "/admin/" else reverse("admin:tasks_study_change", args=[study.pk]))


def test_a_refused_set_up_saves_nothing_and_keeps_what_was_typed(manager):
    page = browser_for(manager).post(reverse("set_up"), set_up_form(**{"arm2-name": "new"}))

    assert "Nothing was saved" in page.text and "New against old" in page.text
    assert not (Client.objects.exists() or Project.objects.filter(is_builtin=False).exists() or Study.objects.exists())


def test_the_admin_home_leads_to_tasks_that_are_graded_in_bulk(manager, project):
    round, browser = make_round(project), browser_for(manager)
    expert = make_expert(round)
    proposed = [propose(expert, round).pk for _ in range(2)]
    waiting = f"{reverse('admin:tasks_task_changelist')}?needs=grade"
    assert f'href="{waiting}"><strong>2</strong>' in browser.get(reverse("admin:index")).text

    browser.post(waiting, {"action": "confirm_grade", "_selected_action": proposed, "confirm": "1", "difficulty": 2})

    assert set(Task.objects.values_list("grade", "difficulty")) == {("confirmed", 2)}
    assert waiting not in browser.get(reverse("admin:index")).text


def test_a_manager_assigns_by_hand_in_the_admin_and_reads_a_refusal(manager, project):
    round, browser = make_round(project), browser_for(manager)
    able, junior, task = make_expert(round), make_expert(round, tier=1), make_task(round)
    page = reverse("admin:tasks_task_decide", args=[task.pk, "assign"])

    assert "is below tier 2 in Python." in browser.post(page, {"expert": junior.pk, "confirm": "1"}).text
    browser.post(page, {"expert": able.pk, "confirm": "1"})

    assert task.assignments.get().expert == able


@pytest.mark.parametrize("lookup", ["prompt__startswith=F", "round__pinned_arms__arm__encrypted_key__gte=a"])
def test_a_list_filters_only_on_what_it_offers(lookup, manager):
    assert browser_for(manager).get(f"{reverse('admin:tasks_task_changelist')}?{lookup}").status_code == 400


def test_no_page_takes_more_queries_for_more_rows(manager, project):
    round = make_round(project)
    expert = make_expert(round, capacity=20)

    def grow():
        other = make_round(factories.make_project(manager), "gsb")
        factories.join(expert, other)
        accounts.invite(actor=manager, email=f"invited{other.pk}@example.com")
        for place in (round, other):
            make_task(place, difficulty=5)
            make_task(place)
            propose(make_expert(place), place)
        claim_seat(actor=expert.user)
        propose(expert, other)

    def counts():
        paths = [*map(reverse, LISTS), reverse("round_board", args=[round.pk])]
        found = {path: count_for(as_manager, path) for path in paths}
        return found | {"/expert/": count_for(as_expert, "/expert/")}

    as_manager, as_expert = browser_for(manager), browser_for(expert.user)
    grow()
    before = counts()
    grow()
    grow()

    assert counts() == before
    assert max(before[reverse(name)] for name in LISTS[:-1]) <= 12


def test_the_sign_in_page_of_an_empty_installation_says_how_to_get_in(db, client):
    assert "no account yet" in client.get(reverse("account_login")).text
    factories.make_user()
    assert "no account yet" not in client.get(reverse("account_login")).text
