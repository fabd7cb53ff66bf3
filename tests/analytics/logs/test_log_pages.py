from datetime import date

import pytest
from django.core.cache import cache
from django.urls import reverse

from analytics.models import LogUpload, MinedTrace
from compliance.models import Role, Scope
from core.outbox import run_due_jobs
from tasks.services.claims import claim_seat
from tests.api.calls import made, read, refusal
from tests.conversations import talk, upload, zip_of
from tests.factories import api_for, browser_for, make_expert, make_member, make_round, make_task
from tests.queries import count_for

pytestmark = pytest.mark.usefixtures("arms")


@pytest.fixture
def client_user(project):
    return make_member(project, Role.CLIENT)


def test_a_client_uploads_from_the_portal_and_sees_progress_then_problems(project, client_user):
    browser = browser_for(client_user)
    assert reverse("project_logs", args=[project.pk]) in browser.get("/portal/").text
    file = zip_of({"a.json": talk(), "<b>.txt": "Hello"})

    waiting = browser.post(reverse("log_uploads", args=[project.pk]), {"file": file, "arm": "Ash"}, follow=True)
    run_due_jobs()

    address = LogUpload.objects.get().get_absolute_url()
    assert "Waiting for a worker" in waiting.text
    assert browser.get(address, headers={"HX-Request": "true"})["HX-Refresh"] == "true"
    assert "&lt;b&gt;.txt" in browser.get(address).text
    assert MinedTrace.objects.count() == 1


def test_filters_narrow_the_list(project, manager, arms):
    upload(project, talk("complaint", prompt="Fix bug one."), arm="Ash", user="a", date=date(2026, 1, 5))
    second = upload(project, talk("praise", prompt="修复第二个测试"), arm="Beech", user="b", date=date(2026, 2, 5))
    one, two = MinedTrace.objects.order_by("pk")
    browser = browser_for(manager)

    def listed(**query):
        return list(browser.get(reverse("project_logs", args=[project.pk]), query).context["page"])

    assert listed() == [two, one]
    assert listed(arm=arms[0].pk) == listed(low="steering_effort") == listed(until="2026-01-31") == [one]
    assert listed(language="zh") == listed(user=two.user) == listed(upload=second.pk) == [two]
    assert listed(since="soon") == listed(source="runs") == []


@pytest.mark.parametrize("name", ["project_logs", "log_uploads", "admin:analytics_projectlogs_changelist"])
def test_lists_take_a_fixed_number_of_queries(project, manager, name):
    address, browser = reverse(name, args=[] if "admin" in name else [project.pk]), browser_for(manager)
    upload(project, talk(), arm="Ash")
    few = count_for(browser, address)
    for number in range(3):
        upload(project, talk(prompt=f"Prompt {number}"), arm="Beech", user=str(number))

    cache.clear()  # so that this visit is audited too

    assert count_for(browser, address) == few <= 16


def test_signals_of_a_run_reach_staff_but_no_client_reviewer_or_blind_view(project, manager, client_user):
    round = make_round(project)
    make_task(round)
    run_due_jobs()
    row, reviewer = MinedTrace.objects.get(), make_expert(round)
    bench = browser_for(reviewer.user).get(
        reverse("assignment", args=[claim_seat(actor=reviewer.user).pk]), follow=True
    )
    staff, client = browser_for(manager), browser_for(client_user)

    assert "signal-marks" in staff.get(row.get_absolute_url(), follow=True).text
    assert "signal-marks" not in staff.get(reverse("trace", args=[row.trace_id]), {"blind": ""}).text
    assert "trace-viewer" in bench.text
    assert "signal-marks" not in bench.text
    assert {client.get(reverse(name, args=[row.pk])).status_code for name in ("log", "log_part")} == {404}
    assert not client.get(reverse("project_logs", args=[project.pk]), {"source": "runs"}).context["rows"]
    assert read(api_for(client_user), "logs/?is_log=false")["results"] == []
    assert [found["run"] for found in read(api_for(manager), "logs/?is_log=false")["results"]] == [row.run_id]


def test_a_log_whose_trace_is_not_kept_still_shows_its_signals(project, manager):
    upload(project, talk("complaint"), arm="Ash")
    MinedTrace.objects.update(trace=None)

    assert "0.50" in browser_for(manager).get(MinedTrace.objects.get().get_absolute_url()).text


def test_a_script_uploads_once_with_its_own_scope_and_corrects_a_label(project, client_user):
    uploader, address = api_for(client_user, [Scope.LOGS]), reverse("api_log_uploads", args=[project.pk])

    def send(api=uploader, **values):
        body = {"file": zip_of({"a.json": talk("Hm")}), "arm": "Ash", "user": "u1"} | values
        return api.post(address, body, headers={"Idempotency-Key": "first"})

    assert send(api_for(client_user, [Scope.READ])).status_code == 403
    assert refusal(send(arm="Cedar")) == (400, "invalid", ["arm"])
    first, again = send(), send()
    run_due_jobs()

    assert (first.status_code, again.json()["id"], LogUpload.objects.count()) == (202, first.json()["id"], 1)
    assert read(uploader, f"log-uploads/{first.json()['id']}/")["added"] == 1
    assert uploader.get(reverse("api_logs")).status_code == 403
    [log] = read(api := api_for(client_user), "logs/")["results"]
    corrected = made(api, f"logs/{log['id']}/labels/", step=3, label="complaint")
    assert (log["steering_effort"], corrected["steering_effort"]) == (1, 0.5)
    assert corrected["findings"]["scores"]["steering_effort"]["steps_against"] == [3]
