import csv
from decimal import Decimal

from playwright.sync_api import expect

from experts import ledger
from experts.models import Expert
from qa.models import ExamEntry
from tests import factories
from tests.browser.workbench import fill_judgment, judge_in_browser, submit_judgment
from tests.exams import reference_scores
from tests.judging import fresh_reason


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name).first.click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def decide(page, label):
    follow(page, label)
    press(page, label)


def answer_exam_item(page, task):
    fill_judgment(page)
    for dimension, value in reference_scores(task).items():
        page.locator(f"[data-dimension={dimension}] [data-question=score] [data-key='{value}']").check()
    for reason in page.locator("#answers textarea:visible").all():
        reason.fill(fresh_reason())
    submit_judgment(page)


def test_a_stranger_applies_is_admitted_and_is_paid_for_a_first_judgment(page_for, project, manager, check_accessible):
    round = factories.make_round(project, name="Weekly check")
    factories.make_task(round, prompt="Fix the client's invoice totals.")
    ledger.set_rates(actor=manager, rates={("reviewer", 2): Decimal("12.50")})
    admin, stranger = page_for(manager), page_for()
    admin.get_by_text("Workforce", exact=True).click()
    follow(admin, "Admission policy")
    admin.get_by_label("Public application form").check()
    press(admin, "Save the policy")
    expect(admin.get_by_text("The policy is saved")).to_be_visible()

    stranger.goto("/")
    follow(stranger, "Apply to be an expert")
    check_accessible(stranger)
    stranger.get_by_label("Your name").fill("Ada Oak")
    stranger.get_by_label("E-mail").fill("ada@example.org")
    stranger.get_by_label("Password").fill(factories.PASSWORD)
    stranger.get_by_label("Python").check()
    stranger.get_by_label("Years of experience").fill("6")
    press(stranger, "Send my application")
    expect(stranger.get_by_role("heading", name="Your application is being screened")).to_be_visible()

    follow(admin, "Home", "Applicants to screen", "Ada Oak")
    decide(admin, "Pass screening")
    expect(admin.get_by_text("Ada Oak is now at: Exam")).to_be_visible()

    stranger.reload()
    follow(stranger, "Go to the exam")
    press(stranger, "Start the exam")
    expect(stranger.get_by_role("link", name="Judge item")).to_have_count(3)
    for number, entry in enumerate(list(ExamEntry.objects.order_by("pk")), 1):
        follow(stranger, f"Judge item {number}")
        answer_exam_item(stranger, entry.assignment.task)
        follow(stranger, "Continue")
    follow(stranger, "Go on to the NDA")
    check_accessible(stranger)
    stranger.get_by_label("Your full name").fill("Ada Oak")
    press(stranger, "Sign the NDA")
    follow(stranger, "Go to my work")
    expect(stranger.get_by_text("You hold no tier")).to_be_visible()

    follow(admin, "Home", "Tier proposals", "Ada Oak")
    expect(admin.get_by_text("Exam: 100%")).to_be_visible()
    decide(admin, "Confirm")
    follow(admin, "Open the expert", "Add to a study")
    admin.get_by_label("Study").select_option(label=f"{project}: Weekly check")
    press(admin, "Add to a study")
    expect(admin.get_by_text("Ada Oak is in the pool")).to_be_visible()

    stranger.reload()
    follow(stranger, "Read and sign its NDA")
    stranger.get_by_label("Your full name").fill("Ada Oak")
    press(stranger, "Sign the NDA")
    follow(stranger, "My work")
    expect(stranger.get_by_role("row", name="Review")).to_contain_text("12.50 USD")
    press(stranger, "Take the next task")
    expect(stranger.locator("body")).to_contain_text("Fix the client's invoice totals.")
    judge_in_browser(stranger, 4)
    follow(stranger, "Back to my work", "Ledger and statements")

    def is_paid():
        stranger.reload()
        return "12.50 USD" in stranger.locator(".figures").inner_text()

    assert any(is_paid() for _ in range(50))  # pay follows in a job
    follow(admin, "Ledger", "Statements")
    with admin.expect_download() as download:
        follow(admin, "Totals")
    (row,) = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert (row["expert"], row["pieces"], row["net"]) == ("Ada Oak", "1", "12.50")
    assert Expert.objects.get().status == "probation"
