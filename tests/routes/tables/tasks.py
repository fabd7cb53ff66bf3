import io

from tasks.models import Arm, Assignment, PoolMember, Round, Study, Task, TaskImport
from tasks.services import snapshots
from tasks.services.claims import claim_seat
from tests import factories
from tests.routes.entries import EXPERTS, MARKER, Route, Row

ROUTES = {
    "claim": Route(EXPERTS, method="post"),
    "resume_assignment": Route({"expert"}, lambda w: [w.review.pk], "post"),
    "skip_assignment": Route({"expert"}, lambda w: [w.review.pk]),
    "snapshot": Route({"expert"}, lambda w: [w.review.pk]),
    "propose": Route({"expert", "colleague"}, lambda w: [w.round.pk]),
    "own_task": Route({"expert"}, lambda w: [w.proposal.pk]),
    "revise_task": Route({"expert"}, lambda w: [w.proposal.pk]),
    "task_snapshot": Route({"manager"}, lambda w: [w.task.pk]),
    "add_task": Route({"manager"}, lambda w: [w.round.pk]),
    "import_tasks": Route({"manager"}, lambda w: [w.round.pk]),
    "task_import": Route({"manager"}, lambda w: [w.previewed_import.pk]),
    "api_claim": Route(EXPERTS, method="post"),
    "api_skip": Route({"expert"}, lambda w: [w.review.pk], "post"),
}
ROWS = {
    Arm: Row(lambda w: w.round.pinned_arms.first().arm),
    Study: Row(lambda w: w.round.study),
    PoolMember: Row(lambda w: w.expert.pools.get(study=w.round.study)),
    Round: Row(lambda w: w.round),
    Task: Row(lambda w: w.task),
    Assignment: Row(lambda w: w.review),
}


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
    manager = world.users["manager"]
    snapshots.attach_snapshot(actor=manager, task_id=world.task.pk, snapshot=io.BytesIO(b"code"))
    world.previewed_import = TaskImport.objects.create(project=world.project, round=world.round, started_by=manager)
