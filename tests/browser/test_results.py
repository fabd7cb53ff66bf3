from playwright.sync_api import expect

from compliance.models import Role
from tests import factories
from tests.analytics.rounds import closed_round, dropping
from tests.qa.rounds import pool


def test_a_manager_follows_an_alert_to_its_steps_and_shares_it(page_for, check_accessible, manager, project):
    round = factories.make_round(project, anchor=True, reviewers=1)
    client = factories.make_member(project, Role.CLIENT)
    closed_round(round, pool(round, 6), dropping, labels=lambda run: {3: "missed_error"}, citations=[3])
    page = page_for(manager)

    page.get_by_role("link", name="Alerts to acknowledge").click()
    page.get_by_role("link", name=str(round)).click()
    expect(page.locator(".conclusion")).to_contain_text("regressed in tool use")
    page.get_by_role("link", name="0.00").first.click()
    page.locator(".step summary").first.click()
    expect(page.get_by_text("1 failed").first).to_be_visible()
    page.go_back()
    page.get_by_role("button", name="Share as provisional").click()
    expect(page.get_by_text("The client sees these results")).to_be_visible()
    check_accessible(page)

    portal = page_for(client, color_scheme="dark")
    portal.goto(round.alerts.get().get_absolute_url())
    expect(portal.get_by_role("img", name="on the same tasks")).to_be_visible()
    check_accessible(portal)


def test_the_set_up_says_how_many_experts_a_change_needs(page_for, manager):
    page = page_for(manager)
    page.get_by_role("link", name="Set up a study").first.click()
    advice = page.locator("#advice")

    expect(advice).to_contain_text("To detect a GSB score of 0.2")
    page.get_by_label("Single (one arm)").check()
    page.get_by_label("Change to detect").fill("0.8")
    expect(advice).to_contain_text("a drop of 0.8 points")
