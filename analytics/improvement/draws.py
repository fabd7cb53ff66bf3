"""A manager sets the arms' shares, and a client's product draws an arm for each conversation."""

import random
from collections.abc import Mapping
from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404

from analytics.logs.pseudonyms import pseudonymiser
from analytics.models import Allocation, Draw
from compliance import audit
from compliance.access import READER_ROLES, access_project, visible_projects
from compliance.models import Project, Role, User
from core.errors import RuleError
from core.validation import refuse_field

DRAWING_ROLES = (Role.MANAGER, Role.CLIENT)
MOST_ARMS = 20
MOST_WEIGHT = 1000


def current_allocation(project: Project) -> Allocation | None:
    return project.allocations.order_by("pk").last()


def access_draw(user: User, draw_id: UUID) -> Draw:
    draws = Draw.objects.filter(project__in=visible_projects(user, *READER_ROLES))
    return get_object_or_404(draws.select_related("arm", "allocation"), pk=draw_id)


@transaction.atomic
def set_allocation(*, actor: User, project_id: int, weights: Mapping[int, int]) -> Allocation:
    """Arms are drawn in proportion to their weights. With none above 0, drawing stops."""
    from stats.improvement.estimators import probability_floor

    project = access_project(actor, project_id, Role.MANAGER)
    names = dict(project.arms.values_list("pk", "name"))
    if unknown := weights.keys() - names.keys():
        raise refuse_field("arms", f"This project has no arm {min(unknown)}.")
    if not all(0 <= weight <= MOST_WEIGHT for weight in weights.values()):
        raise refuse_field("arms", f"A weight is a whole number from 0 to {MOST_WEIGHT:,}.")
    allocation = Allocation(project=project, weights={str(arm): n for arm, n in weights.items() if n}, created_by=actor)
    chances = allocation.probabilities
    if len(chances) == 1 or len(chances) > MOST_ARMS:
        raise refuse_field("arms", f"Give a weight to 2 to {MOST_ARMS} arms, or to none to stop drawing.")
    floor = probability_floor(len(chances))
    if rare := [arm for arm, chance in chances.items() if chance < floor]:
        problem = f"{names[rare[0]]} would get {chances[rare[0]]:.2%} of the draws"
        raise refuse_field("arms", f"{problem}. An arm needs {floor:.2%} to be ranked, so raise its weight.")
    if (current := current_allocation(project)) and current.weights == allocation.weights:
        return current
    allocation.save()
    audit.record("allocation.set", actor=actor, target=allocation, weights=allocation.weights)
    return allocation


@transaction.atomic
def draw_arm(*, actor: User, project_id: int, user: str) -> Draw:
    """`user` is the client's own id for the person. Only its pseudonym is stored."""
    project = access_project(actor, project_id, *DRAWING_ROLES)
    allocation = current_allocation(project)
    if allocation is None or not (chances := allocation.probabilities):
        raise RuleError("This project is drawing no arms. A manager sets their shares first.", code="conflict")
    if not (pseudonym := pseudonymiser(project.pk)(user)):
        raise refuse_field("user", "Give the id that this user's logs will carry.")
    [arm] = random.choices(list(chances), list(chances.values()))
    draw = project.draws.create(allocation=allocation, arm_id=arm, user=pseudonym, probability=chances[arm])
    audit.record("arm.drawn", actor=actor, target=draw, arm=arm)
    return draw
