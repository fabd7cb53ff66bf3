import pytest
from django.http import Http404

from analytics import alerts, results
from analytics.access import visible_alerts, visible_results
from analytics.jobs import store_results
from analytics.results import current_result
from analytics.trends import failure_history, study_trend
from core.errors import RuleError
from core.models import Job
from core.outbox import run_due_jobs
from releases.services.signoff import withdraw_release
from scoring.rubric_editing import described, edit_rubric
from scoring.rubrics import rubric_of
from tasks.services.rounds import mark_released, reopen_round
from tests import factories
from tests.analytics.rounds import close, closed_round, next_round
from tests.releases.rounds import released, small_round

pytestmark = pytest.mark.slow


def events(name):
    return [job.arguments["payload"] for job in Job.objects.filter(arguments__event=name)]


def close_again(world, round):
    return close(reopen_round(actor=world.manager, round_id=round.pk, reason="Once more."))


def test_a_drop_against_the_anchor_alerts_and_harder_tasks_do_not(world):
    alert = visible_alerts(world.manager).get()

    assert (alert.round, alert.dimension, alert.drop) == (world.dropped, "tool_use", pytest.approx(17 / 6))
    assert alert.summary.startswith(f"{world.arm} regressed in tool use, by 2.83 points (95% interval 2.40 to 3.26)")
    assert alert.test["level"] == pytest.approx(0.05 / 12 / 5)
    assert [event["alert_id"] for event in events("alert.raised")] == [alert.pk]
    assert "could have been missed" in current_result(world.harder).conclusion


def test_a_round_is_tested_once_however_often_its_job_runs(world):
    store_results(world.dropped.pk)

    assert (world.dropped.looks.count(), world.dropped.alerts.count()) == (1, 1)


def test_closing_again_spends_another_look_and_notifies_managers(world, settings, mailoutbox):
    settings.HAS_MAIL_SERVER = True
    round = close_again(world, world.dropped)

    assert [look.number for look in round.looks.order_by("pk")] == [3, 4]
    assert [alert.is_superseded for alert in round.alerts.order_by("pk")] == [True, False]
    (mail,) = [mail for mail in mailoutbox if "Alert" in mail.subject]
    assert mail.to == [world.manager.email]
    assert "Elm" not in mail.subject + mail.body


def test_thresholds_hold_for_a_series_and_change_with_the_next(world):
    study = {"actor": world.manager, "study_id": world.level.study_id}
    results.set_thresholds(**study, planned_rounds=1)
    kept = current_result(close_again(world, world.level)).data["regression"]
    results.set_thresholds(**study, new_series=True)
    fresh, used_up = (current_result(close_again(world, world.level)).data["regression"] for _ in range(2))

    assert [(test["look"], test["planned_rounds"]) for test in (kept, fresh, used_up)] == [(4, 12), (1, 1), (1, 1)]
    assert fresh["level"] == pytest.approx(0.01)
    with pytest.raises(RuleError):
        results.set_thresholds(**study, false_alert_percent=50)


def test_without_an_anchor_scores_fell_and_a_new_rubric_breaks_the_series(world):
    first, experts = factories.make_round(world.project, reviewers=1), world.experts
    for expert in experts:
        factories.join(expert, first)
    closed_round(first, experts)
    second = closed_round(next_round(first), experts, lambda place, _, key: 1 + (place == 0) if key == "context" else 4)
    version = rubric_of(first).version
    dimensions = described(version)
    dimensions[0]["name"] = "Renamed"
    edit_rubric(actor=world.manager, rubric_id=version.rubric_id, based_on=1, name="Ours", dimensions=dimensions)
    third = closed_round(next_round(first), experts[:2], lambda *_: 2)

    summary = second.alerts.get().summary
    assert " fell in context understanding" in summary
    assert "regress" not in summary + current_result(second).conclusion
    assert current_result(third).data["regression"]["tests"] == []
    line = study_trend(visible_results(world.manager, [first, second, third]))["scores"][0]
    assert (line["name"], [point["break"] for point in line["points"]]) == ("Renamed", [None, None, "new rubric"])


def test_an_alert_is_acknowledged_once_by_a_manager(world):
    assert alerts.waiting_counts(world.manager)[0].number == 1
    with pytest.raises(Http404):
        alerts.acknowledge_alert(actor=world.client, alert_id=world.alert.pk)

    assert alerts.acknowledge_alert(actor=world.manager, alert_id=world.alert.pk, note=" Known. ").note == "Known."
    assert alerts.waiting_counts(world.manager)[0].number == 0
    with pytest.raises(RuleError, match="already"):
        alerts.acknowledge_alert(actor=world.manager, alert_id=world.alert.pk)


def client_sees(world):
    return visible_results(world.client, world.project.rounds.all()), list(visible_alerts(world.client))


def test_sharing_shows_one_round_and_notifies_the_client_once(world, settings, mailoutbox):
    settings.HAS_MAIL_SERVER = True
    assert client_sees(world) == ([], [])

    result, _ = (results.share_results(actor=world.manager, round_id=world.dropped.pk) for _ in range(2))
    run_due_jobs()

    assert (client_sees(world), result.is_provisional) == (([result], [world.alert]), True)
    assert [mail.to for mail in mailoutbox] == [[world.client.email]]
    assert len(events("alert.shared")) == 1
    results.stop_sharing(actor=world.manager, round_id=world.dropped.pk)
    assert client_sees(world) == ([], [])


def test_a_client_keeps_what_was_released_and_sees_nothing_newer(world):
    result = current_result(world.dropped)
    mark_released(result.round)
    run_due_jobs()
    newer = current_result(close_again(world, world.dropped))
    results.stop_sharing(actor=world.manager, round_id=world.dropped.pk)

    assert newer != result
    assert client_sees(world) == ([result], [world.alert])
    assert not client_sees(world)[0][0].is_provisional


def test_withdrawing_a_release_takes_its_results_from_the_client(world):
    release = released(small_round(world.project, tasks=1))
    assert [result.round for result in client_sees(world)[0]] == [release.round]

    withdraw_release(actor=world.manager, release_id=release.pk, reason="It holds a secret.")

    assert client_sees(world) == ([], [])
    mark_released(release.round)
    assert len(client_sees(world)[0]) == 1


def test_failures_are_new_fixed_and_come_back():
    def round(number, failed):
        return {
            "round": {"id": number},
            "arms": [{"id": number, "name": f"Version {number}", "is_anchor": False, "lineage": 0}],
            "failures": {
                "runs": [{"arm": number, "runs": 20}],
                "rows": [{"failure": "gave_up", "label": "Gave up", "arms": [{"arm": number, "runs": failed}]}],
            },
        }

    (history,) = failure_history([round(number, failed) for number, failed in enumerate([0, 9, 7, 0, 1], 1)])

    assert [(cell["change"], cell.get("is_clear")) for cell in history["rows"][0]["versions"]] == [
        (None, None),
        ("new", True),
        (None, None),
        ("fixed", True),
        ("came_back", False),
    ]


@pytest.mark.parametrize(
    ("gaps", "words"),
    [
        ([-1, 0, 1], "rising in every dimension"),
        ([1, 0, -1], "falling in every dimension"),
        ([0, 0, 0], "steady in every dimension"),
        ([0, 1, -0.5], "too noisy to tell in every dimension"),
    ],
)
def test_the_trend_says_which_way_the_gap_to_the_anchor_goes(world, gaps, words):
    found = visible_results(world.manager, world.dropped.study.rounds.all())
    for result, gap in zip(found, gaps, strict=True):
        for row in result.data["gaps"]:
            if row["tasks"]:  # the owner's dimension stays unscored
                row["change"] |= {"estimate": gap, "standard_error": 0.05}

    assert study_trend(found)["conclusion"] == f"Over 3 rounds, the score against the anchor is {words}."
    assert study_trend(found[:2])["conclusion"].startswith("A trend needs three comparable rounds")
