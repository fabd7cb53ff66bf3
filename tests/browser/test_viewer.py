import pytest
from playwright.sync_api import expect

from tests import factories
from traces.formats.model import Status, Step, StepKind, ToolCall, ToolKind


@pytest.fixture
def page(page_for, project, manager):
    steps = factories.six_steps()
    for number in range(7, 401):
        lines = [f"line {line}" for line in range(40)]
        lines[20] = "a Needle here" if number in (120, 350) else lines[20]
        status = Status.ERROR if number == 300 else Status.OK
        tool = ToolCall("Bash", ToolKind.SHELL, subject=f"make part{number}", output="\n".join(lines), status=status)
        steps.append(Step(number, 1, StepKind.TOOL, tool=tool))
    trace = factories.make_trace(project, steps=steps)
    page = page_for(manager)
    page.goto(f"/admin/read/{trace.pk}/#step-A-400")
    return page


def expect_current(page, number):
    current = page.locator(".tv-step[aria-current]")
    expect(current).to_have_attribute("data-step", str(number), timeout=15_000)
    expect(current).to_be_in_viewport()


def test_links_keys_and_scrolling_reach_steps_that_are_not_loaded(page, check_accessible):
    expect_current(page, 400)
    assert page.locator(".tv-step").count() < 150
    for key, number in [("f", 3), ("f", 300), ("j", 301), ("F", 300), ("e", 4), ("g", 1)]:
        page.keyboard.press(key)
        expect_current(page, number)

    page.locator(".tv-step[data-step='25']").scroll_into_view_if_needed()
    page.locator(".tv-step[data-step='40']").wait_for()
    loaded = page.locator(".tv-step").evaluate_all("steps => steps.map((step) => Number(step.dataset.step))")
    assert loaded == sorted(set(loaded))

    page.get_by_role("button", name="Files").click()
    page.get_by_role("group", name="Touched files").get_by_role("link").last.click()
    expect_current(page, 4)
    check_accessible(page)


def test_search_unfolds_each_match_and_a_lost_connection_is_said(page):
    expect_current(page, 400)
    page.keyboard.press("/")
    page.keyboard.type("needle")
    for number in (120, 350, 120):
        page.keyboard.press("Enter")
        expect_current(page, number)
        expect(page.locator(".tv-step[aria-current]")).to_contain_text("a Needle here")
    assert page.evaluate("CSS.highlights.get('trace-match').size") == 2

    page.context.set_offline(True)
    page.get_by_role("searchbox").fill("#200")
    page.keyboard.press("Enter")
    expect(page.locator(".tv-status")).to_contain_text("cannot be reached")
    page.context.set_offline(False)
    page.keyboard.press("Enter")
    expect_current(page, 200)
