from qa.models import ClientDispute
from releases.models import Release, ReleasePolicy, RoundRequest
from releases.services import bundles, requests, signoff
from tests.releases.rounds import released, small_round
from tests.routes.entries import MARKER, SIGNED_IN, Route, Row

READERS = {"manager", "auditor", "client"}
DOWNLOADERS = {"manager", "client"}


def build(world):
    """A released round with a dispute, a request for the next one, and its quarter."""
    client, manager = world.users["client"], world.users["manager"]
    round = small_round(world.project, tasks=1, title=f"Released {MARKER}")
    world.release = released(round)
    world.released_task = round.tasks.get()
    world.dispute = requests.dispute_row(
        actor=client, release_id=world.release.pk, task_id=world.released_task.pk, about="task", reason=MARKER
    )
    arm_id = round.pinned_arms.first().arm_id
    world.round_request = requests.ask_for_round(actor=client, study_id=round.study_id, arm_id=arm_id, name=MARKER)
    world.release_policy = signoff.set_policy(actor=manager, project_id=world.project.pk, needs_second_signer=False)


def project(world):
    return [world.project.pk]


def quarter(world):
    return [world.project.pk, bundles.quarter_of(world.release)]


def release(world):
    return [world.release.pk]


def task(world):
    return [world.release.pk, world.released_task.pk]


ROUTES = {
    "round_release": Route({"manager", "auditor"}, lambda world: [world.release.round_id]),
    "countersign_release": Route({"manager"}, release, "post"),
    "portal": Route(READERS | {f"other_{role}" for role in READERS}),
    "portal_requests": Route(READERS, project),
    "portal_disputes": Route(READERS, project),
    "portal_releases": Route(READERS, project),
    "portal_quarter": Route(READERS, quarter),
    "download_quarter": Route(DOWNLOADERS, quarter),
    "portal_release": Route(READERS, release),
    "portal_report": Route(READERS, release),
    "download_release": Route(DOWNLOADERS, release),
    "api_releases": Route(SIGNED_IN),
    "api_release": Route(READERS, release),
    "api_download_release": Route(DOWNLOADERS, release),
    "api_countersign_release": Route({"manager"}, release, "post"),
    "api_withdraw_release": Route({"manager"}, release, "post"),
    "portal_key": Route(READERS, release),
    "portal_tasks": Route(READERS, release),
    "portal_task": Route(READERS, task),
    "portal_trace": Route(READERS, lambda world: [*task(world), world.released_task.runs.first().pk]),
}
ROWS = {
    Release: Row(lambda world: world.release),
    ReleasePolicy: Row(lambda world: world.release_policy),
    RoundRequest: Row(lambda world: world.round_request),
    ClientDispute: Row(lambda world: world.dispute),
}
