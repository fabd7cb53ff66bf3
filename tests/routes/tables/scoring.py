from scoring.default_rubric import DIMENSIONS
from scoring.models import Judgment, Rubric
from scoring.rubric_editing import create_rubric
from tasks.services.claims import claim_seat
from tests import factories
from tests.judging import judge
from tests.routes.entries import MANAGERS, MARKER, Route, Row


def build(world):
    """A rubric, and a judgment in a study of its own."""
    world.rubric = create_rubric(
        actor=world.users["manager"], project_id=world.project.pk, name=f"Rubric {MARKER}", dimensions=DIMENSIONS
    )
    round = factories.make_round(world.project)
    factories.make_task(round, prompt=f"Judged, and {MARKER}")
    world.shown_judgment = judge(claim_seat(actor=factories.make_expert(round).user))


def review(world):
    return [world.review.pk]


ROUTES = {
    "workbench": Route({"expert"}, review),
    "workbench_draft": Route({"expert"}, review),
    "workbench_submit": Route({"expert"}, review, "post"),
    "workbench_trace": Route({"expert"}, lambda world: [world.review.pk, "A"]),
    "api_judgment_form": Route({"expert"}, review),
    "api_draft": Route({"expert"}, review),
    "api_submit": Route({"expert"}, review, "post"),
    "edit_rubric": Route({"manager"}, lambda world: [world.rubric.pk]),
    "preview_rubric": Route(MANAGERS, method="post"),
    "study_rubric": Route({"manager"}, lambda world: [world.round.study_id]),
    "judgment_trace": Route({"manager", "auditor"}, lambda world: [world.shown_judgment.pk, "A"]),
}
ROWS = {Rubric: Row(lambda world: world.rubric), Judgment: Row(lambda world: world.shown_judgment)}
