from analytics.improvement.draws import draw_arm, set_allocation
from analytics.models import ImprovementBoard
from tests.factories import make_arm
from tests.routes.entries import MARKER, Route, Row

READERS = {"manager", "auditor", "client"}


def build(world):
    arms = [make_arm(world.project, name=f"Drawn {letter} {MARKER}") for letter in "AB"]
    set_allocation(actor=world.users["manager"], project_id=world.project.pk, weights={arm.pk: 1 for arm in arms})
    world.draw = draw_arm(actor=world.users["client"], project_id=world.project.pk, user="user-1")


def of_project(world):
    return [world.project.pk]


ROUTES = {
    "improvement_board": Route(READERS, of_project),
    "arm_draws": Route({"manager", "auditor"}, of_project),
    "api_improvement": Route(READERS, of_project),
    "api_allocation": Route(READERS, of_project),
    "api_draws": Route({"manager", "client"}, of_project, "post"),
    "api_draw": Route(READERS, lambda w: [w.draw.pk]),
}

ROWS = {ImprovementBoard: Row(lambda w: w.project)}
