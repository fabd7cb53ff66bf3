from playwright.sync_api import expect

from compliance import accounts
from compliance.models import Invitation
from tasks.models import Round
from tests.analytics.conversations import conversation
from tests.analytics.test_shadow_tests import ROUGH, SMOOTH, run_both
from tests.browser.workbench import fill_judgment, open_workbench
from tests.factories import PASSWORD
from tests.jurybox.test_shadow_set_up import sign_in


def test_a_team_goes_from_an_empty_installation_to_its_results(page_for, manager, check_accessible):
    page = page_for(manager)
    page.get_by_role("link", name="set up a shadow test").click()
    typed = {"client": "Acme", "project": "Billing", "agent1-name": "Atlas", "agent2-name": "Birch"}
    for name, value in (typed | {"team": "ann@example.com"}).items():
        page.locator(f"[name={name}]").fill(value)
    check_accessible(page)
    page.get_by_role("button", name="Start the shadow test").click()
    expect(page.get_by_role("button", name="Copy the link")).to_be_visible()

    round, path = Round.objects.get(study__is_shadow_test=True), accounts.invitation_path(Invitation.objects.get())
    accounts.accept_invitation(token=path.split("/")[-2], name="Ann Lee", password=PASSWORD)
    assignment = run_both(round, sign_in(round, "ann@example.com"), conversation(*ROUGH), conversation(*SMOOTH))
    side = "AB"[assignment.runs.get(arm__name="Atlas").position - 1]
    bench = open_workbench(page_for, assignment)
    count = bench.locator(f"[name='runs.{side}.interventions']")
    expect(count).to_have_value("1")
    bench.locator(f"[data-run={side}] .mined button").first.click()
    check_accessible(bench)
    fill_judgment(bench)
    count.fill("2")
    bench.get_by_role("button", name="Submit", exact=True).click()
    expect(bench.get_by_text("Your judgment is submitted.")).to_be_visible(timeout=30_000)

    page.get_by_role("navigation", name="This round").get_by_role("link", name="Results").click()
    row = page.locator("#tasks tr", has_text="Atlas")
    expect(row).to_contain_text("Several corrections")
    expect(row).to_contain_text("1 mined")
    check_accessible(page)
    row.get_by_role("link", name="Atlas").click()
    expect(page.get_by_text("Still broken, same error.").last).to_be_visible()
    check_accessible(page)
