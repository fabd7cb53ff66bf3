import csv
import io
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from django.db import DatabaseError, transaction
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from compliance.models import Role
from core.errors import RuleError
from core.outbox import run_due_jobs
from experts import ledger
from experts.models import Earning, Expert
from tasks.services import notices, runs
from tasks.services.claims import claim_seat
from tests.factories import browser_for, make_expert, make_manager, make_member, make_project, make_round, make_task
from tests.judging import judge

EVER = {"first": "2000-01-01", "last": "2999-12-31"}


def set_rates(manager, **amounts):
    return ledger.set_rates(actor=manager, rates={(work, 2): Decimal(amount) for work, amount in amounts.items()})


def earn(expert, project, amount="10", **values):
    usual = {"work": "reviewer", "difficulty": 2, "key": f"test:{Earning.objects.count()}"}
    return Earning.objects.create(expert=expert, project=project, amount=Decimal(amount), **usual | values)


def download(user, name, **query):
    response = browser_for(user).get(reverse(name), EVER | query)
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_a_judgment_is_paid_once_at_the_rate_shown_before_the_claim(project, manager):
    round = make_round(project)
    make_task(round)
    expert = make_expert(round)
    set_rates(manager, reviewer="12.50")
    browser = browser_for(expert.user)
    assert "12.50 USD" in browser.get(reverse("expert_home")).text
    assignment = claim_seat(actor=expert.user)
    set_rates(manager, reviewer="1")

    judge(assignment)
    notices.pay_for_judgment(assignment)

    assert list(expert.earnings.values_list("work", "amount")) == [("reviewer", Decimal("12.50"))]
    assert "<dt>This month</dt><dd>12.50 USD" in browser.get(reverse("expert_home")).text
    page = browser_for(manager).get(reverse("admin:experts_earning_change", args=[expert.earnings.get().pk]))
    assert reverse("admin:tasks_assignment_change", args=[assignment.pk]) in page.text


def test_a_failed_run_is_paid(project, manager):
    round = make_round(project)
    make_task(round, with_traces=False)
    expert = make_expert(round)
    set_rates(manager, run="8")
    held = claim_seat(actor=expert.user)
    run = held.runs.get()
    runs.end_run(actor=expert.user, assignment_id=held.pk, position=run.position, outcome="agent_failed", note="Crash.")
    run_due_jobs()
    line = expert.earnings.get()
    assert (line.work, line.amount) == ("run", 8)
    page = browser_for(manager).get(reverse("admin:experts_earning_change", args=[line.pk]))
    assert reverse("admin:tasks_assignment_change", args=[held.pk]) in page.text


def test_a_reversal_is_a_new_line_with_a_reason_and_happens_once(project, manager, letters):
    expert = make_expert()
    line = earn(expert, project)
    with pytest.raises(RuleError, match="Give a reason"):
        ledger.reverse_earning(actor=manager, earning_id=line.pk, reason="")
    reversal = ledger.reverse_earning(actor=manager, earning_id=line.pk, reason="Copied from a colleague.")
    for again, problem in ((line, "already been reversed"), (reversal, "paid something")):
        with pytest.raises(RuleError, match=problem):
            ledger.reverse_earning(actor=manager, earning_id=again.pk, reason="Again.")
    assert str(ledger.earnings_summary(expert).total) == "0.00"
    assert "Copied from a colleague." in browser_for(expert.user).get(reverse("earnings")).text
    assert [letter.subject for letter in letters()] == ["[Jurybox] A payment was reversed"]


def test_the_database_keeps_the_ledger_honest(project):
    line = earn(make_expert(), project)
    for change in (
        lambda: earn(line.expert, project, key=line.key),
        lambda: earn(line.expert, project, "-1"),
        lambda: Earning.objects.update(amount=99),
        lambda: Earning.objects.all().delete(),
    ):
        with pytest.raises(DatabaseError), transaction.atomic():
            change()


def test_work_with_no_rate_can_be_priced_later_once(project, manager):
    expert = make_expert()
    work = {"work": "reviewer", "difficulty": 2, "key": "early", "claimed_at": timezone.now()}
    ledger.accrue(expert_id=expert.pk, project_id=project.pk, **work)
    line = {"actor": manager, "earning_id": expert.earnings.get().pk}
    with pytest.raises(RuleError, match="Set a rate first"):
        ledger.price_earning(**line)
    set_rates(manager, reviewer="7")
    ledger.price_earning(**line)
    with pytest.raises(RuleError, match="already been priced"):
        ledger.price_earning(**line)
    assert [(row["pieces"], row["net"]) for row in download(manager, "statement", detail="totals")] == [("1", "7.00")]


def test_only_another_manager_of_the_project_changes_pay(project, manager):
    own = earn(Expert.objects.create(user=manager), project)
    with pytest.raises(RuleError, match="their own pay"):
        ledger.reverse_earning(actor=manager, earning_id=own.pk, reason="Mine.")
    for outsider in (make_manager(), make_member(project, Role.AUDITOR)):
        with pytest.raises(Http404):
            ledger.reverse_earning(actor=outsider, earning_id=own.pk, reason="Theirs.")


def test_statements_hold_only_what_the_reader_may_see(project, manager):
    expert, elsewhere = make_expert(), make_project(make_manager())
    earn(expert, project, "1")
    earn(expert, elsewhere, "2")
    earn(make_expert(), elsewhere, "4")
    assert [(row["project"], row["amount"]) for row in download(manager, "statement")] == [(project.name, "1.00")]
    assert [row["net"] for row in download(manager, "statement", detail="totals")] == ["1.00"]
    own = download(expert.user, "own_statement")
    assert [row["amount"] for row in own] == ["1.00", "2.00"]
    assert "project" not in own[0]


def test_a_statement_keeps_text_as_text_and_sums_exactly(project, manager):
    expert = make_expert(name="=HYPERLINK(1), 王")
    lines = [earn(expert, project, "0.10") for _ in range(4)]
    ledger.reverse_earning(actor=manager, earning_id=lines[0].pk, reason='@SUM(A1)\n"twice"')
    last = download(manager, "statement")[-1]
    assert (last["expert"], last["reason"], last["amount"]) == ("'=HYPERLINK(1), 王", '\'@SUM(A1)\n"twice"', "-0.10")
    (total,) = download(manager, "statement", detail="totals")
    assert [total[key] for key in ("expert", "earned", "reversed", "net")] == [last["expert"], "0.40", "-0.10", "0.30"]


def test_a_period_is_whole_days_in_utc_for_everyone(project, manager):
    expert = make_expert()
    expert.user.time_zone = "Asia/Shanghai"
    expert.user.save()
    for amount, moment in enumerate([(1, 31, 23, 59, 59), (2, 1), (2, 29, 23, 59, 59), (3, 1)]):
        earn(expert, project, amount, made_at=datetime(2024, *moment, tzinfo=UTC))
    february = download(expert.user, "own_statement", first="2024-02-01", last="2024-02-29")
    assert [row["amount"] for row in february] == ["1.00", "2.00"]
    months = browser_for(expert.user).get(reverse("earnings")).context["months"]
    assert [(str(m.period.last), m.net) for m in months] == [("2024-03-31", 3), ("2024-02-29", 3), ("2024-01-31", 0)]
    backwards = browser_for(manager).get(reverse("statement"), {"first": "2024-03-01", "last": "2024-02-01"})
    assert "not before it" in backwards.text


def test_the_rates_page_saves_changes_and_refuses_a_negative_or_emptied_rate(manager):
    browser, path = browser_for(manager), reverse("admin:experts_rate_changelist")
    assert "2 rates changed" in browser.post(path, {"run-1": "5", "owner-3": "7.25"}, follow=True).text
    assert "Enter 0 for unpaid work" in browser.post(path, {"run-1": "6"}).text
    assert "greater than or equal to 0" in browser.post(path, {"run-1": "-6", "owner-3": "7.25"}).text
    assert ledger.current_rates() == {("run", 1): 5, ("owner", 3): Decimal("7.25")}
