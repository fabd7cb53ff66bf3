"""Fits the shipped weights to the shipped examples: `python -m analytics.reactions.training [offline|encoder]`.

The examples are model-written and model-labelled.
"""

import random
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import optimize, sparse, special

from analytics.reactions import encoder, linear
from analytics.reactions.features import Features
from analytics.reactions.labels import Label

EXAMPLES = Path(__file__).with_name("examples")
PENALTY = 1.0
LEAST_USES = 3
Example = tuple[str, Label]


def written(language: str) -> list[Example]:
    return [
        (line.replace("\\n", "\n"), label)
        for label in Label
        for line in (EXAMPLES / f"{label}.{language}.txt").read_text(encoding="utf-8").splitlines()
    ]


def examples() -> list[Example]:
    """Each written example, alone and with an unrelated remark added, since real messages often do two things."""
    draw = random.Random(0).random
    found = []
    for language, stop in (("en", ". "), ("zh", "，")):
        alone = written(language)
        remarks = [text for text, label in alone if label is Label.NEUTRAL and len(text) > 10]
        for text, label in alone:
            parts = [text, remarks[int(draw() * len(remarks))]]
            if label.is_negative and draw() < 0.4:
                parts.reverse()
            found.append((text, label))
            if label is not Label.ACKNOWLEDGEMENT or draw() < 0.3:
                found.append((stop.join(parts), label))
    return found


def fit(rows: Sequence[Features], labels: Sequence[Label]) -> linear.Weights:
    """Multinomial logistic regression with a ridge penalty. It is convex, so every machine finds the same weights."""
    uses = Counter(name for row in rows for name in row)
    columns = {name: place for place, name in enumerate(sorted(name for name in uses if uses[name] >= LEAST_USES))}
    cells = [
        (value, at, columns[name]) for at, row in enumerate(rows) for name, value in row.items() if name in columns
    ]
    values, *places = zip(*cells, strict=True)
    inputs = sparse.csr_array((values, places), shape=(len(rows), len(columns)))
    truth = np.array([[label is other for other in Label] for label in labels], dtype=float)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax(inputs @ flat.reshape(-1, len(Label)), axis=1)
        slope = inputs.T @ (np.exp(logs) - truth)
        return PENALTY * flat @ flat / 2 - (logs * truth).sum(), slope.ravel() + PENALTY * flat

    start = np.zeros(len(columns) * len(Label))
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-12}).x
    return dict(zip(columns, best.reshape(-1, len(Label)).round(3).tolist(), strict=True))


def train(extract: linear.Extractor) -> linear.Weights:
    texts, labels = zip(*examples(), strict=True)
    return fit(extract(texts), labels)


if __name__ == "__main__":
    backend = sys.argv[1] if sys.argv[1:] else "offline"
    extractors = {"offline": linear.wording_features, "encoder": encoder.Encoder(encoder.MODEL).features}
    linear.write_weights(backend, train(extractors[backend]))
