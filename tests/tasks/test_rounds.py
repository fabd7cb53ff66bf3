from datetime import timedelta

import pytest
from django.utils import timezone

from compliance.models import AuditEvent
from core.errors import RuleError
from core.outbox import run_due_jobs
from scoring.rubrics import rubric_of
from tasks import progress
from tasks.eligibility import standings
from tasks.models import Assignment, Round, Seat, Task
from tasks.services import arms, closing, notices, rounds, studies
from tasks.services.claims import claim_seat
from tasks.targets import wants
from tests import factories
from tests.factories import make_arm, make_expert, make_round, make_task
from tests.judging import end_runs, judge


def pinned(round):
    return [(pin.arm, pin.is_anchor) for pin in round.pinned_arms.all()]


@pytest.mark.parametrize(("mode", "count"), [("single", 2), ("gsb", 1), ("gsb", 3), ("ranking", 2)])
def test_a_round_needs_as_many_arms_as_its_mode(mode, count, manager, project):
    study = studies.create_study(actor=manager, project_id=project.pk, name="Study", mode=mode)
    with pytest.raises(RuleError, match="This study takes"):
        rounds.create_round(
            actor=manager,
            study_id=study.pk,
            candidates=[make_arm(project) for _ in range(count)],
            deadline=timezone.now(),
        )


def test_a_round_takes_no_arm_of_another_project(manager, project):
    draft = make_round(project, is_open=False)
    with pytest.raises(RuleError, match="belong to the study's project"):
        rounds.change_arms(actor=manager, round_id=draft.pk, candidates=[make_arm(factories.make_project(manager))])


def test_a_key_is_stored_encrypted_and_shown_only_to_a_seated_owner(manager, project):
    round = make_round(project, reviewers=1)
    arm = arms.update_arm(actor=manager, arm_id=round.pinned_arms.get().arm_id, endpoint="https://a.test", key="k3y")
    owner, reviewer = make_expert(round), make_expert(round)
    make_task(round, with_traces=False)
    assignment = claim_seat(actor=owner.user)

    assert "k3y" not in arm.encrypted_key
    assert [access.key for access in arms.reveal_arms(actor=owner.user, assignment_id=assignment.pk)] == ["k3y"]
    assert AuditEvent.objects.filter(action="arm.revealed", actor=owner.user).count() == 1
    judge(assignment)
    for expert, seat in [(owner, assignment), (reviewer, claim_seat(actor=reviewer.user))]:
        with pytest.raises(RuleError, match="Only the owner who holds"):
            arms.reveal_arms(actor=expert.user, assignment_id=seat.pk)
    assert arms.update_arm(actor=manager, arm_id=arm.pk, endpoint="https://b.test").encrypted_key == ""


def test_an_arm_that_has_been_run_keeps_its_identity(manager, round):
    make_task(round)
    with pytest.raises(RuleError, match="Add a new arm"):
        arms.update_arm(actor=manager, arm_id=round.pinned_arms.get().arm_id, model="another")


def test_the_anchor_runs_on_a_share_of_the_tasks(project):
    round = make_round(project, anchor=True, anchor_percent=50, max_share_percent=100)
    expert = make_expert(round, capacity=20)
    for _ in range(12):
        make_task(round, with_traces=False)

    owned = [claim_seat(actor=expert.user) for _ in range(12)]

    assert {(a.task.is_anchored, a.runs.count()) for a in owned} == {(True, 2), (False, 1)}


def test_a_sampled_review_stores_its_probability(project):
    round = make_round(project, reviewers=1, review_percent=50, max_share_percent=100)
    expert = make_expert(round)
    for _ in range(8):
        make_task(round, with_traces=False)
        judge(claim_seat(actor=expert.user))

    reviews = Seat.objects.filter(role="reviewer")
    assert 0 < reviews.count() < 8
    assert set(reviews.values_list("reason", "probability")) == {("sampled", 0.5)}
    assert Task.objects.filter(station="settled").count() == 8 - reviews.count()


def test_experts_see_what_is_still_wanted(manager, round, expert):
    rounds.set_target(actor=manager, round_id=round.pk, count=3, stack=factories.stack(), difficulty=2)
    rounds.set_target(actor=manager, round_id=round.pk, count=1, category="refactor")
    make_task(round, category="refactor")
    make_task(round, difficulty=1)

    found = {want.kind: want.missing for want in wants([round])[round.pk]}

    assert found == {"Any task": 28, "Python, difficulty 2": 2, "Refactor": 0}
    assert "Python, difficulty 2" in factories.browser_for(expert.user).get("/expert/").text


def test_the_cadence_opens_the_next_round_with_the_newest_arm_and_the_same_anchor_and_rubric(manager, project):
    first = make_round(project, anchor=True, cadence_days=7)
    expert = make_expert(first)
    rounds.set_target(actor=manager, round_id=first.pk, count=2, category="tests")
    (candidate, _), (anchor, _) = pinned(first)
    newer = make_arm(project, replaces=make_arm(project, replaces=candidate))
    rounds.open_due_rounds()
    assert Round.objects.count() == 1

    Round.objects.update(opened_at=timezone.now() - timedelta(days=7))
    for _ in range(2):
        rounds.open_due_rounds()
    run_due_jobs()

    second = Round.objects.exclude(pk=first.pk).get()
    assert (second.status, pinned(second)) == ("open", [(newer, False), (anchor, True)])
    assert second.targets.get().category == "tests"
    assert rubric_of(second).version == rubric_of(first).version
    task = make_task(second)
    assert claim_seat(actor=expert.user).task == task


def test_closing_asks_what_becomes_of_unfinished_tasks(manager, round, expert):
    task = make_task(round)
    held = claim_seat(actor=expert.user)
    with pytest.raises(RuleError, match="drop them or carry them over"):
        closing.close_round(actor=manager, round_id=round.pk)

    closing.close_round(actor=manager, round_id=round.pk, unfinished="drop")

    assert Task.objects.get(pk=task.pk).station == Task.Station.DROPPED
    assert Assignment.objects.get(pk=held.pk).status == Assignment.Status.RETURNED
    with pytest.raises(RuleError, match="takes no more tasks"):
        make_task(round)


def test_a_task_carried_over_to_the_same_arms_keeps_its_work(manager, round, expert, colleague):
    task = make_task(round, with_traces=False)
    judge(claim_seat(actor=expert.user))

    closing.close_round(actor=manager, round_id=round.pk, unfinished="carry_over")
    following = rounds.open_round(actor=manager, round_id=Round.objects.get(number=2).pk)
    judge(claim_seat(actor=colleague.user))

    task.refresh_from_db()
    assert (task.round, task.station, task.assignments.filter(status="counted").count()) == (following, "settled", 2)


def test_a_task_carried_over_to_a_new_version_starts_again(manager, project, round, expert):
    task = make_task(round, with_traces=False)
    end_runs(claim_seat(actor=expert.user))
    newer = make_arm(project, replaces=round.pinned_arms.get().arm)

    closing.close_round(actor=manager, round_id=round.pk, unfinished="carry_over")
    rounds.open_round(actor=manager, round_id=Round.objects.get(number=2).pk)

    again = claim_seat(actor=expert.user)
    assert (again.task.source, again.task.prompt, again.runs.get().arm) == (task, task.prompt, newer)
    assert task.runs.get().outcome == "completed"


def test_a_deadline_is_announced_once_to_managers_and_to_those_who_hold_work(
    manager, round, expert, colleague, settings, mailoutbox
):
    make_task(round)
    claim_seat(actor=expert.user)
    rounds.update_round(actor=manager, round_id=round.pk, deadline=timezone.now() + timedelta(hours=3))
    settings.HAS_MAIL_SERVER = True

    for _ in range(2):
        notices.remind_of_deadlines()
    run_due_jobs()

    assert sorted(letter.to[0] for letter in mailoutbox) == sorted([manager.email, expert.user.email])


def test_the_manager_sees_what_nobody_can_take_and_why(round, expert):
    make_task(round, difficulty=5)
    make_task(round, with_traces=False)
    judge(claim_seat(actor=expert.user))

    reasons = [stuck.why for stuck in progress.stuck_work(round, standings(round))]

    assert len(reasons) == 2
    assert reasons[0] == "1 of the pool is below tier 5 in Python."
    assert reasons[1].startswith("Everyone who qualifies has already had a part")


def test_set_up_warns_of_a_pool_that_is_too_small(project):
    round = make_round(project, reviewers=2, max_share_percent=20)

    def warnings():
        return progress.pool_warnings(round, standings(round), 0)

    assert warnings() == ["Each task needs 3 different experts, and the pool has 0."]
    for _ in range(4):
        make_expert(round)
    assert warnings() == ["The round plans 90 seats, but quotas and the cap on one expert's share allow 72."]
    make_expert(round)
    assert warnings() == []


def test_the_forecast_follows_the_recent_pace(round):
    now = timezone.now()
    round.opened_at = now - timedelta(days=2)
    for _ in range(5):
        assert progress.forecast(round, 10).expected is None
        make_task(round, with_traces=False)
        Task.objects.update(station="settled", settled_at=now)

    forecast = progress.forecast(round, 10)

    assert abs(forecast.expected - now - timedelta(days=4)) < timedelta(minutes=5)
    assert forecast.earliest < forecast.expected < forecast.latest
