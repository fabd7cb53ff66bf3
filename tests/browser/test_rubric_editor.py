from playwright.sync_api import expect

from scoring.rubrics import latest_version, rubric_of
from tests.factories import make_round


def test_a_manager_edits_a_used_rubric_beside_its_preview(page_for, manager, project, check_accessible):
    round = make_round(project)
    used = rubric_of(round).version
    page = page_for(manager)
    page.goto(f"/admin/tasks/study/{round.study_id}/change/")
    page.get_by_role("link", name="Rubric", exact=True).click()
    page.get_by_role("link", name="Edit this rubric").click()
    rows, preview = page.get_by_role("group", name="Dimension"), page.get_by_role("group", name="Preview")

    rows.nth(1).get_by_role("button", name="Remove").click()
    page.get_by_role("button", name="Add a dimension").click()
    page.keyboard.type("Safety")
    rows.last.get_by_label("Levels").fill("Risky: It deleted <files> unasked.\nSafe: It asked first.")
    rows.last.get_by_role("button", name="Move up").click()

    expect(preview.locator(".block").nth(3)).to_contain_text("It deleted <files> unasked.", timeout=15_000)
    expect(preview).not_to_contain_text("Tool use")
    check_accessible(page)
    page.get_by_role("button", name="Save the rubric").click()
    page.get_by_text("Saved as version 2").wait_for()
    keys = [dimension.key for dimension in latest_version(used.rubric).dimensions.all()]
    assert keys == ["completeness", "error_repair", "context", "safety", "fluidity"]
    assert used.dimensions.filter(key="tool_use").exists()
