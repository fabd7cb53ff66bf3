from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol


class Label(StrEnum):
    """A reaction gets the first that fits."""

    CORRECTION = "correction"
    COMPLAINT = "complaint"
    PRAISE = "praise"
    ACKNOWLEDGEMENT = "acknowledgement"
    NEUTRAL = "neutral"

    @property
    def is_negative(self) -> bool:
        return self in (Label.CORRECTION, Label.COMPLAINT)


@dataclass(frozen=True, slots=True)
class Prediction:
    label: Label
    confidence: float


class Classifier(Protocol):
    @property
    def version(self) -> str:
        """Stored with each result. It changes whenever the same text could get another label."""

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        """One prediction for each text, in order."""
