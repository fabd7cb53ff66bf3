import pytest
from playwright.sync_api import expect

from core.outbox import run_due_jobs
from tests.harness.repositories import FIX, PROMPT, PYTEST, SHOP, Repo


@pytest.mark.bubblewrap
def test_a_manager_curates_a_fix_and_watches_the_verdict_arrive(page_for, manager, project, check_accessible, tmp_path):
    repo = Repo(tmp_path / "shop", SHOP)
    fix = repo.commit(FIX)
    page = page_for(manager)
    page.goto("/admin/harness/repository/add/")
    page.get_by_label("Project:").select_option(str(project.pk))
    page.get_by_label("Name:").fill("Shop")
    page.get_by_label("Bundle:").set_input_files({"name": "code.bundle", "mimeType": "", "buffer": repo.bundle()})
    page.get_by_label("Test command:").fill(PYTEST)
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("link", name="Add a candidate").click()
    page.get_by_label("Prompt:").fill(PROMPT)
    page.get_by_label("Commit:").fill(fix[:8])
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("Waiting.")).to_be_visible()

    run_due_jobs("harness")

    expect(page.get_by_role("link", name="Retire")).to_be_visible(timeout=15_000)
    expect(page.get_by_text("tests/test_stats.py::test_mean")).to_be_visible()
    check_accessible(page)
    page.get_by_role("link", name="Funnel", exact=True).click()
    expect(page.get_by_role("link", name="1 Accepted")).to_be_visible()
    check_accessible(page)
