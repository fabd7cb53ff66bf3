from core.outbox import run_due_jobs
from qa import appeals, spot_checks
from qa.gold.authoring import promote_task, retire_gold
from qa.models import CheckRates
from qa.track_records import report_track_records
from tasks.services.claims import claim_seat
from tasks.services.closing import close_round
from tests.factories import join, make_expert, make_round, make_task
from tests.judging import judge


def totals(expert):
    report_track_records()
    return expert.qualities.values_list("accepted", "right", "checked").get()


def test_spot_checks_count_at_once_and_an_upheld_appeal_clears_one(project, manager):
    round = make_round(project, reviewers=1, max_share_percent=100)
    expert, checks = make_expert(round), []
    for outcome in ("accepted", "rejected", None):
        make_task(round)
        check = spot_checks.open_spot_check(actor=manager, judgment_id=judge(claim_seat(actor=expert.user)).pk)
        if outcome:
            checks.append(
                spot_checks.decide_spot_check(actor=manager, check_id=check.pk, outcome=outcome, comment="So.")
            )
    assert totals(expert) == (2, 1, 2)

    appeal = appeals.appeal_check(actor=expert.user, check_id=checks[1].pk, reason="It was careful.")
    appeals.decide_appeal(actor=manager, appeal_id=appeal.pk, outcome="upheld", reply="It was.")
    assert totals(expert)[1:] == (2, 2)


def test_gold_looks_like_work_in_the_totals_until_its_round_closes(project, manager):
    first = make_round(project, reviewers=2, max_share_percent=100)
    source = make_task(first)
    for _ in range(2):
        judge(claim_seat(actor=make_expert(first).user), 2)
    gold = promote_task(actor=manager, task_id=source.pk)
    second, expert = make_round(project), make_expert()
    join(expert, second)
    make_task(second)
    run_due_jobs()
    CheckRates.objects.update(gold_percent=100)

    assert judge(claim_seat(actor=expert.user), 5).task.purpose == "gold"
    assert totals(expert) == (1, 0, 0)
    close_round(actor=manager, round_id=second.pk, unfinished="drop")
    assert totals(expert) == (1, 0, 1)
    retire_gold(actor=manager, gold_id=gold.pk, reason="Its answer was wrong.")
    assert totals(expert) == (1, 0, 0)
