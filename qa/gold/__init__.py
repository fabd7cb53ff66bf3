"""Tasks with a known answer, mixed unseen into ordinary reviews."""

from qa.gold.accuracy import GoldAccuracy, gold_accuracy

__all__ = ["GoldAccuracy", "gold_accuracy"]
