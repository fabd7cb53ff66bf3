from collections import Counter

import pytest
from django.db import IntegrityError
from django.urls import reverse

from analytics.improvement.draws import current_allocation, draw_arm, set_allocation
from analytics.logs.pseudonyms import pseudonymiser
from analytics.models import Draw
from compliance.models import AuditEvent, IdempotencyKey, Role
from tests.api.calls import read, refusal, send
from tests.factories import api_for, browser_for, make_arm, make_member, make_project


@pytest.fixture
def arms(manager, project):
    arms = [make_arm(project, name=name) for name in ("Old", "New")]
    set_allocation(actor=manager, project_id=project.pk, weights={arms[0].pk: 3, arms[1].pk: 1})
    return arms


@pytest.fixture
def client_user(project):
    return make_member(project, Role.CLIENT)


def test_arms_are_drawn_in_proportion_to_their_weights(project, arms, client_user):
    draws = [draw_arm(actor=client_user, project_id=project.pk, user="same") for _ in range(120)]

    counts = Counter((draw.arm_id, draw.probability) for draw in draws)

    assert counts == pytest.approx({(arms[0].pk, 0.75): 90, (arms[1].pk, 0.25): 30}, abs=12)


def test_a_retry_gets_the_same_draw_and_the_users_id_is_stored_nowhere(project, arms, client_user):
    api, path = api_for(client_user, ["draw"]), f"projects/{project.pk}/draws/"

    first, again = (send(api, path, {"user": "ann@example.com"}, key="chat-1") for _ in range(2))

    draw = Draw.objects.get()
    assert (first.status_code, first.json()["id"], first.json()["log"]) == (201, str(draw.pk), None)
    assert again.json() == first.json()
    assert first.json()["probabilities"] == {str(arms[0].pk): 0.75, str(arms[1].pk): 0.25}
    assert draw.user == pseudonymiser(project.pk)("ann@example.com")
    assert "ann@" not in str([list(model.objects.values()) for model in (Draw, IdempotencyKey, AuditEvent)])


def test_drawing_takes_its_own_scope_which_allows_nothing_else(project, arms, client_user):
    assert send(api_for(client_user, ["read"]), f"projects/{project.pk}/draws/", {"user": "a"}).status_code == 403
    assert api_for(client_user, ["draw"]).get(reverse("api_improvement", args=[project.pk])).status_code == 403


def test_a_draw_keeps_its_probabilities_when_the_shares_change(manager, project, arms):
    api, draw = api_for(manager), draw_arm(actor=manager, project_id=project.pk, user="a")

    send(api, f"projects/{project.pk}/allocation/", {"arms": [{"arm": a.pk, "weight": 1} for a in arms]}, method="put")

    assert [arm["probability"] for arm in read(api, f"projects/{project.pk}/allocation/")["arms"]] == [0.5, 0.5]
    assert list(read(api, f"draws/{draw.pk}/")["probabilities"].values()) == [0.75, 0.25]
    with pytest.raises(IntegrityError, match="never change"):
        Draw.objects.update(probability=0.5)


@pytest.mark.parametrize("shares", [[(0, 1)], [(0, 1), (1, 0)], [(0, 99), (1, 1)], [(0, 1), (0, 1)], [(0, 1), (2, 1)]])
def test_shares_that_could_not_give_a_board_are_refused(manager, project, arms, shares):
    known, before = [*arms, make_arm(make_project(manager))], current_allocation(project)
    body = {"arms": [{"arm": known[place].pk, "weight": weight} for place, weight in shares]}

    response = send(api_for(manager), f"projects/{project.pk}/allocation/", body, method="put")

    assert refusal(response) == (400, "invalid", ["arms"])
    assert current_allocation(project) == before


def test_a_manager_changes_and_stops_the_draws_on_the_page_and_nobody_else_can(manager, project, arms, client_user):
    page, browser = reverse("arm_draws", args=[project.pk]), browser_for(manager)
    even = {f"weight-{arm.pk}": 50 for arm in arms}

    assert browser_for(make_member(project, Role.AUDITOR)).post(page, even).status_code == 404
    assert (
        send(api_for(client_user), f"projects/{project.pk}/allocation/", {"arms": []}, method="put").status_code == 404
    )
    assert "Give a weight to 2" in browser.post(page, {f"weight-{arms[0].pk}": 1}).text
    assert "Old: 50%, New: 50%" in browser.post(page, even, follow=True).text
    browser.post(page, even | {"stop": ""})

    stopped = send(api_for(client_user), f"projects/{project.pk}/draws/", {"user": "a"})
    assert refusal(stopped)[:2] == (409, "conflict")
