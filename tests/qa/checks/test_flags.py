import pytest

from core.errors import RuleError
from qa import flags, screening
from qa.check_jobs import check_judgment
from qa.models import Flag
from tests import factories
from tests.qa.checks.steps import spot_check
from tests.qa.rounds import owned_task, review, reviewed_task

PASTED = "The agent read the right files, made a small change, ran the tests and reported the result clearly."


def kinds():
    return list(Flag.objects.order_by("pk").values_list("kind", flat=True))


@pytest.fixture
def expert(round):
    return factories.make_expert(round)


def test_too_fast_depends_on_the_length_of_the_trace_and_punishes_nobody(round, expert):
    short, long = factories.make_task(round), factories.make_task(round)
    long.runs.update(trace=factories.make_trace(round.project, answer="word " * 8000))
    review(short, expert, active_seconds=30)
    assert kinds() == []

    judgment = review(long, expert, active_seconds=30)
    check_judgment(judgment.pk)  # an event may be delivered twice

    assert kinds() == ["too_fast"]
    expert.refresh_from_db()
    assert judgment.counts and expert.status == "active" and expert.earnings.count() == 2


def test_owners_and_untimed_judgments_are_never_too_fast(round, expert):
    owned_task(round, expert, active_seconds=1)
    reviewed_task(round, [expert], [3], active_seconds=None)

    assert kinds() == []


def test_same_score_is_flagged_once_for_a_whole_streak(round, expert, monkeypatch):
    monkeypatch.setattr(screening, "STREAK", 3)
    seen = []
    for _ in range(4):
        reviewed_task(round, [expert], [4])
        seen.append(len(kinds()))

    assert seen == [0, 0, 1, 1] and kinds() == ["same_score"]


def test_one_other_score_breaks_a_streak():
    flat = [{(1, 1): 5, (1, 2): 5}] * screening.STREAK
    assert screening.same_score(flat)
    assert not screening.same_score(flat[1:])
    assert not screening.same_score([{(1, 1): 5, (1, 2): 4}, *flat])


def test_pasted_reason_is_flagged_whatever_its_case_and_punctuation(round, expert):
    for reason in (PASTED, PASTED.upper()):
        reviewed_task(round, [expert], [3], reason=reason)
    assert kinds() == []

    reviewed_task(round, [expert], [2], reason=PASTED.replace(",", ""))

    assert kinds() == ["reused_reasons"]


def test_stock_phrase_beside_fresh_reasons_is_not_reuse():
    assert not screening.reused_reasons([{"Tests pass.", f"{PASTED} {number}"} for number in range(20)])
    assert screening.reused_reasons([{"Looks fine."}] * 20)


@pytest.mark.parametrize(
    ("first_run", "expected"),
    [({}, ["contradiction"]), ({"context": 5}, [])],
    ids=["worse everywhere", "better on one dimension"],
)
def test_preferring_the_run_with_lower_scores(project, first_run, expected):
    round = factories.make_round(project, "gsb")

    def scores(run, key):
        return first_run.get(key, 2) if run.position == 1 else 4

    review(factories.make_task(round), factories.make_expert(round), scores, ranks=lambda run: run.position)

    assert kinds() == expected


def test_confirmed_flag_leaves_the_work_counted_and_is_decided_once(round, expert, manager):
    judgment = review(factories.make_task(round), expert, active_seconds=1)
    flag = Flag.objects.get()
    flags.decide_flag(actor=manager, flag_id=flag.pk, status="confirmed")

    judgment.assignment.refresh_from_db()
    assert judgment.counts and not flags.open_flags(round).exists()
    with pytest.raises(RuleError, match="already been confirmed"):
        flags.decide_flag(actor=manager, flag_id=flag.pk, status="dismissed")


@pytest.mark.parametrize(("outcome", "status"), [("accepted", "dismissed"), ("rejected", "confirmed")])
def test_spot_check_settles_the_flags_of_its_judgment(round, expert, outcome, status):
    spot_check(review(factories.make_task(round), expert, active_seconds=1), outcome)

    assert Flag.objects.get().status == status
