from scoring.models.imports import RatingImport
from scoring.models.judgments import Draft, Judgment, Preference, Rework, RunAnswer, Score, StepLabel
from scoring.models.rubrics import Dimension, RoundRubric, Rubric, RubricVersion, StudyRubric

__all__ = [
    "Dimension",
    "Draft",
    "Judgment",
    "Preference",
    "RatingImport",
    "Rework",
    "RoundRubric",
    "Rubric",
    "RubricVersion",
    "RunAnswer",
    "Score",
    "StepLabel",
    "StudyRubric",
]
