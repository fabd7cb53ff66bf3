import io

from harness.models import Candidate, Repository
from harness.services import candidates, repositories
from tests.routes.entries import MARKER, SIGNED_IN, STAFF, Route, Row

READERS = {"manager", "auditor"}


def build(world):
    actor, bundle = world.users["manager"], io.BytesIO(b"# v2 git bundle\n")
    world.repository = repositories.create_repository(
        actor=actor, project_id=world.project.pk, name=f"Code {MARKER}", bundle=bundle
    )
    world.candidate = candidates.add_candidate(
        actor=actor, repository_id=world.repository.pk, prompt=f"Fix {MARKER}", commit="abc1234"
    )
    Candidate.objects.filter(project=world.project).update(
        status="rejected", stage="prompt", cause="leak", reason=f"It quotes {MARKER}."
    )


ROUTES = {
    "curation_funnel": Route(STAFF),
    "api_repositories": Route(SIGNED_IN),
    "api_repository": Route(READERS, lambda w: [w.repository.pk]),
    "api_refresh_repository": Route({"manager"}, lambda w: [w.repository.pk], "post"),
    "api_candidates": Route(SIGNED_IN),
    "api_curation_funnel": Route(SIGNED_IN),
    "api_candidate": Route(READERS, lambda w: [w.candidate.pk]),
    "api_check_candidate": Route({"manager"}, lambda w: [w.candidate.pk], "post"),
    "api_retire_candidate": Route({"manager"}, lambda w: [w.candidate.pk], "post"),
    "api_curate_task": Route({"manager"}, lambda w: [w.task.pk], "post"),
}
ROWS = {Repository: Row(lambda world: world.repository), Candidate: Row(lambda world: world.candidate)}
