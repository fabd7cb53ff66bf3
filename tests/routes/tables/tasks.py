from tasks.services.claims import claim_seat
from tests import factories
from tests.routes.entries import MARKER


def build(world):
    """An open GSB round, in which the expert holds a review and owns a proposed task."""
    world.round = factories.make_round(world.project, "gsb", name=f"Study {MARKER}")
    world.other_round = factories.make_round(world.other_project, "gsb")
    world.expert, world.colleague = factories.make_expert(world.round, capacity=20), factories.make_expert(world.round)
    other_expert = factories.make_expert(world.other_round)
    world.users |= {"expert": world.expert.user, "colleague": world.colleague.user, "other_expert": other_expert.user}
    world.task = factories.make_task(world.round, prompt=f"Prompt {MARKER}")
    world.review = claim_seat(actor=world.expert.user)
    world.proposal = factories.propose(world.expert, world.round, prompt=f"A proposal, also {MARKER}")
    world.ownership = world.proposal.assignments.get()
