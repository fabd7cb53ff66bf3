import csv
import io
from datetime import date, timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from analytics.improvement import boards
from analytics.improvement.draws import draw_arm, set_allocation
from analytics.models import MinedTrace, StoredBoard
from compliance.models import Role
from core.models import Job
from core.outbox import run_due_jobs
from tests.analytics.improvement_logs import add_chosen_logs, add_drawn_logs, add_log
from tests.api.calls import ROOT, read, refusal
from tests.factories import api_for, browser_for, make_arm, make_member, make_project, make_round, make_task
from tests.queries import count_for, queries

pytestmark = pytest.mark.slow


@pytest.fixture
def arms(project):
    return [make_arm(project, name=name) for name in ("Strong", "Weak", "Third")]


@pytest.fixture
def api(project):
    return api_for(make_member(project, Role.CLIENT), ["read"])


@pytest.fixture
def board(api, project):
    return lambda query="": read(api, f"projects/{project.pk}/improvement/?{query}")["figures"]


@pytest.fixture
def address(project, monkeypatch):
    monkeypatch.setattr("core.charts._render", lambda drawn, suffix: "")  # the browser test draws them
    return reverse("improvement_board", args=[project.pk])


def allocate(manager, weights):
    project_id = next(iter(weights)).project_id
    return set_allocation(actor=manager, project_id=project_id, weights={arm.pk: n for arm, n in weights.items()})


def rates(figures, key="improvement"):
    return {arm["name"]: arm[key]["estimate"] for arm in figures["arms"]}


def warned(figures):
    return {warning["check"]: warning["text"] for warning in figures["warnings"]}


def test_adjusting_turns_the_order_round_and_says_so(project, arms, board):
    add_chosen_logs(project, *arms[:2])

    figures = board()

    assert rates(figures) == pytest.approx({"Strong": 5, "Weak": -5}, abs=1.5)
    assert rates(figures, "raw_improvement")["Strong"] < -5
    assert figures["conclusion"].startswith("After adjustment, Strong comes first")
    assert figures["conclusion"].endswith("It is ahead of Weak. Raw means give another order: Weak, then Strong.")
    assert (figures["method"], figures["logs"], figures["users"]) == ("adjusted", 400, 23)


def test_drawn_logs_chosen_logs_runs_and_other_projects_are_never_pooled(manager, project, arms, board):
    add_chosen_logs(project, *arms[:2])
    alone = board()
    add_drawn_logs(allocate(manager, {arms[0]: 1, arms[1]: 3}), {arms[0]: 0.2, arms[1]: 0.8})
    add_log(project, arms[0], 1, run=make_task(make_round(project)).runs.first()).save()
    other = make_project(manager)
    add_log(other, make_arm(other), 1).save()
    StoredBoard.objects.all().delete()

    assert board("method=adjusted") == alone
    assert (board()["method"], board()["logs"]) == ("randomised", 200)
    assert rates(board()) == pytest.approx({"Weak": 30, "Strong": -30}, abs=1)


def test_changed_shares_do_not_favour_the_arm_that_was_drawn_in_good_times(manager, arms, board):
    first, second, _ = arms
    add_drawn_logs(allocate(manager, {first: 4, second: 1}), {first: 0.9, second: 0.9}, 400)
    add_drawn_logs(allocate(manager, {first: 1, second: 4}), {first: 0.3, second: 0.3}, 400)

    figures = board()

    assert rates(figures, "raw_improvement")["Strong"] > 15
    assert abs(rates(figures)["Strong"]) < 5
    assert "cannot yet be told apart" in figures["conclusion"]


def test_only_draws_that_could_have_given_every_compared_arm_count(manager, arms, board):
    values = dict(zip(arms, (0.8, 0.6, 0.4), strict=True))
    add_drawn_logs(allocate(manager, dict.fromkeys(arms[:2], 1)), values, 100)
    later = add_drawn_logs(allocate(manager, dict.fromkeys(arms, 1)), values, 150)

    all_three, pair = board(), board(f"arms={arms[0].pk},{arms[1].pk}")

    assert (all_three["logs"], all_three["logs_left_out"]) == (150, 100)
    assert "leaves out 100 logs" in warned(all_three)["left_out"]
    assert pair["logs"] == 100 + sum(log.arm != arms[2] for log in later)


def test_an_arm_whose_logs_go_missing_raises_a_warning(manager, project, arms, board):
    add_drawn_logs(allocate(manager, dict.fromkeys(arms[:2], 1)), dict.fromkeys(arms, 0.5))
    assert "missing_logs" not in warned(board())

    MinedTrace.objects.filter(arm=arms[1], date__lt=date(2026, 1, 20)).delete()

    assert "% for Weak and 100% for Strong" in warned(board())["missing_logs"]


def test_a_category_or_dates_narrow_the_board_and_dates_end_the_decay(project, arms, board):
    add_chosen_logs(project, arms[0], arms[1], 300)
    add_chosen_logs(project, arms[1], arms[0], 300, category="chat", date=date(2026, 6, 1))

    coding, chat, winter = board("category=coding"), board("category=chat"), board("until=2026-03-01")

    assert [found["arms"][0]["name"] for found in (coding, chat, winter, board())] == ["Strong", "Weak"] * 2
    assert (coding["half_life_days"], winter["half_life_days"], winter["logs"]) == (30, None, 300)
    assert board("category=work")["conclusion"] == "There are no such logs to compare."


def test_the_checks_are_put_in_words(project, arms, board):
    add_chosen_logs(project, *arms[:2], user="", bash_reliability=None)
    MinedTrace.objects.filter(arm=arms[1], date__lt=date(2026, 1, 20)).update(confirmed_success=None)
    add_log(project, arms[2], 1).save()

    warnings = warned(board())

    assert warnings["effective_logs"].startswith("Third is not ranked: its 1 log would count as 1")
    assert warnings["signal_dropped"].startswith("Bash reliability is left out of every arm's headline")
    assert "confirmed success" in warnings["scored_share"]
    assert {"users", "few_users"} <= set(warnings)


def test_a_stored_board_is_reused_until_a_log_is_added_relabelled_or_removed(project, arms, board):
    logs = add_chosen_logs(project, *arms[:2])
    seen = [board()]
    with queries() as asked:
        assert board() == seen[0]
    assert not any("bash_reliability" in query for query in asked)

    add_log(project, arms[0], 1).save()
    seen.append(board())
    MinedTrace.objects.filter(pk=logs[0].pk).update(steering_effort=0, mined_at=timezone.now())
    seen.append(board())
    logs[1].delete()
    seen.append(board())

    assert len({rates(figures)["Strong"] for figures in seen}) == 4


def test_a_large_board_waits_for_one_job_and_old_figures_stand_meanwhile(
    manager, project, arms, api, address, monkeypatch
):
    monkeypatch.setattr(boards, "MOST_LOGS_IN_REQUEST", 100)
    add_chosen_logs(project, *arms[:2], 150)
    path, browser = f"projects/{project.pk}/improvement/", browser_for(manager)

    assert read(api, path) == {"is_updating": True, "computed_at": None, "figures": None}
    assert "being worked out" in browser.get(address).text
    assert "HX-Refresh" not in browser.get(address, headers={"HX-Request": "true"})
    assert Job.objects.filter(name=boards.update_board.name).count() == 1
    run_due_jobs()
    assert browser.get(address, headers={"HX-Request": "true"})["HX-Refresh"] == "true"

    add_log(project, arms[0], 1).save()
    stale = read(api, path)
    run_due_jobs()
    fresh = read(api, path)

    assert [(found["is_updating"], found["figures"]["logs"]) for found in (stale, fresh)] == [(True, 150), (False, 151)]


def test_old_boards_are_forgotten(board):
    board(), board("category=chat")
    StoredBoard.objects.filter(question__contains="chat").update(updated_at=timezone.now() - timedelta(days=31))

    boards.forget_old_boards()

    assert StoredBoard.objects.get().question == "method=adjusted"


@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("method=pooled", "method"),
        ("arms=1", "arms"),
        ("arms=999998,999999", "arms"),
        ("arms=a,b", "arms"),
        ("since=2026-02-01&until=2026-01-01", "until"),
    ],
)
def test_a_bad_question_is_refused(manager, project, api, address, query, field):
    assert refusal(api.get(f"{ROOT}projects/{project.pk}/improvement/?{query}")) == (400, "invalid", [field])
    assert field in browser_for(manager).get(f"{address}?{query}").context["form"].errors


def test_a_client_reaches_the_board_and_downloads_the_differences_from_a_reference(project, arms, address):
    arms[0].name = "<b>=Strong</b>"
    arms[0].save()
    add_chosen_logs(project, *arms[:2])
    browser = browser_for(make_member(project, Role.CLIENT))

    shown = browser.get(address).text
    table = browser.get(address, {"reference": arms[0].pk, "csv": "differences"}).content.decode("utf-8-sig")

    assert address in browser.get(reverse("portal")).text
    assert "&lt;b&gt;=Strong" in shown
    assert "<b>=Strong" not in shown
    assert "Third" not in shown
    [row] = csv.DictReader(io.StringIO(table))
    assert (row["Arm"], row["Verdict"], float(row["Difference"])) == ("Weak", "Behind", pytest.approx(-10, abs=3))


def test_pages_take_the_same_queries_however_much_they_list(manager, project, arms, address):
    browser = browser_for(manager)
    paths = [address, reverse("arm_draws", args=[project.pk]), reverse("admin:analytics_improvementboard_changelist")]

    def counts(drawn):
        add_drawn_logs(allocate(manager, dict.fromkeys(drawn, 1)), dict.fromkeys(drawn, 0.5), 50 * len(drawn))
        draw_arm(actor=manager, project_id=project.pk, user="someone")
        make_project(manager)
        browser.get(address)
        return [count_for(browser, path) for path in paths]

    assert counts(arms[:2]) == counts(arms)
