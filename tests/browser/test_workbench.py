"""Each mode is judged by keyboard alone. `page_for` fails a test on any CSP violation or script error."""

import re

from playwright.sync_api import expect

from scoring.form import form_of
from scoring.models import Judgment
from scoring.rows import answers_of
from tasks.services.claims import claim_seat
from tests.browser.workbench import open_workbench
from tests.factories import make_expert, make_round, make_task
from tests.judging import end_runs
from tests.scoring.rounds import round_asking, task_of, turns


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def write(page, text):
    page.keyboard.type(text)
    press(page, "Shift+Enter")


def submitted(page, assignment):
    press(page, "Control+Shift+Enter")
    page.get_by_role("group", name="What you submitted").wait_for()
    assignment.refresh_from_db()
    return answers_of(Judgment.objects.get(assignment=assignment), form_of(assignment))


def values(run):
    return [run["scores"][key]["value"] for key in ("completeness", "tool_use", "error_repair", "context")]


def test_single_with_a_citation_a_label_and_a_criterion(page_for, project, check_accessible):
    round = make_round(project)
    make_task(round)
    assignment = claim_seat(actor=make_expert(round).user)
    page = open_workbench(page_for, assignment)

    press(page, "?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()
    check_accessible(page)
    press(page, "Escape")
    expect(page.get_by_role("dialog", name="Keys")).to_be_hidden()
    press(page, "f c l")
    page.get_by_role("dialog", name="Label step 3").wait_for()
    press(page, "7 5")
    write(page, "All of it works.")
    expect(page.locator(".levels:visible")).to_contain_text("Every call had a purpose")
    press(page, "4 0 Control+Enter")
    expect(page.locator(".problem")).to_have_text(["Choose a score.", "Give a reason for this run."])
    check_accessible(page)
    press(page, "u")
    write(page, "Quick and right.")
    press(page, "a")
    page.keyboard.type("Keeps the API")
    press(page, "Enter 2")
    answers = submitted(page, assignment)

    run = answers["runs"]["A"]
    assert values(run) == [5, 4, "not_applicable", "cannot_judge"]
    assert run["scores"]["completeness"] == {"value": 5, "reason": "All of it works.", "citations": [3]}
    assert (run["reason"], run["labels"]) == ("Quick and right.", {"3": "needless_question"})
    assert answers["criteria"] == [{"text": "Keeps the API", "met": {"A": False}}]
    assert Judgment.objects.get().active_seconds > 0


def test_gsb_then_on_to_the_next_task(page_for, project, check_accessible):
    round = make_round(project, "gsb")
    make_task(round), make_task(round)
    assignment = claim_seat(actor=make_expert(round).user)
    page = open_workbench(page_for, assignment, color_scheme="dark")

    press(page, "x f c")
    citation = page.get_by_role("button", name="Go to step 3 of B")
    citation.wait_for()
    press(page, "4 2  3 3 3  2 2 4  2 4")
    write(page, "A kept to the point.")
    write(page, "B read more.")
    press(page, "1 G")
    expect(page.locator("#trace-B .tv-step[aria-current]")).to_have_attribute("data-step", "6")
    citation.press("Enter")
    expect(page.locator("#trace-B .tv-step:focus")).to_have_attribute("data-step", "3")
    check_accessible(page)
    press(page, "Control+Enter")

    expect(page).to_have_url(re.compile(f"/assignments/(?!{assignment.pk}).+/judge/"))
    answers = answers_of(Judgment.objects.get(), form_of(assignment))
    assert [values(answers["runs"][side]) for side in "AB"] == [[4, 3, 2, 2], [2, 3, 2, 4]]
    assert {key: given["tie"] or given["ranks"]["A"] for key, given in answers["preferences"].items()} == {
        "overall": 1,
        "completeness": 1,
        "tool_use": "both_good",
        "error_repair": "both_bad",
        "context": 2,
    }


def test_ranking_with_a_tie_on_a_small_screen(page_for, project, check_accessible):
    round = make_round(project, "ranking")
    make_task(round)
    assignment = claim_seat(actor=make_expert(round).user)
    page = open_workbench(page_for, assignment, viewport={"width": 1024, "height": 720})

    for side, level in zip("ABC", "424", strict=True):
        expect(page.locator("trace-viewer:visible")).to_have_id(f"trace-{side}")
        press(page, f"{level} " * 4)
        write(page, f"About {side}.")
    press(page, "1 2 1")
    expect(page.locator("#ranking")).to_have_text("A = C > B")
    check_accessible(page)
    answers = submitted(page, assignment)

    check_accessible(page)
    assert [values(answers["runs"][side]) for side in "ABC"] == [[4] * 4, [2] * 4, [4] * 4]
    assert answers["preferences"]["overall"]["ranks"] == {"A": 1, "B": 3, "C": 1}


def test_an_owner_of_an_anchored_task_records_how_each_run_went(page_for, project, check_accessible):
    round = make_round(project, anchor=True, anchor_percent=100)
    make_task(round, with_traces=False)
    assignment = claim_seat(actor=make_expert(round).user)
    end_runs(assignment)
    page = open_workbench(page_for, assignment)

    press(page, "4 2 " * 5)
    for keys in ("1 0 Enter 0 Enter", "3 1 2 Enter 2 Enter"):
        press(page, keys)
        write(page, "As it went.")
    press(page, "1")
    check_accessible(page)
    run = submitted(page, assignment)["runs"]["B"]

    assert (run["result"], run["interventions"], run["rework_rounds"]) == ("unusable", 12, 2)
    assert run["scores"]["fluidity"]["value"] == 2


def test_scoring_a_turn_brings_it_into_view(page_for, project, check_accessible):
    round = round_asking(project, scores_each_turn=True, reason_for_each_run=False)
    task_of(round, turns(2))
    assignment = claim_seat(actor=make_expert(round).user)
    page = open_workbench(page_for, assignment)

    press(page, "3 3 3 3  4 4 0 4")
    expect(page.locator(".tv-step[aria-current]")).to_contain_text("Request 2")
    press(page, "2 2 2 2")
    check_accessible(page)
    scored = submitted(page, assignment)["runs"]["A"]["turns"]

    assert [scored[turn]["error_repair"] for turn in "12"] == ["not_applicable", 2]
