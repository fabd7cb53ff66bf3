"""A linear model over named features. With the features of wording alone, it is the default classifier."""

import hashlib
import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from operator import mul
from pathlib import Path

from analytics.reactions.features import Features, features
from analytics.reactions.labels import Classifier, Label, Prediction

WEIGHTS = Path(__file__).with_name("weights")
BATCH = 256
LABELS = list(Label)

Weights = dict[str, list[float]]
"""For each feature, what it adds to each label's score."""
Extractor = Callable[[Sequence[str]], list[Features]]


def read_weights(backend: str) -> Weights:
    lines = (WEIGHTS / f"{backend}.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return {name: list(map(float, values)) for name, *values in (line.split("\t") for line in lines)}


def write_weights(backend: str, weights: Weights) -> None:
    rows = chain([["feature", *Label]], ([name, *(f"{value:g}" for value in row)] for name, row in weights.items()))
    (WEIGHTS / f"{backend}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")


def wording_features(texts: Sequence[str]) -> list[Features]:
    return [features(text) for text in texts]


class LinearClassifier:
    def __init__(self, backend: str, extract: Extractor) -> None:
        self._weights = read_weights(backend)
        self._extract = extract
        # A change to the cues or the examples changes the weights.
        self.version = f"{backend}-{hashlib.sha256(ascii(self._weights).encode()).hexdigest()[:8]}"

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        distinct = list(dict.fromkeys(texts))
        rows = (
            row for start in range(0, len(distinct), BATCH) for row in self._extract(distinct[start : start + BATCH])
        )
        found = dict(zip(distinct, map(self._predict, rows), strict=True))
        return [found[text] for text in texts]

    def _predict(self, row: Features) -> Prediction:
        known = [name for name in row if name in self._weights]
        values = [row[name] for name in known]
        columns = zip(*(self._weights[name] for name in known), strict=True)
        scores = [sum(map(mul, values, column)) for column in columns]
        best = max(scores)
        return Prediction(LABELS[scores.index(best)], 1 / sum(math.exp(score - best) for score in scores))


@cache
def default_classifier() -> Classifier:
    return LinearClassifier("offline", wording_features)
