from analytics.models.mined import LabelCorrection, MinedDetail, MinedTrace, PseudonymKey
from analytics.models.results import Alert, Look, Result, Series, Thresholds

__all__ = [
    "Alert",
    "LabelCorrection",
    "Look",
    "MinedDetail",
    "MinedTrace",
    "PseudonymKey",
    "Result",
    "Series",
    "Thresholds",
]
