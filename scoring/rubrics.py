"""Rubrics, their versions, and which one a round asks."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from compliance import audit
from compliance.models import Project, User
from scoring import default_rubric as default
from scoring.models import Dimension, RoundRubric, Rubric, RubricVersion, StudyRubric
from tasks.models import Round, Study

RULES = ("scores_each_turn", "reason_for_each_run", "reason_for_extreme_scores")


def add_version(rubric: Rubric, number: int, dimensions: Sequence[dict[str, Any]], actor: User | None) -> RubricVersion:
    version = RubricVersion.objects.create(rubric=rubric, number=number, created_by=actor)
    Dimension.objects.bulk_create(
        Dimension(version=version, position=position, **values) for position, values in enumerate(dimensions, 1)
    )
    return version


def latest_version(rubric: Rubric) -> RubricVersion:
    return rubric.versions.latest("number")


@transaction.atomic
def default_rubric(project: Project) -> Rubric:
    rubric, is_new = Rubric.objects.get_or_create(project=project, is_default=True, defaults={"name": default.NAME})
    if is_new:
        add_version(rubric, 1, default.DIMENSIONS, None)
        audit.record("rubric.created", actor=None, target=rubric)
    return rubric


def choice_of(study: Study) -> StudyRubric:
    """Unsaved, with the project's default rubric, until a manager chooses."""
    chosen = StudyRubric.objects.filter(study=study).select_related("rubric").first()
    return chosen or StudyRubric(study_id=study.pk, rubric=default_rubric(study.project))


def rubric_of(round: Round) -> RoundRubric:
    """The version and rules that the round asks. A draft follows its study's choice, and opening pins that for good."""
    if not hasattr(round, "rubric_pin"):
        choice = choice_of(round.study)
        values = {"version": latest_version(choice.rubric)} | {rule: getattr(choice, rule) for rule in RULES}
        if round.status == Round.Status.DRAFT:
            return RoundRubric(round_id=round.pk, **values)
        round.rubric_pin = _pin(round, values)
    return round.rubric_pin


@transaction.atomic
def _pin(round: Round, values: dict[str, Any]) -> RoundRubric:
    pin, is_new = RoundRubric.objects.get_or_create(round_id=round.pk, defaults=values)
    if is_new:
        audit.record("round.rubric_pinned", actor=None, target=round, version=pin.version_id)
    return pin
