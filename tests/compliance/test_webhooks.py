import json
import re

import pytest
import standardwebhooks
from django.urls import reverse
from django.utils import timezone

from compliance import grants
from compliance.models import Delivery, Role, Webhook
from compliance.webhooks import delivering, managing
from core.events import publish
from core.models import Job
from core.outbox import run_due_jobs
from tests import factories
from tests.queries import count_for
from tests.receiver import HOST, receiving


@pytest.fixture
def net(monkeypatch, settings):
    with receiving(monkeypatch, settings) as net:
        yield net


@pytest.fixture
def customer(project):
    return factories.make_member(project, Role.CLIENT)


def add(user, project, url, events=tuple(Webhook.Event.values)):
    return managing.add_webhook(actor=user, project_id=project.pk, url=url, events=events)


def release(project, release_id=7):
    delivering.announce_release(release_id=release_id, round_id=3, project_id=project.pk)
    run_due_jobs()


def skip_the_wait():
    Job.objects.update(run_at=timezone.now())
    run_due_jobs()


def test_a_release_is_announced_once_and_signed(net, project, customer):
    webhook, secret = add(customer, project, net.url)
    add(customer, project, net.url, ["alert.raised"])
    stranger = factories.make_manager()
    add(stranger, factories.make_project(stranger), net.url)

    release(project)
    release(project)

    (request,) = net.requests
    message = standardwebhooks.Webhook(secret).verify(request.body, request.headers)
    assert message["type"] == "release.published"
    assert message["data"] == {"release_id": 7, "round_id": 3, "project_id": project.pk}
    assert secret.removeprefix("whsec_") not in webhook.encrypted_secret


def test_an_alert_reaches_a_client_only_once_it_is_shared(net, manager, project, customer):
    add(manager, project, f"{net.url}/manager")
    add(customer, project, f"{net.url}/client")
    heard = []
    for event in ("alert.raised", "alert.shared"):
        publish(event, alert_id=5, round_id=3, project_id=project.pk)
        run_due_jobs()
        heard.append([request.path for request in net.requests])

    assert heard == [["/hook/manager"], ["/hook/manager", "/hook/client"]]
    assert {json.loads(request.body)["type"] for request in net.requests} == {"alert.raised"}


def test_a_failure_is_tried_again_under_the_same_id(net, project, customer):
    add(customer, project, net.url)
    net.statuses = [500, 302]
    release(project)
    assert len(net.requests) == 1

    for _ in range(3):
        skip_the_wait()

    delivery = Delivery.objects.get()
    assert (delivery.status, [attempt["status"] for attempt in delivery.tries]) == ("delivered", [500, 302, 200])
    assert {request.headers["webhook-id"] for request in net.requests} == {str(delivery.pk)}


def test_it_gives_up_after_ten_tries_and_can_be_sent_again(net, project, customer):
    webhook, _ = add(customer, project, net.url)
    net.statuses = [503] * 10
    release(project)
    for _ in range(11):
        skip_the_wait()
    assert (Delivery.objects.get().status, len(net.requests)) == ("failed", 10)

    managing.send_again(actor=customer, webhook_id=webhook.pk, delivery_id=Delivery.objects.get().pk)
    run_due_jobs()

    assert Delivery.objects.get().status == "delivered"


def test_gone_pauses_the_webhook(net, project, customer):
    add(customer, project, net.url)
    net.statuses = [410]
    release(project)
    skip_the_wait()
    release(project, 8)

    assert (Webhook.objects.get().is_active, len(net.requests)) == (False, 1)


def test_messages_stop_with_their_owners_grant(net, manager, project, customer):
    add(customer, project, net.url)
    net.statuses = [500]
    release(project)

    grants.revoke_grant(actor=manager, grant_id=customer.grants.get().pk)
    skip_the_wait()
    release(project, 8)

    assert (Delivery.objects.get().status, len(net.requests)) == ("failed", 1)


def test_a_name_that_turns_private_later_is_not_dialled(net, project, customer):
    add(customer, project, net.url)
    net.names[HOST] = ["10.1.2.3"]
    release(project)

    assert net.dialled == []
    assert "no public address" in Delivery.objects.get().tries[0]["problem"]


def test_a_client_sets_one_up_tests_it_and_replaces_its_secret(net, project, customer):
    browser, values = factories.browser_for(customer), {"project": project.pk, "events": ["release.published"]}
    net.names["inside.test"] = ["10.1.2.3"]
    assert "no public address" in browser.post(reverse("webhooks"), values | {"url": "https://inside.test/"}).text
    assert "whsec_" in browser.post(reverse("webhooks"), values | {"url": net.url}).text
    page = reverse("webhook", args=[Webhook.objects.get().pk])

    secret = re.search(r"whsec_[^<]+", browser.post(page, {"do": "replace_secret"}).text)[0]
    browser.post(page, {"do": "test"})
    run_due_jobs()

    assert standardwebhooks.Webhook(secret).verify(net.requests[0].body, net.requests[0].headers)
    assert "HTTP 200" in browser.get(page).text
    assert "whsec_" not in browser.get(page).text
    assert factories.browser_for(factories.make_member(project, Role.CLIENT)).get(page).status_code == 404
    browser.post(page, {"do": "remove"})
    assert not Webhook.objects.exists()


def test_its_pages_cost_the_same_however_long(net, manager, project, customer):
    browser, (webhook, _) = factories.browser_for(manager), add(customer, project, net.url)
    pages = [reverse("webhooks"), reverse("webhook", args=[webhook.pk])]
    release(project)
    before = [count_for(browser, page) for page in pages]
    for number in range(3):
        add(manager, project, net.url)
        release(project, number)

    assert [count_for(browser, page) for page in pages] == before
