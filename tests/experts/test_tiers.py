from datetime import timedelta

import pytest
from django.http import Http404
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from core.errors import RuleError
from core.outbox import run_due_jobs
from experts.apps import STARTER_RULES
from experts.evidence import report_exam, report_quality
from experts.models import Expert, Tier, TierProposal, TierRule
from experts.services import appeals, move_expert, proposals, propose_tier_change, tiers
from experts.services.policy import RULE_FIELDS, update_policy
from experts.tier_policy import Record, advise
from tasks.services.claims import claim_seat
from tests.factories import browser_for, make_expert, make_manager, make_round, make_task, stack

RULES = {level: TierRule(level=level, **dict(zip(RULE_FIELDS, rest, strict=True))) for level, *rest in STARTER_RULES}
NOW = timezone.now()


def advice_for(record, level=None, **tier):
    advice = advise(RULES, record, level and Tier(level=level, **tier), min_sample=20, now=NOW)
    return advice and (advice.kind, advice.level)


def measure(expert, right, checked):
    report_quality(expert_id=expert.pk, stack_id=stack().pk, accepted=checked, right=right, checked=checked)


def open_proposals(expert):
    return list(expert.tier_proposals.filter(status="open").values_list("kind", "level"))


def set_tier(manager, expert, level, **more):
    return tiers.set_tier(actor=manager, expert_id=expert.pk, stack=stack(), level=level, reason="Because.", **more)


@pytest.mark.parametrize(
    ("record", "level", "expected"),
    [
        (Record(1, 100), None, ("first", 1)),
        (Record(20, 75), None, ("first", 2)),
        (Record(20, None), None, ("first", 3)),  # the exam was waived; higher tiers take accepted work
        (Record(6, 90, 19, 19, 19), 2, None),  # perfect, but under the minimum sample
        (Record(6, 90, 20, 18, 20), 2, None),  # the interval starts at 69.9%
        (Record(6, 90, 20, 19, 20), 2, ("promotion", 3)),
        (Record(4, 90, 20, 20, 20), 2, None),
        (Record(6, 90, 19, 0, 19), 3, None),
        (Record(6, 90, 20, 10, 20), 3, None),  # the interval ends at 70.1%
        (Record(6, 90, 20, 9, 20), 3, ("demotion", 2)),
        (Record(0, 0, 20, 20, 20), 5, None),  # a manager who set a tier above the rules meant to
    ],
)
def test_the_policy_advises(record, level, expected):
    assert advice_for(record, level) == expected


@given(st.integers(1, 5), st.integers(0, 30), st.integers(1, 200), st.integers(0, 200), st.data())
def test_more_right_answers_never_lower_the_advice_and_tiers_move_by_one(level, years, checked, used, data):
    right = data.draw(st.integers(0, checked - 1))
    worse, better = (
        (advice_for(Record(years, 90, checked, n, checked), level, sample=used) or ("", level))[1]
        for n in (right, right + 1)
    )
    assert max(level - 1, 1) <= worse <= better <= min(level + 1, 5)
    assert checked - used >= 20 or worse == better == level


def test_a_promotion_waits_for_a_manager_and_the_next_needs_a_new_sample(manager, letters):
    expert = make_expert(tier=1, years_of_experience=9)
    measure(expert, 20, 20)
    measure(expert, 21, 21)
    proposal = expert.tier_proposals.get()
    assert "21 of 21 checked judgments; 95% interval 85 to 100" in proposal.evidence
    assert expert.tiers.current().get().level == 1

    proposals.confirm_proposal(actor=manager, proposal_id=proposal.pk)

    assert [(tier.level, tier.is_current) for tier in expert.tiers.order_by("pk")] == [(1, False), (2, True)]
    assert [letter.subject for letter in letters()] == ["[Jurybox] Your tier in Python is now 2"]
    assert "21 of 21 checked" in browser_for(expert.user).get(reverse("expert_tiers")).text
    with pytest.raises(RuleError, match="no longer open"):
        proposals.confirm_proposal(actor=manager, proposal_id=proposal.pk)
    measure(expert, 40, 40)
    assert open_proposals(expert) == []
    measure(expert, 41, 41)
    assert open_proposals(expert) == [("promotion", 3)]


def test_a_declined_proposal_returns_only_with_a_new_sample(manager):
    expert = make_expert()
    measure(expert, 2, 20)
    proposals.decline_proposal(actor=manager, proposal_id=expert.tier_proposals.get().pk, reason="The gold was bad.")
    measure(expert, 2, 39)
    assert open_proposals(expert) == []
    measure(expert, 2, 40)
    assert open_proposals(expert) == [("demotion", 2)]


def test_a_proposal_lapses_with_its_grounds(manager):
    regraded, reset, retired, under_old_policy = experts = [make_expert() for _ in range(4)]
    for expert in experts:
        measure(expert, 2, 20)
    measure(regraded, 16, 20)
    set_tier(manager, reset, 3)
    move_expert(actor=manager, expert_id=retired.pk, status="retired", reason="They left.")
    assert TierProposal.objects.get(status="open").expert == under_old_policy
    update_policy(actor=manager, min_sample=50)
    run_due_jobs()
    assert set(TierProposal.objects.values_list("status", flat=True)) == {"lapsed"}


def test_the_best_exam_score_counts_for_the_first_tier(db):
    expert = make_expert(tier=None, status="probation", years_of_experience=9)
    expert.stacks.add(stack())
    for key, right in (("a", 8), ("b", 3)):
        report_exam(expert_id=expert.pk, key=key, right=right, total=10, pass_mark=70)
    proposals.review_all_tiers()
    assert open_proposals(expert) == [("first", 3)]


def test_a_rules_demotion_is_not_replaced_by_praise(db):
    expert = make_expert(tier=2, years_of_experience=9)
    assert propose_tier_change(expert_id=expert.pk, step=-1, evidence="A rule fired.")
    assert not propose_tier_change(expert_id=expert.pk, step=1, evidence="Another fired.")
    measure(expert, 20, 20)
    assert open_proposals(expert) == [("demotion", 1)]


def test_an_expired_tier_brings_no_work_until_it_is_renewed(project, manager):
    round = make_round(project)
    make_task(round)
    expert = make_expert(round, tier=None)
    tier = set_tier(manager, expert, 3)
    assert (tier.expires_at - timezone.now()).days == 364
    proposals.review_all_tiers()
    assert open_proposals(expert) == []
    expert.tiers.update(expires_at=timezone.now() + timedelta(days=29))
    proposals.review_all_tiers()
    assert open_proposals(expert) == [("renewal", 3)]
    assert "Years of experience: 0; short of 5." in expert.tier_proposals.get().evidence

    expert.tiers.update(expires_at=timezone.now())

    assert claim_seat(actor=expert.user) is None
    assert "tier 3 has expired" in browser_for(expert.user).get(reverse("expert_tiers")).text
    proposals.confirm_proposal(actor=manager, proposal_id=expert.tier_proposals.get().pk)
    assert claim_seat(actor=expert.user)


def test_a_withdrawn_tier_is_not_proposed_again(manager):
    expert = make_expert()
    tiers.end_tier(actor=manager, expert_id=expert.pk, stack=stack(), reason="Not their stack.")
    measure(expert, 99, 99)
    assert (expert.tiers.current().count(), open_proposals(expert)) == (0, [])


def test_bad_tiers_and_policies_change_nothing(manager):
    expert = make_expert()
    with pytest.raises(RuleError, match="future"):
        set_tier(manager, expert, 4, expires_at=timezone.now())
    with pytest.raises(RuleError, match="Level"):
        set_tier(manager, expert, 6)
    with pytest.raises(RuleError, match="Tier 3 asks less than tier 2 for years"):
        update_policy(actor=manager, rules={2: {"min_years": 6}})
    assert (expert.tiers.current().get().level, TierRule.objects.get(level=2).min_years) == (3, 2)


def test_nobody_confirms_their_own_promotion_or_appeal(manager):
    own = Expert.objects.create(user=manager, status="active")
    tier = set_tier(make_manager(), own, 2)
    (proposal,) = propose_tier_change(expert_id=own.pk, step=1, evidence="A rule fired.")
    appeal = appeals.appeal_tier(actor=manager, tier_id=tier.pk, reason="Too low.")
    with pytest.raises(RuleError, match="Nobody decides their own"):
        proposals.confirm_proposal(actor=manager, proposal_id=proposal.pk)
    with pytest.raises(RuleError, match="Nobody decides their own"):
        appeals.uphold_appeal(actor=manager, appeal_id=appeal.pk, reason="Agreed.", level=5)


def test_a_tier_is_appealed_once_and_another_manager_denies_it(manager):
    expert, second = make_expert(), make_manager()
    tier, browser = set_tier(manager, expert, 2), browser_for(expert.user)
    path = reverse("appeal_tier", args=[tier.pk])
    browser.post(path, {"reason": "Too low."})
    assert "already appealed" in browser.post(path, {"reason": "Really."}).text
    with pytest.raises(Http404):
        appeals.appeal_tier(actor=make_expert().user, tier_id=tier.pk, reason="Not mine.")
    with pytest.raises(RuleError, match="only another manager"):
        appeals.deny_appeal(actor=manager, appeal_id=tier.appeal.pk, reason="I was right.")

    appeals.deny_appeal(actor=second, appeal_id=tier.appeal.pk, reason="The record says 2.")

    assert "The record says 2." in browser.get(reverse("expert_tiers")).text
    with pytest.raises(RuleError, match="already been denied"):
        appeals.uphold_appeal(actor=second, appeal_id=tier.appeal.pk, reason="Or not.", level=3)


def test_an_upheld_appeal_sets_the_tier(manager):
    expert = make_expert()
    appeal = appeals.appeal_tier(actor=expert.user, tier_id=expert.tiers.get().pk, reason="Too low.")
    path = reverse("admin:experts_appeal_decide", args=[appeal.pk, "uphold"])
    browser_for(manager).post(path, {"level": 4, "reason": "Agreed.", "confirm": "yes"})
    assert expert.tiers.current().get().level == 4


def test_an_old_appeal_does_not_undo_a_later_decision(manager):
    expert = make_expert()
    with pytest.raises(RuleError, match="Only a rejection or a suspension"):
        appeals.appeal_status(actor=expert.user, reason="Just because.")
    move_expert(actor=manager, expert_id=expert.pk, status="suspended", reason="A doubt.")
    appeal = appeals.appeal_status(actor=expert.user, reason="Unfair.")
    move_expert(actor=manager, expert_id=expert.pk, status="retired", reason="They left.")
    appeals.uphold_appeal(actor=manager, appeal_id=appeal.pk, reason="It was unfair.")
    assert Expert.objects.get(pk=expert.pk).status == "retired"
