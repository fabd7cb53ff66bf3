from decimal import Decimal

from django.utils import timezone

from experts import ledger
from experts.models import Appeal, Earning, Expert, Stack, TierProposal, Work
from experts.services import appeals, propose_tier_change
from experts.services.policy import update_policy
from tests import factories
from tests.routes.entries import EVERYONE, EXPERTS, MANAGERS, SIGNED_IN, STAFF, Route, Row


def shared(get):
    """The workforce belongs to no project, so all managers share it."""
    return Row(get, sees=MANAGERS, lists=MANAGERS, changes=MANAGERS)


ROUTES = {
    "apply": Route(EVERYONE),
    "confirm_address": Route(SIGNED_IN, lambda w: ["another-account"]),
    "resend_address_proof": Route(EXPERTS, method="post"),
    "standing": Route(EXPERTS),
    "appeal_status": Route(EXPERTS),
    "expert_profile": Route(EXPERTS),
    "expert_tiers": Route(EXPERTS),
    "appeal_tier": Route({"expert"}, lambda w: [w.expert.tiers.earliest("pk").pk]),
    "earnings": Route(EXPERTS),
    "own_statement": Route(EXPERTS),
    "pool_charts": Route(MANAGERS),
    "invite_experts": Route(MANAGERS),
    "invitation_links": Route(MANAGERS),
    "admission_nda": Route(MANAGERS, method="post"),
    "statements": Route(STAFF),
    "statement": Route(STAFF),
    "admin:experts_rate_changelist": Route(MANAGERS),
    "admin:experts_policy_changelist": Route(MANAGERS),
}
ROWS = {
    Stack: shared(lambda w: factories.stack()),
    Expert: shared(lambda w: w.newcomer),
    TierProposal: shared(lambda w: w.tier_proposal),
    Appeal: shared(lambda w: w.tier_appeal),
    Earning: Row(lambda w: w.newcomer.earnings.get()),
}


def build(world):
    manager, expert = world.users["manager"], factories.make_expert()
    update_policy(actor=manager, takes_applications=True)
    ledger.set_rates(actor=manager, rates={(Work.REVIEWER, 2): Decimal(5)})
    work = {"work": Work.REVIEWER, "difficulty": 2, "key": f"route-table-{expert.pk}", "claimed_at": timezone.now()}
    ledger.accrue(expert_id=expert.pk, project_id=world.project.pk, **work)
    expert.conflicts.add(world.project.client)
    world.newcomer = expert
    (world.tier_proposal,) = propose_tier_change(expert_id=expert.pk, step=1, evidence="A rule fired.")
    world.tier_appeal = appeals.appeal_tier(actor=expert.user, tier_id=expert.tiers.get().pk, reason="Too low.")
