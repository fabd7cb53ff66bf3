"""Each subject has its own module; this one gathers them for Django."""

from qa.models.disputes import ClientDispute
from qa.models.exams import ExamAttempt, ExamEntry, ExamItem
from qa.models.gate import GatePolicy, GateResult, Outcome, Waiver
from qa.models.gold import CheckRates, Gold, GoldResult
from qa.models.references import Reference
from qa.models.reviews import Appeal, Exclusion, Flag, PeerComparison, SpotCheck
from qa.models.rules import Firing, Rule
from qa.models.verdicts import Verdict

__all__ = [
    "Appeal",
    "CheckRates",
    "ClientDispute",
    "ExamAttempt",
    "ExamEntry",
    "ExamItem",
    "Exclusion",
    "Firing",
    "Flag",
    "GatePolicy",
    "GateResult",
    "Gold",
    "GoldResult",
    "Outcome",
    "PeerComparison",
    "Reference",
    "Rule",
    "SpotCheck",
    "Verdict",
    "Waiver",
]
