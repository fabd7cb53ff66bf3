from analytics.models.mined import LabelCorrection, LogUpload, MinedDetail, MinedTrace, PseudonymKey
from analytics.models.results import Alert, Look, Result, Series, Thresholds

__all__ = [
    "Alert",
    "LabelCorrection",
    "LogUpload",
    "Look",
    "MinedDetail",
    "MinedTrace",
    "PseudonymKey",
    "Result",
    "Series",
    "Thresholds",
]
