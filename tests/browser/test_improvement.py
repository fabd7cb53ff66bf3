from playwright.sync_api import expect

from analytics.improvement import boards
from compliance.models import Role
from tests.analytics.improvement_logs import add_chosen_logs
from tests.factories import make_arm, make_member


def test_a_client_waits_for_a_large_board_and_narrows_it(project, page_for, check_accessible, monkeypatch):
    monkeypatch.setattr(boards, "MOST_LOGS_IN_REQUEST", 100)
    add_chosen_logs(project, make_arm(project, name="Strong"), make_arm(project, name="Weak"))
    page = page_for(make_member(project, Role.CLIENT))

    page.get_by_role("link", name="Net Improvement Rate").click()

    expect(page.get_by_text("Raw means give another order")).to_be_visible(timeout=30_000)
    expect(page.get_by_role("img", name="Net Improvement Rate")).to_contain_text("Strong")
    page.get_by_text("Dates, arms and reference").click()
    page.get_by_label("Reference arm").select_option(label="Weak")
    page.get_by_role("button", name="Show", exact=True).click()
    page.get_by_role("link", name="Coding", exact=True).click()
    expect(page.get_by_role("heading", name="Against Weak")).to_be_visible(timeout=30_000)
    check_accessible(page)


def test_a_manager_goes_from_the_empty_board_to_drawing_arms(manager, project, page_for, check_accessible):
    make_arm(project, name="Old"), make_arm(project, name="New")
    page = page_for(manager)

    page.get_by_text("Monitoring", exact=True).click()
    page.get_by_role("link", name="Improvement boards").first.click()
    page.get_by_role("link", name=project.name).click()
    page.get_by_role("link", name="Randomised", exact=True).click()
    page.get_by_role("link", name="Set the arms' shares").click()
    page.get_by_label("Old", exact=True).fill("3")
    page.get_by_label("New", exact=True).fill("1")
    page.get_by_role("button", name="Save the shares").click()

    expect(page.get_by_text("Old: 75%, New: 25%")).to_be_visible()
    check_accessible(page)
