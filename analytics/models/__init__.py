from analytics.models.improvement import Allocation, Draw, ImprovementBoard, StoredBoard
from analytics.models.mined import LabelCorrection, LogUpload, MinedDetail, MinedTrace, ProjectLogs, PseudonymKey
from analytics.models.results import Alert, Look, Result, Series, Thresholds

__all__ = [
    "Alert",
    "Allocation",
    "Draw",
    "ImprovementBoard",
    "LabelCorrection",
    "LogUpload",
    "Look",
    "MinedDetail",
    "MinedTrace",
    "ProjectLogs",
    "PseudonymKey",
    "Result",
    "Series",
    "StoredBoard",
    "Thresholds",
]
