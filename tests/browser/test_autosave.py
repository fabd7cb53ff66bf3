"""Typed work is never lost, and the page never says "Saved" unless it is."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from scoring.models import Draft, Judgment
from tasks.services.claims import claim_seat
from tests.browser.workbench import fill_judgment, open_workbench, submit_judgment, wait_until_ready, wait_until_saved
from tests.factories import PASSWORD, make_expert, make_round, make_task


@pytest.fixture
def assignment(page_for, project):
    round = make_round(project)
    make_task(round)
    return claim_seat(actor=make_expert(round).user)


@pytest.fixture
def page(page_for, assignment):
    return open_workbench(page_for, assignment)


def comment(page):
    return page.get_by_role("textbox", name="Comment")


def another_tab(page):
    tab = page.context.new_page()
    tab.goto(page.url)
    wait_until_ready(tab)
    return tab


def type_while_cut_off(page, text):
    page.route("**/draft/", lambda route: route.abort())
    comment(page).fill(text)
    expect(page.locator("#save-state")).to_have_text("Not saved", timeout=15_000)


def reconnect(page):
    page.unroute("**/draft/")
    page.evaluate("dispatchEvent(new Event('online'))")


def test_text_survives_a_failed_save_a_reload_and_an_expired_login(page, assignment):
    type_while_cut_off(page, "Typed offline")
    page.reload()
    expect(comment(page)).to_have_value("Typed offline")
    reconnect(page)
    wait_until_saved(page)

    Session.objects.all().delete()
    comment(page).fill("Typed while signed out")
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Sign in again").click()
    expect(page.locator("#save-state")).to_have_text("Not saved")
    popup.value.get_by_label("E-mail").fill(assignment.expert.user.email)
    popup.value.get_by_label("Password", exact=True).fill(PASSWORD)
    popup.value.get_by_role("button", name="Sign in").click()

    wait_until_saved(page)
    assert Draft.objects.get().answers["comment"] == "Typed while signed out"


def test_two_tabs_keep_both_texts_and_a_late_one_is_offered_after_the_submit(page):
    second = another_tab(page)
    type_while_cut_off(second, "From the second")
    comment(page).fill("From the first")
    wait_until_saved(page)

    reconnect(second)

    expect(second.get_by_role("alert")).to_contain_text("Both texts are kept")
    wait_until_saved(second)
    assert Draft.objects.get().answers["comment"] == "From the second\n\n[From another tab]\nFrom the first"

    type_while_cut_off(page, "Too late")
    fill_judgment(second)
    submit_judgment(second)
    reconnect(page)

    page.get_by_role("link", name="See what was submitted").click()
    expect(page.locator("#leftovers")).to_contain_text("Too late")
    assert "Too late" not in Judgment.objects.get().comment


def test_a_submit_whose_reply_is_lost_is_stored_once(page):
    def lose_reply(route):
        route.fetch()
        route.abort()

    fill_judgment(page)
    page.route("**/submit/", lose_reply, times=1)
    submit = page.get_by_role("button", name="Submit", exact=True)

    submit.click()
    expect(page.locator("#toast")).to_contain_text("Your answers are still here", timeout=15_000)
    submit.click()

    page.get_by_role("group", name="What you submitted").wait_for()
    assert Judgment.objects.count() == 1
