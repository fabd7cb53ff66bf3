"""Rubrics, their versions, and which one a round asks."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from compliance import audit
from compliance.models import Project, User
from scoring import default_rubric as default
from scoring.models import Dimension, RoundRubric, Rubric, RubricVersion, StudyRubric
from tasks.models import Round

RULES = ("scores_each_turn", "reason_for_each_run", "reason_for_extreme_scores")


def add_version(rubric: Rubric, number: int, dimensions: Sequence[dict[str, Any]], actor: User | None) -> RubricVersion:
    version = RubricVersion.objects.create(rubric=rubric, number=number, created_by=actor)
    fill_version(version, dimensions)
    return version


def fill_version(version: RubricVersion, dimensions: Sequence[dict[str, Any]]) -> None:
    Dimension.objects.bulk_create(
        Dimension(version=version, position=position, **values) for position, values in enumerate(dimensions, 1)
    )


def latest_version(rubric: Rubric) -> RubricVersion:
    return rubric.versions.latest("number")


@transaction.atomic
def default_rubric(project: Project) -> Rubric:
    rubric, is_new = Rubric.objects.get_or_create(project=project, name=default.NAME)
    if is_new:
        add_version(rubric, 1, default.DIMENSIONS, None)
        audit.record("rubric.created", actor=None, target=rubric)
    return rubric


def rubric_of(round: Round) -> RoundRubric:
    """The version and rules that the round asks. The first call pins its study's choice, for good."""
    try:
        return round.rubric_pin
    except RoundRubric.DoesNotExist:
        round.rubric_pin = _pin(round)
        return round.rubric_pin


@transaction.atomic
def _pin(round: Round) -> RoundRubric:
    choice = StudyRubric.objects.filter(study=round.study_id).first()
    choice = choice or StudyRubric(rubric=default_rubric(round.project))
    # An edit takes the same lock, so it either comes first or sees the pin and makes a new version.
    rubric = Rubric.objects.select_for_update(no_key=True).get(pk=choice.rubric_id)
    values = {"version": latest_version(rubric)} | {rule: getattr(choice, rule) for rule in RULES}
    pin, is_new = RoundRubric.objects.get_or_create(round_id=round.pk, defaults=values)
    if is_new:
        audit.record("round.rubric_pinned", actor=None, target=round, version=pin.version_id)
    return pin
