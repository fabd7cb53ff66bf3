import csv
import html
import io
import re
from datetime import timedelta

import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from analytics import previews, results
from compliance.models import AuditEvent
from core.models import Job
from core.outbox import run_due_jobs
from tasks.models import Task
from tasks.services.rounds import reopen_round
from tests import factories
from tests.analytics.rounds import judge_round
from tests.api.calls import made, read, refusal, send

pytestmark = [pytest.mark.usefixtures("no_charts"), pytest.mark.slow]


@pytest.fixture
def admin(world):
    return factories.browser_for(world.manager)


def page(admin, name, row, **query):
    response = admin.get(reverse(name, args=[row.pk] if row else []), query)
    assert response.status_code == 200
    return response


def links(response, part):
    return {html.unescape(link) for link in re.findall(rf'href="([^"]*{part}[^"]*)"', response.text)}


def pages_of(world):
    rounds = [world.dropped, world.gsb, world.ranking]
    return [
        *(("round_results", round) for round in rounds),
        *(("study_results", round.study) for round in rounds),
        ("project_board", world.project),
        ("alert", world.alert),
    ]


def test_every_table_downloads_with_as_many_rows_as_it_shows(world, admin):
    for name, row in pages_of(world):
        response = page(admin, name, row)
        assert response.context["exhibits"]
        for exhibit in response.context["exhibits"]:
            assert f"?csv={exhibit.key}" in response.text
            header, *rows = csv.reader(exhibit.csv())
            assert [len(row) for row in rows] == [len(header)] * len(exhibit.rows)


def test_csv_holds_the_figures_and_no_formula(world, admin):
    body = page(admin, "round_results", world.gsb, csv="criteria").content.decode("utf-8-sig")
    first = next(csv.DictReader(io.StringIO(body)))

    assert (first["Criterion"], first[f"{world.first}: n"]) == ("'=Runs the tests", "3")
    assert float(first[str(world.first)]) == pytest.approx(1 / 3)


def test_each_kind_of_figure_leads_to_tasks(world, admin):
    found = {link for name, row in pages_of(world) for link in links(page(admin, name, row), "/evidence/")}
    kinds = {re.sub(r"=[^&]*", "", link) + "overall" * ("overall" in link): link for link in sorted(found)}

    assert len(kinds) > 12
    assert [link for link in kinds.values() if not admin.get(link).context["sheets"]] == []


def test_evidence_gives_the_worst_tasks_first_with_reasons_and_steps_and_no_names(world):
    results.share_results(actor=world.manager, round_id=world.dropped.pk)
    client, about = factories.browser_for(world.client), {"dimension": "context", "arm": world.arm.pk}
    worst = page(client, "round_evidence", world.dropped, dimension="tool_use", against=world.anchor.pk)
    text = page(client, "round_evidence", world.dropped, **about, cut="difficulty:1").text

    assert [sheet.reading for sheet in worst.context["sheets"]] == ["Difference −3.00"] * 5 + ["Difference −2.00"]
    assert re.findall(r"Task at (\d)", text) == ["0", "1", "2"]
    assert all(part in text for part in ("As [expert], I saw &lt;script&gt;", "1 failed", "Missed an error"))
    assert not any(part in text for part in ("Robin", "/admin/", "<b>&quot;3", '<b>"3'))
    assert AuditEvent.objects.filter(action="results.evidence_viewed", actor=world.client).count() == 2


def test_a_withdrawn_task_shows_nothing_of_itself(world, admin):
    world.dropped.tasks.update(station=Task.Station.WITHDRAWN)
    text = page(admin, "round_evidence", world.dropped).text

    assert ("since been withdrawn" in text, "Task at" in text, "I saw" in text) == (True, False, False)


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("arm=0", 404),
        ("dimension=nothing", 404),
        ("outcome=good", 404),
        ("failure=nothing", 404),
        ("cut=colour:red", 400),
        ("cut=stack:Cobol", 200),
        ("criterion=nothing&page=x", 200),
    ],
)
def test_an_address_that_names_nothing_is_no_server_error(world, admin, query, status):
    assert admin.get(f"{reverse('round_evidence', args=[world.gsb.pk])}?{query}").status_code == status


def test_a_cut_without_tasks_says_so(world, admin):
    for name, row in pages_of(world)[:-1]:
        assert "on such tasks" in page(admin, name, row, cut="stack:Cobol").text


def test_a_client_learns_nothing_of_a_round_until_it_is_shared(world, admin):
    client, api = factories.browser_for(world.client), factories.api_for(world.client)
    hidden = [("round_results", world.dropped), ("round_evidence", world.dropped), ("alert", world.alert)]

    assert [client.get(reverse(name, args=[row.pk])).status_code for name, row in hidden] == [404] * 3
    assert api.get(reverse("api_round_results", args=[world.dropped.pk])).status_code == 404
    assert read(api, "alerts/")["results"] == read(api, f"projects/{world.project.pk}/board/")["figures"]["arms"] == []
    assert "Elm" not in page(client, "study_results", world.dropped.study).text
    assert "Elm" not in page(client, "project_board", world.project).text

    admin.post(reverse("change_results", args=[world.dropped.pk]), {"action": "share"})
    admin.post(world.alert.get_absolute_url(), {"note": "Between managers."})

    assert all("Provisional" in page(client, name, row).text for name, row in hidden)
    assert "Between managers." in page(admin, "alert", world.alert).text
    assert "Between managers." not in page(client, "alert", world.alert).text + str(read(api, "alerts/"))
    assert [r["number"] for r in read(api, f"studies/{world.dropped.study_id}/results/")["figures"]["rounds"]] == [3]


def test_staff_see_an_open_round_as_it_stands_and_its_client_what_was_shared(world, admin):
    round = reopen_round(actor=world.manager, round_id=world.level.pk, reason="More.")
    results.share_results(actor=world.manager, round_id=round.pk)
    judge_round(round, world.experts[2:3])
    stored = round.results.count()

    assert page(admin, "round_results", round).context["data"]["judgments"] == 3
    assert page(factories.browser_for(world.client), "round_results", round).context["data"]["judgments"] == 2
    assert (round.results.count(), round.looks.count()) == (stored, 1)


def test_a_draft_and_a_stale_result_say_what_to_do(world, admin):
    draft = factories.make_round(world.project, is_open=False)
    assert "once the round has opened" in page(admin, "round_results", draft).text

    world.gsb.tasks.filter(pk=world.gsb.tasks.first().pk).update(station=Task.Station.WITHDRAWN)
    assert "Work them out again" in page(admin, "round_results", world.gsb).text
    admin.post(reverse("change_results", args=[world.gsb.pk]), {"action": "refresh"})
    assert page(admin, "round_results", world.gsb).context["data"]["tasks"] == 5


def test_the_admin_home_leads_to_the_alerts_that_wait(world, admin):
    (link,) = links(page(admin, "admin:index", None), "acknowledged_at")

    assert list(admin.get(link).context["cl"].result_list) == [world.alert]


def test_thresholds_are_set_on_their_page(world, admin):
    study = world.dropped.study
    form = page(admin, "study_thresholds", study).context["form"]
    admin.post(reverse("study_thresholds", args=[study.pk]), form.initial | {"same_margin": 0.2})

    assert results.preview(world.dropped).data["thresholds"]["same_margin"] == 0.2


def test_the_api_cuts_shares_and_acknowledges(world):
    api, round, alert = factories.api_for(world.manager), f"rounds/{world.dropped.pk}", f"alerts/{world.alert.pk}"

    assert read(api, f"{round}/results/?cut=difficulty:2")["figures"]["tasks"] == 3
    assert made(api, f"{round}/results/share/")["is_provisional"]
    assert read(api, f"alerts/?study={world.dropped.study_id}")["results"][0]["shared_at"]
    assert read(api, f"alerts/?round={world.gsb.pk}")["results"] == []
    made(api, f"{round}/results/unshare/")
    assert made(api, f"{alert}/acknowledge/", note="Seen.")["shared_at"] is None
    assert refusal(send(api, f"{alert}/acknowledge/"))[:2] == (409, "conflict")


def test_queries_do_not_grow_with_tasks_or_rounds(world, admin):
    def queries(name, row, **query):
        cache.clear()
        with CaptureQueriesContext(connection) as captured:
            page(admin, name, row, **query)
        return len(captured)

    one_task = queries("round_evidence", world.dropped, failure="missed_error", cut="difficulty:1")
    assert queries("round_evidence", world.dropped, failure="missed_error") == one_task <= 40
    assert queries("round_results", world.level) == queries("round_results", world.dropped) <= 20
    assert queries("study_results", world.gsb.study) == queries("study_results", world.dropped.study) <= 20
    one_round = queries("admin:analytics_result_changelist", None, round__study__id__exact=world.gsb.study_id)
    assert queries("admin:analytics_result_changelist", None) == one_round <= 15
    assert queries("admin:analytics_alert_changelist", None) <= 15
    # The board reads each round's preferences once, and then keeps them.
    assert queries("project_board", world.project) <= 15 + 8 * world.project.rounds.count()


def test_a_large_open_round_shows_figures_from_a_job(world, admin, monkeypatch):
    monkeypatch.setattr(previews, "LARGE_FROM_TASKS", 2)
    cache.clear()
    round = factories.make_round(world.project, reviewers=1)
    for expert in world.experts:
        factories.join(expert, round)
    judge_round(round, world.experts[:2])
    path = reverse("round_results", args=[round.pk])

    def poll():
        return admin.get(f"{path}?ready", headers={"HX-Request": "true"})

    assert "being worked out" in admin.get(path).text
    assert poll().status_code == 204
    assert Job.objects.filter(name=previews.work_out_preview.name).count() == 1
    run_due_jobs()
    assert poll().headers["HX-Refresh"] == "true"
    assert "2 judgments by" in admin.get(path).text
    assert factories.browser_for(world.client).get(path).status_code == 404

    judge_round(round, world.experts[2:3])
    monkeypatch.setattr(previews, "FRESH_FOR", timedelta(0))
    cache.delete(f"{previews._key(round.pk)}:asked")  # as time would
    assert "2 judgments by" in admin.get(path).text
    run_due_jobs()
    assert "3 judgments by" in admin.get(path).text
