"""One value for each item from several raters' categorical answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stats.inputs import Floats, StatsError, Values, cross_count, encode, encode_labels, same_length

MAX_MODEL_CELLS = 20_000_000
_TINY = 1e-10


@dataclass(frozen=True)
class Consensus:
    """Parallel lists, in the items' order of appearance. A tie goes to the first category and is marked in `tied`."""

    items: list[Any]
    values: list[Any]
    confidence: list[float]
    tied: list[bool]
    ratings: int


@dataclass(frozen=True)
class DawidSkene(Consensus):
    """`confusion[rater][true, given]` follows the order of `priors`. `accuracy` is its diagonal, weighted by them."""

    priors: dict[Any, float]
    confusion: dict[Any, Floats]
    accuracy: dict[Any, float]
    iterations: int
    converged: bool


def majority_vote(items: Values, values: Values, *, categories: Values | None = None) -> Consensus:
    """The commonest value. Its confidence is its share of the item's ratings."""
    labels = encode_labels(items, values, categories)
    if not labels.items:
        return Consensus([], [], [], [], 0)
    counts = labels.counts()
    starts = counts.indptr[:-1]
    most = np.maximum.reduceat(counts.data, starts)
    leading = counts.data == np.repeat(most, np.diff(counts.indptr))
    winners = np.minimum.reduceat(np.where(leading, counts.indices, counts.shape[1]), starts)
    return Consensus(
        labels.items,
        [labels.categories[code] for code in winners.tolist()],
        (most / counts.sum(axis=1)).tolist(),
        (np.add.reduceat(leading, starts) > 1).tolist(),
        len(labels.item_codes),
    )


def dawid_skene(
    items: Values,
    raters: Values,
    values: Values,
    *,
    categories: Values | None = None,
    pseudo_count: float = 0.1,
    max_iterations: int = 300,
    tolerance: float = 1e-8,
) -> DawidSkene:
    """Estimate each rater's confusion matrix and each item's true value by EM (Dawid and Skene 1979).

    It starts from vote shares, and stops when the log-likelihood moves by less than `tolerance` for each rating.
    It ignores the values' order. Confidence is the posterior probability, which runs high where raters err together.
    """
    if pseudo_count < 0 or max_iterations < 1:
        raise StatsError("The pseudo-count cannot be negative, and one iteration or more is needed.")
    same_length(items, raters)
    labels = encode_labels(items, values, categories)
    if not labels.items:
        return DawidSkene([], [], [], [], 0, {}, {}, {}, 0, True)
    rater_codes, rater_ids = encode(raters, labels.present)
    size, ratings = len(labels.categories), len(rater_codes)
    if max(len(rater_ids) * size, len(labels.items)) * size > MAX_MODEL_CELLS:
        raise StatsError(f"{size:,} distinct values are too many for Dawid-Skene on this table. Use a majority vote.")

    answers = cross_count(
        labels.item_codes, rater_codes * size + labels.value_codes, (len(labels.items), len(rater_ids) * size)
    )
    # Values by items: NumPy reduces over a short first axis far faster than over a short last one.
    posterior = labels.counts().T.toarray(order="C")
    posterior /= posterior.sum(axis=0)
    previous, converged, iterations = -np.inf, False, 0
    while not converged and iterations < max_iterations:
        priors = posterior.mean(axis=1)
        confusion = np.maximum(answers.T @ posterior.T + pseudo_count, _TINY).reshape(len(rater_ids), size, size)
        confusion /= confusion.sum(axis=1, keepdims=True)  # Rater, given value, true value.
        posterior = np.ascontiguousarray((answers @ np.log(confusion).reshape(-1, size)).T)
        posterior += np.log(np.maximum(priors, _TINY))[:, np.newaxis]
        peak = posterior.max(axis=0)
        posterior -= peak
        np.exp(posterior, out=posterior)
        evidence = posterior.sum(axis=0)
        posterior /= evidence
        likelihood = (peak.sum() + np.log(evidence).sum()) / ratings
        converged, previous, iterations = bool(abs(likelihood - previous) < tolerance), likelihood, iterations + 1

    priors, best = posterior.mean(axis=1), posterior.max(axis=0)
    leading = posterior > best - 1e-9
    return DawidSkene(
        labels.items,
        [labels.categories[code] for code in leading.argmax(axis=0).tolist()],
        best.tolist(),
        (leading.sum(axis=0) > 1).tolist(),
        ratings,
        dict(zip(labels.categories, priors.tolist(), strict=True)),
        dict(zip(rater_ids, confusion.transpose(0, 2, 1), strict=True)),
        dict(zip(rater_ids, (confusion.diagonal(axis1=1, axis2=2) @ priors).tolist(), strict=True)),
        iterations,
        converged,
    )
