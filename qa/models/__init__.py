"""Each subject has its own module; this one gathers them for Django."""

from qa.models.gold import Gold, GoldRate, GoldResult
from qa.models.references import Reference
from qa.models.reviews import Appeal, Exclusion, Flag, PeerComparison, SpotCheck
from qa.models.rules import Firing, Rule

__all__ = [
    "Appeal",
    "Exclusion",
    "Firing",
    "Flag",
    "Gold",
    "GoldRate",
    "GoldResult",
    "PeerComparison",
    "Reference",
    "Rule",
    "SpotCheck",
]
