"""The gate on real rounds: what it reads, when its result goes stale, and what lets a release through."""

import json

import pytest
from django.db import connection, transaction
from django.http import Http404
from django.test.utils import CaptureQueriesContext

from compliance.grants import grant_role, revoke_grant
from compliance.models import AuditEvent, Role
from core.errors import RuleError
from qa import gate
from qa.exclusion import exclude_work
from qa.flags import decide_flag, raise_flag
from qa.models import Flag
from qa.policy import PILOT, set_policy
from qa.verdicts import adjudicate
from scoring.judgments import request_rework
from tasks.models import Task
from tasks.services.closing import close_round
from tasks.services.rounds import set_target
from tests import factories
from tests.judging import judge
from tests.qa.rounds import owned_task, pool, review, reviewed_task


@pytest.fixture
def round(project):
    return factories.make_round(project, "gsb")


@pytest.fixture
def experts(round):
    experts = pool(round, 3)
    reviewed_task(round, experts[:2], [2, 2])
    reviewed_task(round, experts[1:], [4, 5])
    return experts


def run(round):
    return gate.run_gate(actor=factories.manager_of(round.project), round_id=round.pk)


def check(result, key):
    return next(check for check in result.checks if check["key"] == key)


def refusal(round):
    with pytest.raises(RuleError) as caught:
        gate.releasable_result(round)
    return caught.value.code


def intervals(value):
    if isinstance(value, dict) and "estimate" in value:
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from intervals(inner)


def test_a_release_needs_every_check_passed_or_waived(manager, round, experts):
    assert refusal(round) == "gate_missing"
    result = run(round)
    assert refusal(round) == "gate_refused"

    with pytest.raises(RuleError, match="Give a reason"):
        gate.waive(actor=manager, result_id=result.pk, reason=" ")
    with pytest.raises(RuleError, match="Choose among"):
        gate.waive(actor=manager, result_id=result.pk, reason="Fine.", check_keys=["redaction"])
    gate.waive(actor=manager, result_id=result.pk, reason="A trial.", check_keys=["coverage"])
    assert refusal(round) == "gate_refused"
    gate.waive(actor=manager, result_id=result.pk, reason="Still a trial.")

    report = gate.report_of(gate.releasable_result(round))
    waiver = report["checks"][0]["waiver"]
    assert (report["status"], waiver["reason"], waiver["signed_by"]) == ("waived", "A trial.", str(manager))
    assert AuditEvent.objects.filter(action="gate.waived", actor=manager).count() == 2
    assert run(round) == result  # nothing changed, so the waivers stand


def test_whatever_the_gate_saw_makes_its_result_stale_by_changing(manager, round, experts):
    result = run(round)
    gate.waive(actor=manager, result_id=result.pk, reason="A trial.")
    actor, first = {"actor": manager}, experts[0]
    changes = [
        lambda: factories.make_task(round),
        lambda: exclude_work(**actor, expert_id=first.pk, round_id=round.pk, reason="Careless."),
        lambda: request_rework(**actor, judgment_id=first.judgments.get().pk, comment="Look again."),
        lambda: raise_flag(round=round, expert_id=first.pk, kind=Flag.Kind.CONSTANT, evidence="Always 2."),
        lambda: set_policy(**actor, project_id=round.project_id, min_alpha=0.8),
        lambda: set_target(**actor, round_id=round.pk, count=3, difficulty=5),
    ]
    for change in changes:
        with transaction.atomic():
            change()
            assert refusal(round) == "gate_stale"
            transaction.set_rollback(True)

    close_round(**actor, round_id=round.pk)
    assert gate.releasable_result(round) == result


def test_a_waiver_is_for_the_current_result_alone(manager, round, experts):
    old = run(round)
    gate.waive(actor=manager, result_id=old.pk, reason="A trial.", check_keys=["coverage"])
    reviewed_task(round, experts, [3, 3])

    with pytest.raises(RuleError, match="changed since"):
        gate.waive(actor=manager, result_id=old.pk, reason="A trial.")
    assert not run(round).waivers.exists()
    with pytest.raises(RuleError, match="run again since"):
        gate.waive(actor=manager, result_id=old.pk, reason="A trial.")


def test_only_a_manager_who_did_not_judge_signs_a_waiver(manager, project, round, experts):
    result, judged = run(round), experts[0].user
    for stranger in (judged, factories.make_manager(), factories.make_member(project, Role.AUDITOR)):
        with pytest.raises(Http404):
            gate.waive(actor=stranger, result_id=result.pk, reason="Fine.")

    revoke_grant(actor=manager, grant_id=project.grants.get(user=judged).pk)
    grant_role(actor=manager, project_id=project.pk, user=judged, role=Role.MANAGER)
    with pytest.raises(RuleError, match="You judged in this round"):
        gate.waive(actor=judged, result_id=result.pk, reason="Fine.")


def test_an_empty_round_has_no_figure_and_cannot_be_waived(manager, round):
    result = run(round)

    assert {(interval["estimate"], bool(interval["reason"])) for interval in intervals(result.figures)} == {
        (None, True)
    }
    with pytest.raises(RuleError, match="nothing to release"):
        gate.waive(actor=manager, result_id=result.pk, reason="Fine.")


def test_a_pilot_of_three_experts_passes_as_descriptive_only(manager, round, experts):
    set_policy(actor=manager, project_id=round.project_id, **PILOT)
    run(round)

    report = gate.report_of(gate.releasable_result(round))

    assert (report["status"], report["descriptive_only"]) == ("passed", True)
    assert report["disclosures"][0].startswith("Descriptive only")


def test_every_figure_has_its_size_and_an_interval_or_a_reason_and_names_no_expert(round, experts):
    task = owned_task(round, experts[0], 4, labels=lambda run: {3: "wrong_code", 5: "good"})
    for expert in experts[1:]:
        review(task, expert, 3, labels=lambda run: {3: "missed_error", 5: "good"})

    report = gate.report_of(run(round))

    found = list(intervals(report))
    assert len(found) > 40
    assert all(i["n"] >= 0 and (i["reason"] or i["low"] <= i["high"]) for i in found)
    assert (report["figures"]["generosity"]["gap"]["estimate"], report["figures"]["generosity"]["tasks"]) == (1, 1)
    alphas = {figure["key"]: figure["alpha"]["estimate"] for figure in report["figures"]["agreement"]}
    assert (alphas["step_quality"], alphas["step_failure"] < 0, "fluidity" in alphas) == (1, True, False)
    assert not [expert for expert in experts if str(expert) in json.dumps(report)]


def test_only_first_independent_judgments_count_for_agreement(manager, round, experts):
    task = reviewed_task(round, experts[:2], [1, 5])
    before = run(round).figures["agreement"]

    review(task, experts[2], 5)  # as its adjudicator
    first = task.judgments.earliest("pk")
    request_rework(actor=manager, judgment_id=first.pk, comment="Look again.")
    judge(first.assignment, 5)

    assert run(round).figures["agreement"] == before


def test_a_dispute_fails_the_gate_and_a_managers_ruling_is_disclosed(manager, round):
    task = reviewed_task(round, pool(round, 2), [{"context": 1}, {"context": 5}])
    result = run(round)
    assert check(result, "disputes")["outcome"] == "fail"
    assert [(lead["task"], lead["widest_gap"]) for lead in result.leads["disputed"]] == [(task.pk, 4)]

    adjudicate(actor=manager, task_id=task.pk, scores={r.pk: {"context": 3} for r in task.runs.all()}, reason="Fair.")

    result = run(round)
    assert check(result, "disputes")["outcome"] == "pass"
    assert "A manager settled 1 disputed task" in gate.report_of(result)["disclosures"][0]


def test_more_seats_reopen_the_round_and_keep_their_chance(manager, project):
    round = factories.make_round(project, reviewers=1)
    first, second = pool(round, 2)
    for score in range(1, 6):
        reviewed_task(round, [first], [score])
    close_round(actor=manager, round_id=round.pk)

    [seat] = gate.open_more_seats(actor=manager, result_id=run(round).pk, check_key="reviewed_share")

    round.refresh_from_db()
    assert (round.status, seat.probability) == ("open", 1 / 5)
    review(seat.task, second, seat.task.judgments.get().scores.first().value)
    assert check(run(round), "reviewed_share")["outcome"] == "pass"


def test_a_rater_who_never_varies_is_flagged_once_and_a_manager_decides(manager, project):
    round = factories.make_round(project, "ranking")
    set_policy(actor=manager, project_id=project.pk, score_tolerance=4)
    constant, careful = pool(round, 2)
    for _ in range(4):
        reviewed_task(round, [constant, careful], [5, lambda run, key: run.position])

    assert check(run(round), "outliers")["outcome"] == "fail"
    flag = Flag.objects.get(round=round)
    assert (flag.expert, flag.kind) == (constant, "constant")

    decide_flag(actor=manager, flag_id=flag.pk, status=Flag.Status.DISMISSED)
    assert check(run(round), "outliers")["outcome"] == "pass"
    assert Flag.objects.get(round=round).status == "dismissed"


def test_a_secret_that_was_stored_earlier_fails_the_gate_without_being_repeated(round, experts):
    task, secret = round.tasks.first(), "ghp_" + "aB3dE5fG7hJ9" * 3
    assert check(run(round), "redaction")["outcome"] == "pass"
    Task.objects.filter(pk=task.pk).update(prompt=f"Push with {secret}.")

    result = run(round)

    assert check(result, "redaction")["outcome"] == "fail"
    assert [lead["task"] for lead in result.leads["leaks"]] == [task.pk]
    assert secret not in json.dumps([result.checks, result.leads])


def test_the_gates_queries_do_not_grow_with_the_round(round, experts):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            run(round)
        return len(captured)

    few = queries()
    for _ in range(2):
        reviewed_task(round, pool(round, 2), [3, 4])

    assert queries() == few
