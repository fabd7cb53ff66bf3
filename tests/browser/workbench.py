"""Drives the workbench for any browser test."""

import re

from playwright.sync_api import expect

from tests.judging import fresh_reason


def wait_until_ready(page):
    page.locator("#answers:not([inert])").wait_for()


def open_workbench(page_for, assignment, **options):
    """Sign in as the assignment's expert, and return their page."""
    page = page_for(assignment.expert.user, **options)
    page.goto(f"/expert/assignments/{assignment.pk}/judge/")
    wait_until_ready(page)
    return page


def wait_until_saved(page):
    expect(page.locator("#save-state")).to_have_text(re.compile("^Saved"), timeout=15_000)


def sides_of(page):
    return [pane.get_attribute("data-pane") for pane in page.locator("[data-pane]").all()]


def fill_judgment(page, scores=3):
    """Answer every required question. Comparisons and places follow the scores.

    `scores` is one level for everything, or one for each side, such as {"A": 4, "B": 2}.
    """
    wait_until_ready(page)
    levels = scores if isinstance(scores, dict) else dict.fromkeys(sides_of(page), scores)
    for side, level in levels.items():
        on_side = f"#answers [data-on={side}]"
        for option in page.locator(f"{on_side}[data-question=score] [data-key='{level}']").all():
            option.check()
        for turn in page.locator(f"{on_side} select").all():
            turn.select_option(str(level))
        place = 1 + sum(other > level for other in levels.values())
        for option in page.locator(f"{on_side}[data-question=place] [data-key='{place}']").all():
            option.check()
    if len(levels) == 2:
        a, b = levels["A"], levels["B"]
        choice = "A better" if a > b else "B better" if b > a else "Both good" if a >= 3 else "Both bad"
        for option in page.get_by_role("radio", name=choice).all():
            option.check()
    for option in page.locator("[data-question=result] [data-key='1']").all():
        option.check()
    for count in page.locator("[data-question=count] input").all():
        count.fill("0")
    for reason in page.locator("#answers textarea:visible").all():
        reason.fill(fresh_reason())


def submit_judgment(page):
    """Submit, and wait for the page that shows what was submitted."""
    page.get_by_role("button", name="Submit", exact=True).click()
    page.get_by_role("group", name="What you submitted").wait_for()


def judge_in_browser(page, scores=3):
    fill_judgment(page, scores)
    submit_judgment(page)
