from compliance.models import Role
from releases.archive.verification import verify_archive
from tests import factories
from tests.qa.rounds import pool
from tests.releases.rounds import add_judged_task, pass_gate, training_round


def test_a_manager_signs_and_the_client_reads_disputes_and_downloads(page_for, check_accessible, manager, project):
    round = training_round(project)
    task = add_judged_task(round, pool(round, 2), answers={"citations": [3]})
    pass_gate(round)

    signer = page_for(manager)
    signer.goto(f"/admin/rounds/{round.pk}/release/")
    check_accessible(signer)
    signer.get_by_role("button", name="Sign and release").click()
    signer.get_by_text("Version 1 is published").wait_for(timeout=90_000)

    page = page_for(factories.make_member(project, Role.CLIENT))
    page.get_by_role("link", name="Version 1").wait_for()
    check_accessible(page)
    page.get_by_role("link", name="Version 1").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert verify_archive(download.value.path()).problems == []
    check_accessible(page)

    page.get_by_role("link", name="Report", exact=True).click()
    page.locator(".chart svg").first.wait_for()
    assert page.evaluate("getComputedStyle(document.querySelector('.figures')).display") == "grid"  # its CSP lets it
    page.go_back()

    page.get_by_role("link", name="Tasks", exact=True).click()
    page.get_by_role("link", name=task.title).click()
    page.get_by_role("link", name="#3").first.click()
    page.wait_for_function("() => document.querySelector('trace-viewer').currentStep === 3")
    page.get_by_label("Why").fill("The tests failed at step 3.")
    page.get_by_role("button", name="Send the dispute").click()
    page.get_by_text("Waiting for an answer").wait_for()
    check_accessible(page)
