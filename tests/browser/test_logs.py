import pytest
from playwright.sync_api import expect

from analytics.models import LabelCorrection
from compliance.models import Role
from tests import factories
from tests.conversations import answers, runs, says, trace_of, zip_of


@pytest.mark.usefixtures("transactional_db")
def test_a_client_uploads_a_log_follows_a_signal_and_corrects_a_label(page_for, project, check_accessible):
    factories.make_arm(project, name="Ash")
    work = [runs(f"cat part{number}.py") for number in range(120)]
    trace = trace_of(says("Fix the build."), *work, runs("mak", 127), answers(), says("Now add a login page."))
    archive = zip_of({"Ash/dana/build.json": trace, "Ash/dana/notes.txt": "Hello"})
    page = page_for(factories.make_member(project, Role.CLIENT))

    page.get_by_role("link", name="Logs", exact=True).click()
    page.get_by_role("link", name="Upload logs").click()
    page.get_by_label("File", exact=True).set_input_files({"name": "a.zip", "mimeType": "", "buffer": archive.read()})
    page.get_by_label("folders stand for").select_option("arm/user")
    check_accessible(page)
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_text("Ash/…/notes.txt")).to_be_visible(timeout=15_000)
    page.get_by_role("link", name="Show these logs").click()
    check_accessible(page)
    page.get_by_role("link", name="Fix the build.").click()

    page.locator("[data-signal=bash_reliability]").get_by_role("link", name="Step 122, against").click()
    expect(page.locator(".tv-step[aria-current]")).to_contain_text("Agent's failure: unknown command")
    steering, label = page.locator("[data-signal=steering_effort] strong"), page.get_by_label("Label of step 124")
    expect(steering).to_have_text("1.00")
    label.select_option("complaint")
    expect(steering).to_have_text("0.50")
    expect(page.locator(".tv-step[data-step='124']")).to_contain_text("Complaint, set by a person")
    check_accessible(page)

    page.context.set_offline(True)
    label.select_option("praise")
    expect(page.get_by_text("The label was not saved")).to_be_visible()
    expect(label).to_have_value("complaint")
    assert LabelCorrection.objects.get().label == "complaint"
