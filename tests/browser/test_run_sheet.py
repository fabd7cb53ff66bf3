from playwright.sync_api import expect

from tasks.models import Run
from tests import factories
from tests.browser.run_sheet import as_file, run_card, trace_file, upload_run, upload_runs
from tests.browser.workbench import judge_in_browser

PROMPT = "Fix the sum in calc.py, and keep the tests green."
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
AS_TRANSFER = """files => {
  const transfer = new DataTransfer();
  files.forEach((text) => transfer.items.add(new File([text], "trace.json")));
  return transfer;
}"""


def open_sheet(page_for, project, mode="gsb"):
    round = factories.make_round(project, mode)
    expert = factories.make_expert(round)
    task = factories.propose(expert, round, prompt=PROMPT, test_command="pytest -q")
    page = page_for(expert.user)
    page.goto(f"/expert/assignments/{task.assignments.get().pk}/")
    return page


def drop(page, target, *files):
    transfer = page.evaluate_handle(AS_TRANSFER, [file["buffer"].decode() for file in files])
    target.dispatch_event("drop", {"dataTransfer": transfer})


def test_an_owner_uploads_both_runs_and_judges_them(page_for, project):
    page = open_sheet(page_for, project)

    upload_runs(page)
    judge_in_browser(page, {"A": 4, "B": 2})

    assert Run.objects.filter(is_counted=True, trace__step_count=2, test_output="1 passed\n").count() == 2


def test_a_dropped_trace_is_previewed_and_more_can_be_removed(page_for, project, check_accessible):
    page = open_sheet(page_for, project)
    card, trace = run_card(page, 1), trace_file(PROMPT, f"I pushed with {TOKEN} to **buildbox7** just now.")
    run_card(page, 2).get_by_label("Note").fill("Typed meanwhile")

    drop(page, card.locator(".drop"), trace, trace)
    expect(card.get_by_role("alert")).to_contain_text("Drop one file")
    drop(page, card.locator(".drop"), as_file("notes.txt", "Not a trace"))
    expect(card.locator("[data-refusal]")).to_contain_text("We read: Aider")
    drop(page, card.locator(".drop"), trace)
    expect(card.locator(".read")).to_contain_text("Key or token")
    expect(card.locator(".notice")).to_have_count(0)
    check_accessible(page)

    card.get_by_role("link", name="Check it and remove more").click()
    page.locator(".tv-step strong", has_text="buildbox7").select_text()
    expect(page.get_by_label("Remove more")).to_have_value("buildbox7")
    page.get_by_role("button", name="Remove this text").click()
    expect(page.locator(".tv-steps")).to_contain_text("with [REDACTED:token] to [REDACTED:marked] just")
    check_accessible(page)

    page.get_by_role("link", name="Back to the run sheet").click()
    expect(run_card(page, 2).get_by_label("Note")).to_have_value("Typed meanwhile")


def test_a_refused_ending_keeps_its_files_and_a_failure_is_retried(page_for, project):
    page = open_sheet(page_for, project, "single")
    card = run_card(page, 1)

    card.get_by_role("radio", name="Infrastructure failed").check()
    card.get_by_label("Test output").set_input_files(as_file("tests.txt", "no route\n"))
    card.get_by_role("button", name="Save the run").click()
    expect(card).to_contain_text("Upload the trace, or say why there is none.")
    card.get_by_label("Note").fill("The endpoint timed out.")
    card.get_by_role("button", name="Save the run").click()
    card.get_by_role("button", name="Retry this run").click()
    expect(card).to_contain_text("Attempt 1 failed outside the agent, and is kept: The endpoint timed out.")
    upload_run(page, 1)

    assert list(Run.objects.order_by("attempt").values_list("outcome", "test_output")) == [
        ("infrastructure_failed", "no route\n"),
        ("completed", "1 passed\n"),
    ]


def test_an_ended_session_loses_nothing_that_was_typed(page_for, project):
    page = open_sheet(page_for, project, "single")
    card = run_card(page, 1)
    card.get_by_role("radio", name="Agent failed").check()
    card.get_by_label("Note").fill("It crashed before it wrote a file.")
    session = page.context.cookies()
    page.context.clear_cookies(name="sessionid")

    card.get_by_role("button", name="Save the run").click()
    expect(card.get_by_role("alert")).to_contain_text("You are signed out")
    page.context.add_cookies(session)
    card.get_by_role("button", name="Save the run").click()

    expect(page.get_by_role("link", name="Judge the run")).to_be_visible()
    assert Run.objects.get().note == "It crashed before it wrote a file."
