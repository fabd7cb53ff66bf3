"""One round, from a manager's set-up to a client's download, with every step taken in the browser."""

import json
import re
import zipfile
from pathlib import Path

from playwright.sync_api import expect

from compliance import accounts
from compliance.models import AuditEvent, Invitation, Role
from qa.models import Verdict
from qa.policy import set_policy
from releases.archive.verification import verify_archive
from tasks.models import Round
from tests import factories
from tests.browser.run_sheet import upload_runs
from tests.browser.workbench import judge_in_browser, sides_of, wait_until_ready

TRACES = Path(__file__).parents[2] / "examples" / "traces"
PROMPT = "The total is wrong when the basket is empty. Fix it."
WAIVER = "One task, to try the line from end to end."
ARMS = ["Lantern 4", "Quarry 2"]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).first.click()


def decide(page, name):
    """A decision's link leads to a page that confirms it."""
    page.get_by_role("link", name=name, exact=True).click()
    page.get_by_role("button", name=name, exact=True).click()


def when_offered(page, name):
    """Background jobs open the next seats, so reload until there is something to press."""
    control = page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name))
    for _ in range(60):
        if control.count():
            break
        page.wait_for_timeout(250)
        page.reload()
    control.first.click()


def set_up_study(page, experts, check_accessible):
    press(page, "Set up a study")
    page.get_by_label("Client", exact=True).fill("Example Labs")
    page.get_by_label("Project", exact=True).fill("Coding agent")
    page.get_by_label("Client's e-mail").fill("buyer@example.com")
    page.get_by_label("Study name").fill("Head to head")
    page.get_by_role("radio", name="Good, Same, Bad").check()
    for title, name in zip(["First arm", "Second arm"], ARMS, strict=True):
        page.get_by_role("group", name=title).get_by_label("Name", exact=True).fill(name)
    for expert in experts:
        page.get_by_role("checkbox", name=str(expert)).check()
    check_accessible(page)
    press(page, "Set up the study")
    decide(page, "Open the round")
    check_accessible(page)


def sign_nda(page):
    press(page, "Read and sign its NDA")
    page.get_by_label("Your full name").fill("My Name")
    press(page, "Sign the NDA")


def propose(page, check_accessible):
    check_accessible(page)
    press(page, "Propose a task")
    page.get_by_label("Prompt", exact=True).fill(PROMPT)
    page.get_by_label("Stack").select_option("Python")
    page.get_by_label("Where the code comes from").fill("My own project")
    for answer in ["Evaluation and training", "Two to five", "Fully specified", "A framework", "Under an hour"]:
        page.get_by_role("radio", name=answer).check()
    expect(page.get_by_text("This suggests difficulty 2 of 5.")).to_be_visible()
    check_accessible(page)
    press(page, "Propose the task")


def favour(page, position, assignment):
    """Score the run that was made at that position far above the other, whichever side it is shown on."""
    wait_until_ready(page)
    order = [place for place in assignment.side_order if place <= 2]
    judge_in_browser(
        page, {side: 5 if place == position else 2 for side, place in zip(sides_of(page), order, strict=True)}
    )


def test_a_round_travels_from_set_up_to_download(manager, page_for, check_accessible, tmp_path):
    owner, *reviewers = (factories.make_expert(name=name) for name in ("Olive Owner", "Rita First", "Remy Second"))
    senior = factories.make_expert(name="Ada Senior", tier=5)
    admin = page_for(manager)
    set_up_study(admin, [owner, *reviewers, senior], check_accessible)
    round, board = Round.objects.get(project__name="Coding agent"), admin.url
    set_policy(actor=manager, project_id=round.project_id, doubt_reviewers=0)
    pages = {expert: page_for(expert.user) for expert in [owner, *reviewers, senior]}
    for page in pages.values():
        sign_nda(page)

    propose(pages[owner], check_accessible)
    upload_runs(pages[owner], [TRACES / "claude-code.jsonl", TRACES / "codex.jsonl"])
    favour(pages[owner], 1, owner.assignments.get())

    admin.reload()
    press(admin, "Tasks waiting for a grade: 1")
    press(admin, PROMPT)
    check_accessible(admin)
    decide(admin, "Confirm the grade")

    hidden = [*ARMS, *(pin.arm.codename for pin in round.pinned_arms.all()), str(owner), "Claude", "Codex"]
    for expert, position in [(reviewers[0], 1), (reviewers[1], 2), (senior, 1)]:
        page = pages[expert]
        when_offered(page, "Take the next task")
        wait_until_ready(page)
        assert [name for name in hidden if name.lower() in page.content().lower()] == []
        assert ("Disputed" in page.content()) == (expert == senior)
        favour(page, position, expert.assignments.get())

    admin.goto(board)
    when_offered(admin, re.compile(r"^1\s*Settled"))
    assert Verdict.objects.current().get().method == "adjudicator"
    admin.goto(board)
    decide(admin, "Close the round")
    tabs = admin.get_by_role("navigation", name="This round")
    tabs.get_by_role("link", name="Quality").click()
    press(admin, "Run the gate")
    expect(admin.get_by_text("Refused.", exact=True)).to_be_visible(timeout=60_000)
    press(admin, "Waive checks")
    admin.get_by_label("Reason").fill(WAIVER)
    admin.get_by_role("button", name="Waive").click()
    tabs.get_by_role("link", name="Release").click()
    press(admin, "Sign and release")
    expect(admin.get_by_text("Version 1 is published")).to_be_visible(timeout=60_000)

    portal = page_for()
    portal.goto(accounts.invitation_path(Invitation.objects.get(user__email="buyer@example.com")))
    portal.get_by_label("Your name").fill("Bea Buyer")
    portal.get_by_label("Password").fill(factories.PASSWORD)
    portal.get_by_label("Password").press("Enter")
    press(portal, "Version 1")
    link = portal.get_by_role("link", name=re.compile(r"^Download \("))
    with portal.expect_download() as download:
        link.click()
    download.value.save_as(archive := tmp_path / "release.zip")

    assert verify_archive(archive).problems == []
    with zipfile.ZipFile(archive) as files:

        def rows(name):
            return [json.loads(line) for line in files.read(f"data/{name}.jsonl").splitlines()]

        assert [task["prompt"] for task in rows("tasks")] == [PROMPT]
        assert sorted(row["role"] for row in rows("judgments")) == ["adjudicator", "owner", "reviewer", "reviewer"]
        assert len(rows("traces/part-00000")) == 2 and rows("verdicts")
        assert WAIVER in files.read("report.html").decode()
    assert AuditEvent.objects.filter(action="release.downloaded", actor__email="buyer@example.com").count() == 1

    stranger = page_for(factories.make_member(factories.make_project(manager), Role.CLIENT))
    assert [stranger.goto(address).status for address in (portal.url, link.get_attribute("href"))] == [404, 404]
