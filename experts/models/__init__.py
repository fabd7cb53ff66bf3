from experts.models.pay import Earning, Rate, Work
from experts.models.people import LEVEL_CHOICES, LEVELS, ExamResult, Expert, Move, Policy, Stack
from experts.models.tiers import Appeal, Quality, Tier, TierProposal, TierRule

__all__ = [
    "LEVELS",
    "LEVEL_CHOICES",
    "Appeal",
    "Earning",
    "ExamResult",
    "Expert",
    "Move",
    "Policy",
    "Quality",
    "Rate",
    "Stack",
    "Tier",
    "TierProposal",
    "TierRule",
    "Work",
]
